"""The binary form of protocol buffers: for each value, its field's number, then its bytes."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigrad.formats.protobuf import Field, Message

DEEPEST_NESTING = 100

# The four ways to lay out a value.
_VARINT, _EIGHT_BYTES, _SIZED, _FOUR_BYTES = 0, 1, 2, 5
_LAYOUTS = {
    "double": _EIGHT_BYTES,
    "float": _FOUR_BYTES,
    "fixed32": _FOUR_BYTES,
    "string": _SIZED,
    "bytes": _SIZED,
}
_STRUCT_CODES = {"double": "d", "float": "f", "fixed32": "I"}
_WIDTHS = {_EIGHT_BYTES: 8, _FOUR_BYTES: 4}
_ONE_BYTE = [bytes([number]) for number in range(128)]


class DecodeError(ValueError):
    """Bytes or text are not what their format says they should be."""


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first; the top bit says that more follow."""
    if 0 <= number < 128:
        return _ONE_BYTE[number]
    number, groups = number % 2**64, bytearray()
    while number >= 128:
        groups.append(number & 127 | 128)
        number >>= 7
    return bytes(groups) + _ONE_BYTE[number]


class Cursor:
    """Reads from the front of some bytes, and refuses to go past their end."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.data, self.position, self.end = memoryview(data), 0, len(data)

    def take(self, size: int) -> memoryview:
        start, self.position = self.position, self.position + size
        if self.position > self.end:
            raise DecodeError(f"it claims {size} more bytes where {self.end - start} are left")
        return self.data[start : self.position]

    def varint(self) -> int:
        number = shift = 0
        while self.position < self.end and shift < 70:
            byte = self.data[self.position]
            self.position += 1
            if byte < 128:
                return (number | byte << shift) % 2**64
            number, shift = number | (byte & 127) << shift, shift + 7
        raise DecodeError("a number in it has no end")


def _layout(field: Field) -> int:
    return _SIZED if field.message else _LAYOUTS.get(field.kind, _VARINT)


def encode(message: Message) -> bytes:
    return b"".join(pieces(message))


def pieces(message: Message) -> list[bytes]:
    """The message's bytes, not yet joined, so that a large value is not copied at each level."""
    result = []
    for field, value in message.ListFields():
        values = value.entries() if field.is_map else value if field.is_repeated else [value]
        if field.message:
            for inner in map(pieces, values):
                result += [heading(field, sum(map(len, inner))), *inner]
        elif field.kind in ("string", "bytes"):
            for data in map(str.encode, values) if field.kind == "string" else values:
                result += [heading(field, len(data)), data]
        else:  # a list of numbers goes as one run of bytes
            data, mark = _pack(field, values), varint(field.number << 3 | _layout(field))
            result += [heading(field, len(data)) if field.is_repeated else mark, data]
    return [*result, message.unknown_fields] if message.unknown_fields else result


def heading(field: Field, size: int) -> bytes:
    """What comes before a value of `size` bytes."""
    return varint(field.number << 3 | _SIZED) + varint(size)


def _pack(field: Field, numbers: list[Any]) -> bytes:
    if field.kind in _STRUCT_CODES:
        return struct.pack(f"<{len(numbers)}{_STRUCT_CODES[field.kind]}", *numbers)
    return b"".join(map(varint, numbers))


def decode(data: memoryview, message: Message, depth: int = 0) -> None:
    """Add the fields in `data` to `message`."""
    if depth > DEEPEST_NESTING:
        raise DecodeError(f"its messages are nested more than {DEEPEST_NESTING} deep")
    cursor, unknown = Cursor(data), []
    while (start := cursor.position) < cursor.end:
        number, layout = divmod(cursor.varint(), 8)
        value: Any
        if number == 0 or layout not in (_VARINT, _SIZED, *_WIDTHS):
            raise DecodeError(f"it is not a {type(message).__name__} in binary form")
        if layout == _VARINT:
            value = cursor.varint()
        else:
            value = cursor.take(cursor.varint() if layout == _SIZED else _WIDTHS[layout])
        field = message.BY_NUMBER.get(number)
        if field is None:
            unknown.append(data[start : cursor.position])
        elif layout == _layout(field):
            message.put(field, _one_value(field, value, depth))
        elif layout == _SIZED and field.is_repeated:
            list.extend(getattr(message, field.name), _unpack(field, value))
        else:
            raise DecodeError(f"{type(message).__name__}.{field.name} is not a {field.kind}")
    if unknown:
        vars(message)["unknown_fields"] = b"".join([message.unknown_fields, *unknown])


def _one_value(field: Field, data: Any, depth: int) -> Any:
    if field.message:
        child = field.message()
        decode(data, child, depth + 1)
        return child
    if field.kind == "string":
        try:
            return str(data, "utf-8")
        except UnicodeDecodeError:
            raise DecodeError(f"a {field.name} in it is not UTF-8") from None
    if field.kind == "bytes":
        return bytes(data)
    return _integer(field, data) if isinstance(data, int) else _unpack(field, data)[0]


def _integer(field: Field, number: int) -> int:
    if field.kind == "bool":
        return bool(number)
    return number - 2**64 if number >= 2**63 and field.kind != "uint64" else number


def _unpack(field: Field, data: memoryview) -> Any:
    if field.kind in _STRUCT_CODES:
        count, spare = divmod(len(data), _WIDTHS[_layout(field)])
        if spare:
            raise DecodeError(f"its {field.name} ends in the middle of a number")
        return struct.unpack(f"<{count}{_STRUCT_CODES[field.kind]}", data)
    cursor, numbers = Cursor(data), []
    while cursor.position < cursor.end:
        numbers.append(_integer(field, cursor.varint()))
    return numbers
