"""The derivative as code: a run, written out as a Python file that needs only NumPy."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.dtypes import Array
from minigrad.core.tensor import Operation
from minigrad.explain.carrying import CannotExport, Carrier
from minigrad.explain.listings import annotated, statements
from minigrad.explain.report import Listing, Report, line_of, may_replace, named, printable, quoted
from minigrad.explain.run import Run
from minigrad.explain.tidying import tidy
from minigrad.runtime.compiler.cache import can_compile
from minigrad.runtime.compiler.codegen import Source, generate
from minigrad.runtime.compiler.lowering import check_shapes, run_checked
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES
from minigrad.runtime.compiler.program import Program
from minigrad.runtime.session import Session

# The other passes gain speed and cost clarity: after `gather_factors`, `d_w` holds the rate too.
_CLARIFYING = ("fold_constants", "simplify", "share_subexpressions", "drop_unused")
_HARD_TO_READ = [name for name in OPTIONAL_PASSES if name not in _CLARIFYING]
_MOST_BYTES = 1 << 28
_WIDEST_SHOWN = 200
_FIRST_LINE = "# One run of a minigrad graph, as NumPy code. It needs nothing but NumPy."
_HEADINGS = {"forward": "Forward", "gradient": "Backward", "update": "Update"}


def export(
    fetches: Any,
    feed_dict: Any = None,
    session: Session | None = None,
    path: str | os.PathLike[str] | None = None,
    skip_passes: Collection[str] | None = None,
) -> Exported:
    """The run as a standalone module, with `run(variables, *feeds)` and today's `variables`.

    It is written for reading, and agrees with the session to rounding. With `skip_passes` it is
    the compiler's code untouched: `()` gives a default session's own.
    """
    if path is not None and not may_replace(Path(path), _FIRST_LINE):
        raise FileExistsError(f"{path} is not an earlier export, so it is kept. Give another path.")
    run = Run(fetches, feed_dict, session)
    _check(run)
    programs: list[Program] = []

    def watch(stage: str, program: Program) -> None:
        if stage == "lower":
            programs.append(program)
            _call_kernels_directly(program)

    run.plan(_HARD_TO_READ if skip_passes is None else skip_passes, watch=watch)
    if skip_passes is None:
        tidy(programs[0])
    exported = Exported(_module(run, programs[0], generate(programs[0])))
    if path is not None:
        Path(path).write_text(exported.source, encoding="utf-8")
    return exported


class Exported(Report):
    """`source` is the file's text. It prints with the long lines of packed arrays cut short."""

    def __init__(self, source: str) -> None:
        self.source = source
        title, *lines = [
            line if len(line) <= _WIDEST_SHOWN else line[:_WIDEST_SHOWN] + " ..."
            for line in source.splitlines()
        ]
        super().__init__(title, Listing(lines))


def _refusal(op: Operation | None, reason: object) -> CannotExport:
    what = "this run" if op is None else f"{named(op)} ({quoted(line_of(op))})"
    return CannotExport(f"Cannot export {what}: {reason}.")


def _check(run: Run) -> None:
    leave_out = "Export a run that leaves it out"
    for op in run.ops:
        if any(y.dtype.base_dtype is dtypes.string for y in op.outputs):
            raise _refusal(op, f"it works on strings, as summaries do. {leave_out}")
        if run.is_fed(op):
            continue
        if op.op_def.side_effects:
            raise _refusal(op, f"it prints, asserts or calls Python. {leave_out}")
        if op.op_def.state and not op.op_def.trusted:
            remedy = "Make the choice in Python" if op.type == "If" else "Call the plain function"
            raise _refusal(op, f"it holds a graph of its own. {remedy} instead")
    if not can_compile(run.schedule, run.state):
        raise _refusal(None, "it gives a variable its first value or a new shape")
    size = sum(run.state.variables[x.op.name].nbytes for x in run.schedule.loads)
    if size > _MOST_BYTES:
        raise _refusal(
            None, f"its variables take {size >> 20} MiB; the most is {_MOST_BYTES >> 20}"
        )


def _call_kernels_directly(program: Program) -> None:
    """The calls that take an op cannot leave minigrad: shape checks go, and users' kernels stay."""
    program.calls = [call for call in program.calls if call.function is not check_shapes]
    for call in program.calls:
        if call.function is run_checked:
            op, _, *call.args = call.args
            kinds = [y.dtype for y in call.results]
            call.function, call.kwargs = partial(own_op, op.op_def.kernel, kinds), op.attrs


def _module(run: Run, program: Program, source: Source) -> str:
    carrier = Carrier()
    body = list(_body(run, program, source, carrier))
    users = {id(x): call.op for call in program.calls for x in [call.function, *call.args]}
    values = []
    for name, value in source.namespace.items():
        try:
            values += [f"{name} = {carrier.spell(value)}"] if value is not np else []
        except CannotExport as error:
            raise _refusal(users.get(id(value)), error) from None
    held = {x.op.name: run.state.variables[x.op.name] for x in run.schedule.loads}
    variables = [f"    {name!r}: {carrier.spell(value)}," for name, value in held.items()]
    fetched = ", ".join(x.name for x in run.fetches)
    imports = [f"import {module} as {alias}" for module, alias in sorted(carrier.imports.items())]
    blocks = [
        [_FIRST_LINE],
        [*imports, "import numpy as np\n"],
        [printable(f"# Gives the values of: {fetched}. Updates `variables` in place."), *body, ""],
        *([text, ""] for text in carrier.definitions),
        values,
        ["variables = {", *variables, "}"],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _body(run: Run, program: Program, source: Source, carrier: Carrier) -> Iterator[str]:
    code = statements(source)
    head, *lines = annotated(code)
    yield '@np.errstate(all="ignore")'
    yield head
    for x in program.feeds:
        name = source.names[x]
        yield f"    {name} = {carrier.spell(fed)}({name}, np.{x.dtype.name}, {x.dims})"
    headings = dict(_HEADINGS)
    for statement, line in zip(code[1:], lines, strict=True):
        if statement.op is not None and run.roles[statement.op] in headings:
            yield f"\n    # {headings.pop(run.roles[statement.op])}"
        yield line


# These run in the exported file.


def fed(value: Any, dtype: Any, shape: tuple[int, ...]) -> Any:
    array = np.asarray(value, dtype)
    if array.shape != shape:
        raise ValueError(f"This code was made for a feed of shape {shape}, not {array.shape}.")
    return array[()]


def own_op(kernel: Any, kinds: list[Any], *arrays: Any, **attrs: Any) -> list[Array]:
    results = kernel(*[np.asarray(x) for x in arrays], **attrs)
    results = results if isinstance(results, list | tuple) else [results]
    return [np.array(y, kind) for y, kind in zip(results, kinds, strict=True)]
