"""TensorBoard's event files: a row of records, each an Event with its length and checksums."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator

from minigrad.formats import files
from minigrad.formats.crc32c import masked_crc32c
from minigrad.formats.messages import Event, Summary
from minigrad.formats.wire import Cursor, DecodeError, heading

_HEADER_SIZE = 12


def record(event: Event, summary: bytes | None = None) -> bytes:
    """`summary` is an encoded Summary for the event, which is spared a decoding and an encoding."""
    data = event.SerializeToString()
    if summary is not None:
        cursor, value_mark = Cursor(summary), heading(Summary.value, 0)[0]
        while cursor.position < cursor.end:
            if cursor.varint() != value_mark:
                raise DecodeError("These bytes are not a Summary.")
            cursor.take(cursor.varint())
        data += heading(Event.summary, len(summary)) + summary
    return _checked(struct.pack("<Q", len(data))) + _checked(data)


def _checked(data: bytes) -> bytes:
    return data + struct.pack("<I", masked_crc32c(data))


def summary_iterator(path: files.PathLike) -> Iterator[Event]:
    """The events in a file. A last one that is only partly written is left out."""
    path = os.fsdecode(path)
    with files.reporting(f"read {path}"), open(path, "rb") as file:
        while len(header := file.read(_HEADER_SIZE)) == _HEADER_SIZE:
            size = int.from_bytes(_verified(header, file.tell()), "little") + 4
            if size > os.fstat(file.fileno()).st_size - file.tell():
                return
            yield Event.FromString(_verified(file.read(size), file.tell()))


def _verified(data: bytes, end: int) -> bytes:
    if _checked(data[:-4]) != data:
        raise DecodeError(f"the checksum before byte {end} does not match, so it is damaged")
    return data[:-4]
