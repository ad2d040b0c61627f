"""The geometry of a window that slides over images, for convolution and pooling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from minigrad.core.dtypes import Array

# Rows and columns. Attributes hold four numbers, [batch, rows, columns, channels].
Pair = tuple[int, ...]


def four_sizes(value: Any, what: str) -> tuple[int, ...]:
    """Read strides or a window's size, given as one, two or four numbers."""
    sizes = [int(n) for n in (value if hasattr(value, "__iter__") else [value])]
    if len(sizes) in (1, 2):
        sizes = [1, sizes[0], sizes[-1], 1]
    if len(sizes) != 4 or sizes[0] != 1 or sizes[3] != 1 or min(sizes) < 1:
        raise ValueError(f"{what} must be [1, rows, columns, 1] and positive, not {value}.")
    return tuple(sizes)


def checked_padding(padding: Any) -> str:
    if padding not in ("SAME", "VALID"):
        raise ValueError(f'padding is "SAME" or "VALID", not {padding!r}. For others, use tf.pad.')
    return str(padding)


def positions(length: Any, window: Any, stride: int, padding: str) -> Any:
    """How many places the window stops at along one axis; None if that is unknown."""
    if length is None or (window is None and padding == "VALID"):
        return None
    if padding == "VALID" and window > length:
        raise ValueError(f"a window of {window} does not fit in a size of {length}")
    return (length - (1 if padding == "SAME" else window)) // stride + 1


def margins(size: Pair, window: Pair, strides: Pair, padding: str) -> list[tuple[int, int]]:
    """The padding before and after each axis. An odd cell goes after: below, or to the right."""
    result = []
    for length, width, stride in zip(size, window, strides, strict=True):
        total = max(0, (positions(length, width, stride, padding) - 1) * stride + width - length)
        result.append((total // 2, total - total // 2))
    return result


def padded(images: Array, widths: list[tuple[int, int]], fill: float) -> Array:
    (top, bottom), (left, right) = widths
    if not (top or bottom or left or right):
        return images
    count, rows, columns, channels = images.shape
    shape = (count, top + rows + bottom, left + columns + right, channels)
    result = np.full(shape, fill, images.dtype)
    unpadded(result, widths)[...] = images
    return result


def unpadded(images: Array, widths: list[tuple[int, int]]) -> Array:
    (top, bottom), (left, right) = widths
    return images[:, top : images.shape[1] - bottom, left : images.shape[2] - right]


def taps(images: Array, window: Pair, strides: Pair) -> Iterator[Array]:
    """For each cell of the window, a view of what it sees at all the window's positions."""
    reach_down, reach_across = (images.shape[1 + i] - window[i] + 1 for i in (0, 1))
    for row in range(window[0]):
        for column in range(window[1]):
            rows = slice(row, row + reach_down, strides[0])
            yield images[:, rows, column : column + reach_across : strides[1]]


def batches(count: int, elements_each: int, elements_at_once: int) -> list[slice]:
    """Cut a batch into equal parts, small enough that the work on one stays in the cache."""
    parts = max(1, -(-count * elements_each // elements_at_once))
    step = max(1, -(-count // parts))
    return [slice(start, start + step) for start in range(0, count, step)]
