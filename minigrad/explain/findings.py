"""The form of a diagnosis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from minigrad.core.tensor import Line, Operation
from minigrad.explain.report import Listing, Report, Table, line_of, quoted


class Finding(Report):
    """One thing that is wrong: the `op` at fault, and the user's `line` that built it."""

    def __init__(
        self, title: str, op: Operation | None, *parts: str | Table, line: Line | None = None
    ) -> None:
        self.op, self.line = op, line or (None if op is None else line_of(op))
        where = [Listing([f"    {quoted(self.line)}"])] if self.line else []
        super().__init__(title, *where, *parts)


class Findings(Report):
    """A list of findings, which is false when empty, and then prints what was ruled out."""

    def __init__(self, found: Iterable[Finding], all_clear: str) -> None:
        self._found = list(found)
        super().__init__(all_clear)

    def __len__(self) -> int:
        return len(self._found)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._found)

    def __getitem__(self, index: int) -> Finding:
        return self._found[index]

    def text(self, most: int | None) -> str:
        return "\n\n".join(x.text(most) for x in self._found) or super().text(most)

    def html(self, most: int | None) -> str:
        return "".join(x.html(most) for x in self._found) or super().html(most)
