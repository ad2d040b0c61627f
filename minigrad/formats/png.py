"""Just enough PNG to hand TensorBoard an image."""

from __future__ import annotations

import struct
import zlib

import numpy as np

from minigrad.core.dtypes import Array

COLOR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels: gray, RGB, RGB with alpha
_WORTH_COMPRESSING = 4096  # bytes; below this, setting up the compressor takes most of the time


def encode(pixels: Array) -> bytes:
    """`pixels` are uint8, of shape [height, width, channels]."""
    height, width, channels = pixels.shape
    rows = np.zeros((height, 1 + width * channels), np.uint8)  # each starts with "no filter"
    rows[:, 1:] = pixels.reshape(height, -1)
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, COLOR_TYPES[channels]),
        b"IDAT" + zlib.compress(rows.data, level=1 if rows.size > _WORTH_COMPRESSING else 0),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
