"""CRC-32C, the checksum in TensorFlow's files, at several gigabytes a second.

A checksum is the remainder of the data, read as a polynomial over bits, after division by a fixed
polynomial P. Subtracting a multiple of P leaves it alone, and this multiple has only six terms:

    x^209 + x^144 + x^54 + x^39 + x^14 + 1

Squaring it only doubles each exponent, so the exponents may count bytes, or kilobytes, as well as
bits. The front of the data can therefore be dropped after XORing it into five later places, which
NumPy does quickly. The last 209 bytes go through the usual table, one at a time.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from minigrad.core.dtypes import Array

_POLYNOMIAL = 0x82F63B78
_DEGREE = 209
_DISTANCES = [_DEGREE - exponent for exponent in (144, 54, 39, 14, 0)]
# These two keep the work inside the processor's cache.
_LARGEST_UNIT = 1024
_BYTES_AT_ONCE = 1 << 19
_ONES = 0xFFFFFFFF


def masked_crc32c(data: bytes | Array) -> int:
    """The form that files hold: rotated and shifted, since checksums get checksummed in turn."""
    crc = crc32c(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & _ONES


def crc32c(data: bytes | Array) -> int:
    """The checksum of bytes, or of a vector of uint8."""
    if len(data) <= _DEGREE:
        return _byte_by_byte(bytes(data), _ONES)
    whole = np.frombuffer(data, np.uint8)
    rest = ~whole[:4]  # the same as starting from a remainder of all ones
    for start in range(4, len(whole), _BYTES_AT_ONCE):
        rest = np.concatenate([rest, whole[start : start + _BYTES_AT_ONCE]])
        rest = _shortened(rest, _LARGEST_UNIT)
    for halvings in range(1, _LARGEST_UNIT.bit_length()):
        rest = _shortened(rest, _LARGEST_UNIT >> halvings)
    return _byte_by_byte(rest.tobytes(), 0)


def _shortened(data: Array, unit: int) -> Array:
    """The last 209 units of `data`, changed in place so that they have the remainder of all."""
    while (excess := len(data) - _DEGREE * unit) > 0:
        size = min(excess, _DISTANCES[0] * unit)  # any more would be XORed into itself
        front = data[:size]
        for distance in _DISTANCES:
            later = data[distance * unit : distance * unit + size]
            later ^= front
        data = data[size:]
    return data


def _byte_by_byte(data: bytes, remainder: int) -> int:
    table = _table()
    for byte in data:
        remainder = table[remainder & 0xFF ^ byte] ^ remainder >> 8
    return remainder ^ _ONES


@cache
def _table() -> list[int]:
    """The remainder of each byte."""
    table = list(range(256))
    for _ in range(8):
        table = [bits >> 1 ^ _POLYNOMIAL * (bits & 1) for bits in table]
    return table
