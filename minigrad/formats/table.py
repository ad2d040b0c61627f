"""The sorted table of keys and values in a checkpoint's .index file. The layout is LevelDB's.

    data blocks | an empty block | a block that locates the data blocks | footer

Each block is followed by its checksum, and the footer locates the last two.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping

from minigrad.formats.crc32c import masked_crc32c
from minigrad.formats.wire import Cursor, DecodeError, varint

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE = 48
_UNCOMPRESSED = b"\0"
# A key may borrow its start from the key before. TensorFlow spells out every sixteenth in full.
_MOST_GROWTH = 32


def encode(table: Mapping[bytes, bytes]) -> bytes:
    file = bytearray()

    def add_block(rows: list[tuple[bytes, bytes]]) -> bytes:
        """Append a block, and return its offset and size."""
        block, starts = bytearray(), []
        for key, value in rows:
            starts.append(len(block))
            block += varint(0) + varint(len(key)) + varint(len(value)) + key + value
        starts = starts or [0]
        block += struct.pack(f"<{len(starts) + 1}I", *starts, len(starts))
        place = varint(len(file)) + varint(len(block))
        checked = bytes(block) + _UNCOMPRESSED
        file.extend(checked + struct.pack("<I", masked_crc32c(checked)))
        return place

    data_place = add_block(sorted(table.items()))
    places = add_block([]) + add_block([(max(table), data_place)])
    return bytes(file) + places.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC


def decode(file: bytes) -> dict[bytes, bytes]:
    if len(file) < _FOOTER_SIZE or not file.endswith(_MAGIC):
        raise DecodeError("it is cut short, or is not a checkpoint's index")
    footer = Cursor(file[-_FOOTER_SIZE : -len(_MAGIC)])
    _, directory = _block(file, footer), _block(file, footer)
    if any(footer.data[footer.position :]):
        raise DecodeError("its footer is damaged")
    table: dict[bytes, bytes] = {}
    unread = len(file)
    for _, place in _rows(directory):
        block = _block(file, Cursor(place))
        if (unread := unread - len(block)) < 0:
            raise DecodeError("its blocks overlap")
        table.update(_rows(block))
    return table


def _block(file: bytes, place: Cursor) -> bytes:
    cursor = Cursor(file)
    cursor.take(place.varint())
    checked = bytes(cursor.take(place.varint() + len(_UNCOMPRESSED)))
    if cursor.take(4) != struct.pack("<I", masked_crc32c(checked)):
        raise DecodeError("its checksum does not match, so it is damaged")
    if not checked.endswith(_UNCOMPRESSED):
        raise NotImplementedError("it is compressed; save it again with TensorFlow 1.15 or later")
    return checked[:-1]


def _rows(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    starts = int.from_bytes(block[-4:], "little")
    cursor, key = Cursor(block[: -4 * (starts + 1)]), b""
    allowance = _MOST_GROWTH * len(block)
    while cursor.position < cursor.end:
        borrowed, own, value_size = cursor.varint(), cursor.varint(), cursor.varint()
        if borrowed > len(key) or (allowance := allowance - borrowed) < 0:
            raise DecodeError("a name in it claims an impossible length")
        key = key[:borrowed] + cursor.take(own)
        yield key, bytes(cursor.take(value_size))
