"""The text form of protocol buffers: `name: value`, and `name { ... }` for a message."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from minigrad.formats.wire import DEEPEST_NESTING, DecodeError

if TYPE_CHECKING:
    from minigrad.formats.protobuf import Field, Message

# A comment, a word or number, a quoted text, or any other one character.
_TOKEN = r"""#.*|[\w.+-]+|"[^"\n]*"|'[^'\n]*'|\S"""
_ESCAPED = {byte: f"\\{byte:03o}" for byte in (*range(32), *range(127, 256))}
_ESCAPED |= str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}
)
_BAD_ESCAPE = r"\\[4-7][0-7]{2}|\\[^0-7xabfnrtv]"
_BOOLS = {"true": True, "True": True, "t": True, "1": True}
_BOOLS |= {"false": False, "False": False, "f": False, "0": False}
_CLOSING = {"{": "}", "<": ">"}


def lines(message: Message, indent: str = "") -> Iterator[str]:
    for field, value in message.ListFields():
        for item in value.entries() if field.is_map else value if field.is_repeated else [value]:
            if field.message:
                yield f"{indent}{field.name} {{\n"
                yield from lines(item, indent + "  ")
                yield f"{indent}}}\n"
            else:
                yield f"{indent}{field.name}: {_spelling(field, item)}\n"


def _spelling(field: Field, value: Any) -> str:
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return '"' + data.decode("latin-1").translate(_ESCAPED) + '"'
    if field.kind == "float":
        return str(np.float32(value))
    return field.enum.get(value) or str(value).lower()


class _Tokens:
    """The words of a text, one at a time. `next` is the one in view, and "" at the end."""

    def __init__(self, text: str) -> None:
        # With these respelled in octal, no quote inside a quoted text can be taken for its end.
        for letter in "\\\"'?":
            text = text.replace(f"\\{letter}", f"\\{ord(letter):03o}")
        self._text, self._position, self.next = text, 0, ""
        self._matches = (match for match in re.finditer(_TOKEN, text) if match[0][0] != "#")
        self._match: re.Match[str] | None = None
        self.take()

    def take(self) -> str:
        if self._match is not None:
            self._position = self._match.start()
        self._match = next(self._matches, None)
        taken, self.next = self.next, self._match[0] if self._match else ""
        return taken

    def skip(self, *choices: str) -> bool:
        return self.next in choices and bool(self.take())

    def error(self, problem: str) -> DecodeError:
        """The error for the word that was last taken."""
        line = self._text.count("\n", 0, self._position) + 1
        return DecodeError(f"in line {line}, {problem}")


def parse(text: str, message: Message) -> None:
    """Add the fields in `text` to `message`."""
    _read_fields(_Tokens(text.removeprefix("\ufeff")), message, "", 0)


def _read_fields(tokens: _Tokens, message: Message, closing: str, depth: int) -> None:
    if depth > DEEPEST_NESTING:
        raise tokens.error(f"messages are nested more than {DEEPEST_NESTING} deep")
    while (name := tokens.take()) != closing:
        if not name:
            raise tokens.error(f"the text ends before its closing {closing}")
        field = message.FIELDS.get(name)
        if field is None and message.FIELDS:
            raise tokens.error(f"{reprlib.repr(name)} is no field of {type(message).__name__}")
        if field is None:  # all of an Unread is passed over, but its brackets must pair up
            if name in _CLOSING:
                _read_fields(tokens, message, _CLOSING[name], depth + 1)
            continue
        tokens.skip(":")
        if field.is_repeated and tokens.skip("["):
            while not tokens.skip("]"):
                message.put(field, _read_value(tokens, field, depth))
                tokens.skip(",")
        elif not field.is_repeated and message.HasField(name):
            raise tokens.error(f"{name} is given for the second time")
        else:
            message.put(field, _read_value(tokens, field, depth))
        tokens.skip(",", ";")


def _read_value(tokens: _Tokens, field: Field, depth: int) -> Any:
    word = tokens.take()
    if field.message and word in _CLOSING:
        child = field.message()
        _read_fields(tokens, child, _CLOSING[word], depth + 1)
        return child
    try:
        if field.kind in ("string", "bytes"):
            pieces = [_unquoted(word)]
            while tokens.next[:1] in ("'", '"'):
                pieces.append(_unquoted(tokens.take()))
            return field.convert(b"".join(pieces))
        if field.kind in ("float", "double"):
            return field.convert(word if word.endswith("inf") else word.removesuffix("f"))
        if field.kind == "bool":
            return _BOOLS[word]
        named = [number for number, name in field.enum.items() if name == word]
        return field.convert(named[0] if named else int(word, 0))
    except (KeyError, TypeError, ValueError):
        hint = " (use straight quotes, and double each backslash)" * (field.kind == "string")
        raise tokens.error(f"{field.name} cannot be {reprlib.repr(word)}{hint}") from None


def _unquoted(word: str) -> bytes:
    """The escapes are those of Python's bytes."""
    if len(word) < 2 or word[0] not in "'\"" or re.search(_BAD_ESCAPE, word):
        raise ValueError(word)
    return word[1:-1].encode().decode("unicode_escape").encode("latin-1")
