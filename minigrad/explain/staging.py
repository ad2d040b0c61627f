"""The stages between `session.run(...)` and NumPy, and what a gradient tape holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from minigrad.core import shapes
from minigrad.core.tensor import Operation, Tensor
from minigrad.eager.tape import GradientTape
from minigrad.explain import listings
from minigrad.explain.report import (
    Listing,
    Report,
    Table,
    aligned,
    count_of,
    place,
    preview,
    shapes_of,
)
from minigrad.explain.run import Run
from minigrad.runtime.session import Session

NOT_COMPILED = (
    "The interpreter carries out this run, op by op: either the session asks for that, or the run "
    "gives a variable its first value or a new shape."
)


def stages(
    fetches: Any,
    feed_dict: Any = None,
    session: Session | None = None,
    skip_passes: Collection[str] | None = None,
) -> Stages:
    """Every stage of a run, from the graph as built to the generated code. Nothing is computed.

    For a `tf.function`, pass it and a tuple of its arguments. `skip_passes` names passes to
    switch off. A placeholder that is not fed is taken to have its declared shape.
    """
    return Stages(Run(fetches, feed_dict, session, shapes_only=True), skip_passes)


class Stages(Report):
    """Prints as a whole. Each stage is also an attribute, worked out when first asked for."""

    def __init__(self, run: Run, skip_passes: Collection[str] | None) -> None:
        self.title, self._run, self._skipped = "The stages of a run", run, skip_passes
        self._built = run.graph.get_operations()
        self._plan = run.plan(skip_passes) if run.is_compiled else None

    @property
    def parts(self) -> list[Any]:  # type: ignore[override]
        return [self.graph, self.gradients, self.pruned, self.schedule, self.passes, self.code]

    @cached_property
    def graph(self) -> Report:
        ops = [op for op in self._built if op.forward is None]
        rows = [
            (op.name, op.type, shapes_of(op.outputs), place(op.line), _inputs(op)) for op in ops
        ]
        table = Table(("op", "type", "shape", "line", "inputs"), rows)
        return Report(f"The graph as built: {count_of(len(ops), 'op')}, without gradients", table)

    @cached_property
    def gradients(self) -> Report:
        added: dict[Operation, list[Operation]] = defaultdict(list)
        for op in self._built:
            if op.forward is not None:
                added[op.forward].append(op)
        rows = []
        for forward, ops in added.items():
            for op in ops:
                head = (forward.name, place(forward.line)) if op is ops[0] else ("", "")
                rows.append((*head, op.name.rpartition("/")[2], op.type, _gradient_for(op)))
        table = Table(("forward op", "line", "added", "type", "is the gradient for"), rows)
        return Report(f"What gradients added: {count_of(len(rows), 'op')}", table)

    @cached_property
    def pruned(self) -> Report:
        needed = set(self._run.ops)
        rows = [(op.name, op.type, place(op.line)) for op in self._built if op not in needed]
        title = f"What pruning dropped: {len(rows)} of {count_of(len(self._built), 'op')}"
        return Report(title, Table(("op", "type", "line"), rows))

    @cached_property
    def schedule(self) -> Report:
        run = self._run
        rows = [("feed", x.name, shapes.show(dims), "") for x, dims in run.fed.items()]
        rows += [("load", x.op.name, run.shape_of(x.op), "") for x in run.schedule.loads]
        rows += [(op.type, op.name, run.shape_of(op), _names(xs)) for op, xs in run.schedule.steps]
        rows += [("store", v.name, "", _names([x])) for v, x in run.schedule.stores.items()]
        title = f"The schedule: {count_of(len(run.schedule.steps), 'step')}"
        return Report(title, Table(("step", "op", "shape", "from"), rows))

    @cached_property
    def passes(self) -> Report:
        report = Report("What each pass changed")
        if self._plan is None:
            return Report(report.title, NOT_COMPILED)
        last, *later = listings.versions(self._run, self._skipped)
        lowered = Listing([x.text for x in last.statements])
        report.parts.append(Report(f"lower: {last.size}", last.purpose, lowered))
        for version in later:
            if not version.statements:
                report.parts.append(Report(f"{version.name}: skipped"))
                continue
            marked = listings.changes(last.statements, version.statements)
            lines = [mark + x.text[1:] for mark, x in marked if mark != " "]
            title = f"{version.name}: {f'leaves {version.size}' if lines else 'no change'}"
            report.parts.append(Report(title, version.purpose, Listing(lines)))
            last = version
        return report

    @cached_property
    def code(self) -> Report:
        if self._plan is None:
            return Report("The generated code", NOT_COMPILED)
        source = self._plan.source
        legend = aligned([(f"# {k}:", text) for k, text in listings.constants(source).items()])
        lines = listings.annotated(listings.statements(source))
        return Report("The generated code", Listing([*lines, *legend]))


def _gradient_for(op: Operation) -> str:
    """An optimizer hands each gradient on in an Identity, which stands for what its input does."""
    tensors: Sequence[Tensor] = op.outputs
    if op.type == "Identity" and tensors[0].gradient_of is None:
        tensors = op.inputs
    return ", ".join(y.gradient_of.name for y in tensors if y.gradient_of is not None)


def _names(tensors: Sequence[Tensor]) -> str:
    return ", ".join(x.name.removesuffix(":0") for x in tensors)


def _inputs(op: Operation) -> str:
    """As in a GraphDef, ^ marks a control dependency."""
    return ", ".join(filter(None, [_names(op.inputs), *(f"^{x.name}" for x in op.control_inputs)]))


def tape(tape: GradientTape) -> Report:
    """The ops that a tape has recorded, which `tape.gradient` will walk from last to first."""
    if not tape.ops:
        return Report(
            "The tape is empty",
            "It records only ops that depend on something watched, and unless it is persistent "
            "it lets them go at the first call of gradient().",
        )
    names: dict[Tensor, str] = {}
    counts = {"x": 0, "t": 0}

    def name(x: Tensor, letter: str) -> str:
        if x.dtype.is_ref or not x.graph.is_eager:
            return x.name.removesuffix(":0")
        if x not in names:
            counts[letter] += 1
            names[x] = f"{letter}{counts[letter]}"
        return names[x]

    rows = []
    for op in tape.ops:
        given = ", ".join(name(x, "x") for x in op.inputs)
        call = f"{', '.join(name(y, 't') for y in op.outputs)} = {op.type}({given})"
        values = "; ".join(preview(y.known) for y in op.outputs if y.graph.is_eager)
        rows.append((call, shapes_of(op.outputs), place(op.line), values))
    outside = [
        f"{n}: {shapes.show(x.dims)} {preview(x.known)}" for x, n in names.items() if "x" in n
    ]
    table = Table(("record", "shape", "line", "value"), rows)
    return Report(f"The tape holds {count_of(len(rows), 'op')}", table, *outside)
