"""Protocol buffer messages: classes whose fields are a table, with protobuf's own methods.

`wire` turns them into bytes and back, and `text_format` into text and back.
"""

from __future__ import annotations

import operator
from array import array
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from minigrad.core.literals import as_bytes
from minigrad.formats import text_format, wire

_M = TypeVar("_M", bound="Message")

#: Every message class, and the names of every enum's values, by the name that fields use.
MESSAGES: dict[str, type[Message]] = {}
ENUMS: dict[str, dict[int, str]] = {}

# For each plain kind of field, what a value becomes when it is set. All others hold integers.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "bool": bool,
    "double": float,
    "float": lambda value: array("f", [float(value)])[0],
    "bytes": as_bytes,
    "string": lambda value: value if type(value) is str else as_bytes(value).decode(),
}
_ZEROS = {"bool": False, "double": 0.0, "float": 0.0, "bytes": b"", "string": ""}


class Field:
    """A row of a message's table. Its kind is like "int64", "NodeDef[]" or, for a map, "{Entry}".

    Of the fields marked `oneof`, a message holds at most one.
    """

    def __init__(self, number: int, kind: str, oneof: bool = False) -> None:
        self.number, self.kind, self.oneof = number, kind.strip("[]{}"), oneof
        self.is_map = kind.endswith("}")
        self.is_repeated = self.is_map or kind.endswith("]")
        self.zero = _ZEROS.get(self.kind, 0)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @cached_property
    def message(self) -> type[Message] | None:
        return MESSAGES.get(self.kind)

    @cached_property
    def enum(self) -> dict[int, str]:
        return ENUMS.get(self.kind, {})

    def __get__(self, owner: Message | None, _: type) -> Any:
        """The value of a field that was never set. A list or message can be filled in place."""
        if owner is None:
            return self
        if self.is_repeated:
            return vars(owner).setdefault(self.name, Map(self) if self.is_map else Repeated(self))
        if self.message is None:
            return self.zero
        child = vars(owner)[self.name] = self.message()
        vars(child)["_is_implied"] = True
        return child

    def convert(self, value: Any) -> Any:
        if self.message is None:
            return _CONVERSIONS.get(self.kind, operator.index)(value)
        if not isinstance(value, self.message):
            raise TypeError(f"{self.name} takes a {self.kind}, not {type(value).__name__}.")
        return value


def field(number: int, kind: str, oneof: bool = False) -> Any:
    return Field(number, kind, oneof)


class Repeated(list[Any]):
    """As in protobuf, `append` and `extend` take copies of messages."""

    def __init__(self, field: Field, values: Iterable[Any] = ()) -> None:
        self.field = field
        super().__init__(map(field.convert, values))

    def add(self, **values: Any) -> Any:
        """Append a new message, and return it."""
        super().append(MESSAGES[self.field.kind](**values))
        return self[-1]

    def append(self, value: Any) -> None:
        self.extend([value])

    def extend(self, values: Iterable[Any]) -> None:
        super().extend([copy(self.field.convert(value)) for value in values])


class Map(dict[str, Any]):
    """Messages by name. As in protobuf, asking for a missing name adds it."""

    def __init__(self, field: Field, values: Any = ()) -> None:
        self.entry = MESSAGES[field.kind]
        super().__init__(values)

    def __missing__(self, key: str) -> Any:
        return self.setdefault(key, MESSAGES[self.entry.FIELDS["value"].kind]())

    def entries(self) -> list[Message]:
        """A file holds a map as a list of messages, each with a key and a value."""
        return [self.entry(key=key, value=self[key]) for key in sorted(self)]


class Message:
    FIELDS: ClassVar[dict[str, Field]]
    BY_NUMBER: ClassVar[dict[int, Field]]
    #: The bytes of fields that the table lacks, kept so that a file can be written back whole.
    unknown_fields = b""
    # It exists only because its field was read, and so counts as absent while it is empty.
    _is_implied = False

    def __init_subclass__(cls) -> None:
        cls.FIELDS = {name: row for name, row in vars(cls).items() if isinstance(row, Field)}
        cls.BY_NUMBER = {row.number: row for row in cls.FIELDS.values()}
        MESSAGES[cls.__name__] = cls

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            if value is not None:
                setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        row = self.FIELDS.get(name)
        if row is None:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}.")
        if row.is_repeated:
            vars(self)[name] = Map(row, value) if row.is_map else Repeated(row, value)
        else:
            self.put(row, row.convert(value))

    def put(self, row: Field, value: Any) -> None:
        """Take in one value of the right type: a field's own, or one more for its list or map."""
        values = vars(self)
        if row.is_map:
            getattr(self, row.name)[value.key] = value.value
        elif row.is_repeated:
            list.append(getattr(self, row.name), value)
        else:
            if row.oneof and values:
                for rival in [n for n in values if n in self.FIELDS and self.FIELDS[n].oneof]:
                    del values[rival]
            values[row.name] = value

    def ListFields(self) -> list[tuple[Field, Any]]:
        """The fields that a file would hold, with their values."""
        values = vars(self)
        return [
            (row, values[name])
            for name, row in self.FIELDS.items()
            if name in values and _is_present(row, values[name])
        ]

    def HasField(self, name: str) -> bool:
        if name not in self.FIELDS:
            raise ValueError(f"{type(self).__name__} has no field {name!r}.")
        return name in vars(self) and _is_present(self.FIELDS[name], vars(self)[name])

    def WhichOneof(self, group: str) -> str | None:
        return next((row.name for row, _ in self.ListFields() if row.oneof), None)

    def ClearField(self, name: str) -> None:
        vars(self).pop(self.FIELDS[name].name, None)

    def SerializeToString(self, deterministic: bool = True) -> bytes:
        return wire.encode(self)

    def ByteSize(self) -> int:
        return sum(map(len, wire.pieces(self)))

    def MergeFromString(self, data: bytes) -> int:
        wire.decode(memoryview(data), self)
        return len(data)

    def ParseFromString(self, data: bytes) -> int:
        vars(self).clear()
        return self.MergeFromString(data)

    def CopyFrom(self, other: Message) -> None:
        self.ParseFromString(other.SerializeToString())

    def MergeFrom(self, other: Message) -> None:
        self.MergeFromString(other.SerializeToString())

    @classmethod
    def FromString(cls: type[_M], data: bytes) -> _M:
        message = cls()
        message.MergeFromString(data)
        return message

    @classmethod
    def FromText(cls: type[_M], text: str) -> _M:
        """The message that `str` would show as `text`."""
        message = cls()
        text_format.parse(text, message)
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        """This is how `copy` copies a message: through its bytes, so that nothing is shared."""
        return self.FromString, (self.SerializeToString(),)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and wire.encode(other) == wire.encode(self)

    def __repr__(self) -> str:
        return "".join(text_format.lines(self))


def _is_present(row: Field, value: Any) -> bool:
    if isinstance(value, Message):
        return not value._is_implied or bool(value.ListFields())
    return row.oneof or bool(value)


class Unread(Message):
    """A part of a file that minigrad has no use for."""
