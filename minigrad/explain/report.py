"""What every answer is made of: paragraphs, tables and code, shown as text or as HTML."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import shapes
from minigrad.core.tensor import Line, Operation

# At a prompt or in a notebook, a longer table or listing is cut short. `print` shows it all.
_MOST_ROWS = 200
_WIDEST_COLUMN = 84
_MONOSPACE = "text-align:left;white-space:pre;font-family:monospace;padding:0 0.6em"
_TINTS = {"+": "background:#2da44e33", "-": "background:#cf222e33"}


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __bool__(self) -> bool:
        return bool(self.rows)

    def text(self, most: int | None) -> str:
        lines = aligned([self.columns, *self.rows[:most]])
        return "\n".join(lines + _left_out(self.rows, most))

    def html(self, most: int | None) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            inside = (f'<{tag} style="{_MONOSPACE}">{escape(printable(c))}</{tag}>' for c in cells)
            return f"<tr>{''.join(inside)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows[:most])
        return (
            f"<table>{row('th', self.columns)}{body}</table>{''.join(_left_out(self.rows, most))}"
        )


class Listing(NamedTuple):
    """Lines of code. One that starts with + or - is part of a change."""

    lines: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.lines)

    def text(self, most: int | None) -> str:
        return "\n".join([*map(printable, self.lines[:most]), *_left_out(self.lines, most)])

    def html(self, most: int | None) -> str:
        lines = self.text(most).split("\n")
        spans = (f'<span style="{_TINTS.get(x[:1], "")}">{escape(x)}</span>' for x in lines)
        return (
            '<pre style="white-space:pre;overflow-x:auto;line-height:1.4">'
            + "\n".join(spans)
            + "</pre>"
        )


class Report:
    """A title, and under it paragraphs (strings), tables, listings and other reports.

    A part with nothing in it is left out.
    """

    def __init__(self, title: str, *parts: str | Table | Listing | Report) -> None:
        self.title, self.parts = title, [part for part in parts if part]

    def text(self, most: int | None) -> str:
        blocks = [printable(self.title)]
        for part in self.parts:
            if isinstance(part, Report):
                blocks.append("")
            blocks.append(printable(part) if isinstance(part, str) else part.text(most))
        return "\n".join(blocks)

    def html(self, most: int | None) -> str:
        parts = (f"<p>{escape(x)}</p>" if isinstance(x, str) else x.html(most) for x in self.parts)
        return (
            f"<details open><summary><b>{escape(self.title)}</b></summary>"
            f'<div style="margin:0.4em 0 0.8em 1.2em">{"".join(parts)}</div></details>'
        )

    def __str__(self) -> str:
        return self.text(None)

    def __repr__(self) -> str:
        return self.text(_MOST_ROWS)

    def _repr_html_(self) -> str:
        # The class keeps Jupyter from reading the text between two $ as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html(_MOST_ROWS)}</div>'


def _left_out(rows: Sequence[Any], most: int | None) -> list[str]:
    count = 0 if most is None else len(rows) - most
    return [f"... and {count} more: print() shows them all"] if count > 0 else []


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines, in columns. A very long cell pushes along its own row only."""
    widths = [
        max([len(cell) for cell in column if len(cell) <= _WIDEST_COLUMN], default=0)
        for column in zip(*rows, strict=True)
    ]
    return [printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]


def printable(text: str) -> str:
    """`text` as one line that can neither end a comment nor command a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shapes_of(values: Iterable[Any]) -> str:
    """The shapes of tensors, or of anything else that has `dims`."""
    return ", ".join(shapes.show(x.dims) for x in values)


def may_replace(path: Path, signature: str) -> bool:
    """Whether `path` is free, or holds what was written there before: it starts with this text."""
    if not path.is_file():
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(signature)) in ("", signature)


def line_of(op: Operation) -> Line | None:
    """The user's line for an op. A gradient's op belongs to the line that it differentiates."""
    while op.forward is not None:
        op = op.forward
    return op.line


def place(line: Line | None) -> str:
    return "" if line is None else f"{os.path.basename(line.file)}:{line.number}"


def quoted(line: Line | None) -> str:
    return "" if line is None else f"{place(line)}  {line.text}".rstrip()


def named(op: Operation) -> str:
    """An op as a sentence mentions it."""
    name = f"{op.type} '{op.name}'" if op.name else op.type
    return name if op.forward is None else f"{name}, in the gradient of {named(op.forward)},"


def preview(value: Any) -> str:
    """A few elements in full; for more, their range and how many are not finite."""
    if value is None:
        return "no value yet"
    array = np.asarray(value)
    if array.size > 4 and array.dtype.kind in "fiu":
        finite = array[np.isfinite(array)]
        counts = {"NaN": np.isnan(array).sum(), "inf": np.isinf(array).sum()}
        ends = [f"{end(finite):.4g}" for end in (np.min, np.max) if finite.size]
        parts = [" to ".join(dict.fromkeys(ends))] if ends else []
        return ", ".join(parts + [f"{n} {what}" for what, n in counts.items() if n])
    words = [f"{x:.4g}" if isinstance(x, float) else repr(x)[:24] for x in array.flat[:4].tolist()]
    return f"[{' '.join(words)}{' ...' * (array.size > 4)}]" if array.ndim else words[0]
