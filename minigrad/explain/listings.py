"""Generated code as a reader wants it: with shapes and lines beside it, and pass by pass."""

from __future__ import annotations

import inspect
import re
from collections import deque
from collections.abc import Collection, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import shapes
from minigrad.core.tensor import Operation
from minigrad.explain.report import aligned, count_of, line_of, place, preview, quoted, shapes_of
from minigrad.explain.run import Run
from minigrad.runtime.compiler.codegen import Source, generate
from minigrad.runtime.compiler.passes import PASSES
from minigrad.runtime.compiler.program import Program


class Statement(NamedTuple):
    """A line of generated code."""

    text: str
    op: Operation | None
    shape: str
    #: Equal for two versions of a line that differ only in how their names are numbered.
    key: Any


class Version(NamedTuple):
    """The code as one pass left it. A pass that was skipped has no statements."""

    name: str
    purpose: str
    statements: list[Statement]
    constants: dict[str, str]

    @property
    def size(self) -> str:
        return count_of(sum(x.op is not None for x in self.statements), "statement")


def versions(run: Run, skip_passes: Collection[str] | None) -> list[Version]:
    """Compile the run, and write out its program after lowering and after each pass."""
    purposes = {"lower": "Follow each op's kernel, to find the NumPy calls that it makes."}
    purposes |= {f.__name__: _summary(f) for f in PASSES}
    found = {name: Version(name, purpose, [], {}) for name, purpose in purposes.items()}

    def watch(name: str, program: Program) -> None:
        found[name] = version(name, purposes[name], generate(program))

    run.plan(skip_passes, watch=watch)
    return list(found.values())


def version(name: str, purpose: str, source: Source) -> Version:
    return Version(name, purpose, statements(source), constants(source))


def statements(source: Source) -> list[Statement]:
    result = []
    for text, call in source.lines:
        op, values = (None, []) if call is None else (call.op, call.results)
        key = call, re.sub(r"(_\d+)+\b", "", text)
        result.append(Statement(text, op, shapes_of(values), key))
    return result


def constants(source: Source) -> dict[str, str]:
    """What the names are that the code uses but does not compute: arrays, and helper functions."""
    legend = {}
    for name, x in source.namespace.items():
        if isinstance(x, np.ndarray | np.generic):
            legend[name] = f"{x.dtype} {shapes.show(x.shape)}  {preview(x)}"
        elif isinstance(x, FunctionType):
            legend[name] = f"from {x.__module__}. {_summary(x)}".strip()
    return legend


def _summary(function: Any) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def changes(before: list[Statement], after: list[Statement]) -> Iterator[tuple[str, Statement]]:
    """The lines of both versions in order, marked "-" if gone, "+" if new and " " if kept."""
    kept = {x.key for x in before} & {x.key for x in after}
    old = deque(before)
    for statement in after:
        while old and old[0].key not in kept:
            yield "-", old.popleft()
        if statement.key in kept and old:
            old.popleft()
        yield (" " if statement.key in kept else "+"), statement
    yield from (("-", statement) for statement in old if statement.key not in kept)


def annotated(code: list[Statement]) -> list[str]:
    """The code, with each statement's shape and the user's line in a comment beside it."""
    rows, last = [], None
    for text, op, shape, _ in code:
        if op is None:
            rows.append((text, "", ""))
            continue
        line, prefix = line_of(op), "" if op.forward is None else "gradient of "
        where = place(line) if (line, prefix) == last else quoted(line)
        rows.append((text, f"# {shape}", prefix + where))
        last = line, prefix
    return aligned(rows)
