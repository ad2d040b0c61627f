"""Streams of random numbers: TensorFlow's own when seeded, and NumPy's quicker one when not.

Philox4x32-10 (Salmon et al., 2011) scrambles a counter with a key into a block of four 32-bit
words. Any block can be computed without the ones before it, so NumPy computes them all at once.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigrad.core.dtypes import Array

# Each run moves the counter on by this much per number, however few blocks it used.
_BLOCKS_PER_NUMBER = 256
_LOW = 0xFFFFFFFF
_BLOCKS_AT_ONCE = 1 << 13  # few enough to stay in the processor's cache
_MOST_RUNS_AHEAD = 64


def philox(key: int, stream: int, counters: Array) -> Array:
    """One row of four words for each counter. `stream` is the counter's upper 64 bits."""
    words = np.empty((len(counters), 4), np.uint32)
    multipliers = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
    bumps = np.arange(10, dtype=np.uint64)[:, None] * np.array([0x9E3779B9, 0xBB67AE85], np.uint64)
    keys = (np.array([key & _LOW, key >> 32], np.uint64) + bumps)[:, :, None] & _LOW
    for start in range(0, len(counters), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        # Words 0 and 2, and words 1 and 3, each with room for a product of 64 bits.
        even, odd, products = np.empty((3, 2, len(counters[part])), np.uint64)
        even[0], odd[0] = counters[part] & _LOW, counters[part] >> 32
        even[1], odd[1] = stream & _LOW, stream >> 32
        for round_key in keys:
            np.multiply(even[::-1], multipliers[::-1], out=products)
            np.right_shift(products, 32, out=even)
            even ^= odd
            even ^= round_key
            np.bitwise_and(products, _LOW, out=odd)
        for column, word in enumerate([even[0], odd[0], even[1], odd[1]]):
            words[part, column] = word
    return words


def _to_uniform(words: Array, dtype: np.dtype[Any]) -> Any:
    """Random mantissas under the exponent of 1 give floats in [1, 2)."""
    if dtype == np.float64:
        high, low = (words[..., i::2].astype(np.uint64) for i in (0, 1))
        return ((high & 0xFFFFF) << 32 | low | 1023 << 52).view(np.float64) - 1
    if dtype == np.float16:
        return (words & 0x3FF | 15 << 10).astype(np.uint16).view(np.float16) - 1
    return (words & 0x7FFFFF | 127 << 23).view(np.float32) - 1


def _box_muller(uniform: Array) -> Array:
    """Each pair of uniform numbers gives a pair of normal ones."""
    radius = np.sqrt(-2 * np.log(np.maximum(uniform[..., 0::2], 1e-7)))
    angle = (2 * math.pi * uniform[..., 1::2].astype(np.float64)).astype(uniform.dtype)
    normal = np.empty_like(uniform)
    normal[..., 0::2], normal[..., 1::2] = np.sin(angle) * radius, np.cos(angle) * radius
    return normal


class Stream:
    """The random numbers of one op in one session. Seeds of 0 and 0 mean "unseeded"."""

    def __init__(self, seed: int, seed2: int) -> None:
        self.seed, self.seed2, self.position = seed, seed2, 0
        self._unseeded = None if seed or seed2 else np.random.SFC64()
        self._ahead: dict[tuple[int, int], Array] = {}  # words by their position and count
        self._runs_ahead = 0

    def _blocks(self, offsets: Array) -> Array:
        if self._unseeded is not None:
            return self._unseeded.random_raw((len(offsets), 2)).view(np.uint32)
        counters = offsets.astype(np.uint64) + np.uint64(self.position)
        return philox(self.seed % 2**64, self.seed2 % 2**64, counters)

    def words(self, count: int, blocks_reserved: int) -> Array:
        """The next `count` words. The stream then moves on by `blocks_reserved`."""
        if self._unseeded is not None:
            return self._unseeded.random_raw((count + 1) // 2).view(np.uint32)[:count]
        if (self.position, count) not in self._ahead:
            self._work_ahead(count, blocks_reserved)
        words = self._ahead.pop((self.position, count))
        self.position += blocks_reserved
        return words

    def _work_ahead(self, count: int, blocks_reserved: int) -> None:
        """Philox takes as long for a few blocks as for a thousand, so small draws share a call.

        The later runs will most likely ask for as many again. While they do, look further ahead.
        """
        blocks = (count + 3) // 4
        most_runs = min(_MOST_RUNS_AHEAD, _BLOCKS_AT_ONCE // max(1, blocks))
        self._runs_ahead = 1 if self._ahead else max(1, min(2 * self._runs_ahead, most_runs))
        starts = blocks_reserved * np.arange(self._runs_ahead)
        words = self._blocks(np.add.outer(starts, np.arange(blocks)).reshape(-1))
        runs = zip(starts.tolist(), words.reshape(len(starts), 4 * blocks), strict=True)
        self._ahead = {(self.position + start, count): run[:count] for start, run in runs}

    def uniform(self, count: int, dtype: np.dtype[Any], numbers_reserved: int = 0) -> Any:
        blocks_reserved = (numbers_reserved or count) * _BLOCKS_PER_NUMBER
        words_each = 2 if dtype == np.float64 else 1
        return _to_uniform(self.words(count * words_each, blocks_reserved), dtype)

    def integers(self, count: int, dtype: np.dtype[Any]) -> Array:
        """Unsigned integers as wide as `dtype`."""
        words = self.words(count * dtype.itemsize // 4, count * _BLOCKS_PER_NUMBER)
        return words.view(f"<u{dtype.itemsize}")

    def permutation(self, count: int) -> Array:
        """Fisher and Yates: swap each place with one at or after it."""
        if self._unseeded is not None:
            return np.random.Generator(self._unseeded).permutation(count)
        order = list(range(count))
        jumps = self.words(count - 1, (count + 2) // 4) % np.arange(count, 1, -1)
        for place, jump in enumerate(jumps.tolist()):
            order[place], order[place + jump] = order[place + jump], order[place]
        return np.array(order)

    def normal(self, count: int, dtype: np.dtype[Any]) -> Array:
        exact = np.promote_types(dtype, np.float32)
        words = self.words((count + count % 2) * exact.itemsize // 4, count * _BLOCKS_PER_NUMBER)
        return _box_muller(_to_uniform(words, exact))[:count].astype(dtype, copy=False)

    def truncated_normal(self, count: int, dtype: np.dtype[Any]) -> Array:
        """Normal numbers within two deviations. Each few of them draw from blocks of their own."""
        exact = np.promote_types(dtype, np.float32)
        per_block = 16 // exact.itemsize
        result = np.empty((-(-count // per_block), per_block), exact)
        filled = np.zeros(len(result), np.intp)
        unfinished, attempt = np.arange(len(result)), 0
        while unfinished.size:
            offsets = unfinished * (per_block * _BLOCKS_PER_NUMBER // 4) + attempt
            for draws in _box_muller(_to_uniform(self._blocks(offsets), exact)).T:
                accepted = (np.abs(draws) < 2) & (filled[unfinished] < per_block)
                groups = unfinished[accepted]
                result[groups, filled[groups]] = draws[accepted]
                filled[groups] += 1
            unfinished, attempt = unfinished[filled[unfinished] < per_block], attempt + 1
        self.position += count * _BLOCKS_PER_NUMBER
        return result.reshape(-1)[:count].astype(dtype, copy=False)
