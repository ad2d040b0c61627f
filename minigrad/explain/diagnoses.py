"""Mistakes that raise no error: a stray broadcast, a growing graph. `diagnose` seeks all."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from minigrad.autodiff.backward import ops_downstream_of
from minigrad.core.context import GraphKeys, default_session, get_default_session
from minigrad.core.shapes import show
from minigrad.core.tensor import Line, Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.explain.findings import Finding, Findings
from minigrad.explain.no_gradient import why_none
from minigrad.explain.non_finite import why_nan
from minigrad.explain.report import count_of, named
from minigrad.explain.run import Run
from minigrad.runtime.session import Session

GROWTH_ADVICE = (
    "Each call adds ops that stay for good, and a run that fetches a new op is compiled anew. "
    "Build them once, before the loop; graph.finalize() turns any later op into an error."
)
ALL_CLEAR = "No NaN or inf, no stray broadcast, no blocked gradient, and no growth of the graph."


def diagnose(
    fetches: Any, feed_dict: Any = None, session: Session | None = None, steps: int = 1
) -> Findings:
    """All the diagnoses for one run. `steps` is as for `why_nan`."""
    found = [*structural(Run(fetches, feed_dict, session))]
    found += why_nan(fetches, feed_dict, session, steps)
    found += growth(session) if session or get_default_session() else ()
    return Findings(found, ALL_CLEAR)


def structural(run: Run) -> Iterator[Finding]:
    """What the graph and the fed shapes give away, with nothing computed."""
    yield from _broadcasts(run)
    # A weight that the loss does not use may be another network's, and stop_gradient is meant.
    untrained = [v for v in run.weights if v.op not in run.schedule.stores and v.dtype.is_floating]
    for loss in run.losses if run.schedule.stores else ():
        ops = ancestors([loss], control=False)
        used = set(ops)
        for variable in untrained:
            if variable.op in used and loss not in ops_downstream_of([variable.ref], ops)[1]:
                found = why_none(loss, variable)
                if not any(x.op and x.op.type == "StopGradient" for x in found):
                    yield found[0]


def broadcasts(fetches: Any, feed_dict: Any = None, session: Session | None = None) -> Findings:
    """The ops of a run at which a column, (n, 1), meets a vector, (n,), and gives (n, n)."""
    run = Run(fetches, feed_dict, session, shapes_only=True)
    return Findings(_broadcasts(run), "No (n, 1) meets an (n,) in this run.")


def _broadcasts(run: Run) -> Iterator[Finding]:
    squares = {
        op: pair for op, xs in run.schedule.steps if (pair := _column_and_vector(run, op, xs))
    }
    meant = _met_by_a_true_matrix(run, squares)
    weights = {v.op for v in run.weights}
    for op, (column, flat) in squares.items():
        # A vector of weights is as long as the batch only by chance.
        if op in meant or flat.op.variable in weights or _asks_for_all_pairs(op, column, flat):
            continue
        [n] = run.specs[flat].dims or ()
        yield Finding(
            f"{named(op)} broadcasts {show((n, 1))} against {show((n,))} into {show((n, n))}",
            op,
            f"Each element of the column '{column.name}' meets every element of '{flat.name}', "
            "not just its own. Give both one shape, with tf.reshape(x, [-1, 1]) or tf.squeeze.",
        )


def _column_and_vector(run: Run, op: Operation, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The inputs of a forward op that makes (n, n) of (n, 1) and (n,). Otherwise, nothing."""
    if op.forward is not None or len(inputs) != 2 or len(op.outputs) != 1:
        return []
    flat, column = sorted(inputs, key=lambda x: len(run.specs[x].dims or ()))
    found = [run.specs[x].dims for x in (flat, column, op.outputs[0])]
    n = found[0][0] if found[0] else 1
    return [column, flat] if n != 1 and found == [(n,), (n, 1), (n, n)] else []


def _met_by_a_true_matrix(run: Run, squares: Collection[Operation]) -> set[Operation]:
    """Those whose result joins an (n, n) that no broadcast made, as in |a|² + |b|² - 2ab."""
    spoilt, met = set(squares), set[Operation]()
    for op, inputs in run.schedule.steps:
        sound = [run.specs[x].dims for x in inputs if x.op not in spoilt]
        if len(sound) < len(inputs) and op.forward is None:
            spoilt.add(op)
            met.update(x.op for x in inputs if x.op in squares and run.specs[x].dims in sound)
    return met


def _asks_for_all_pairs(op: Operation, column: Tensor, flat: Tensor) -> bool:
    """As do `a[:, None] - b` on one line, and a vector against itself as a column."""
    gains_axis = column.op.type in ("ExpandDims", "StridedSlice") and column.op.line == op.line
    return (gains_axis and len(column.op.inputs[0].dims or "?") == 1) or flat in column.op.inputs


def growth(session: Session | None = None) -> Findings:
    """The lines that have kept adding ops to the graph between the session's runs."""
    session = session or default_session("explain.growth")
    sizes, graph = sorted(session.graph_sizes), session.graph

    def gap_of(op: Operation) -> int:
        """Gap 0 is before the first run, and each run of a larger graph ends another."""
        return bisect_right(sizes, op.index)

    # In a gap with new weights a new model was built, and that is no leak.
    weights = graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
    building = {0, *(gap_of(variable.op) for variable in weights)}
    built: dict[Line | None, list[Operation]] = defaultdict(list)
    for op in graph.get_operations():
        if gap_of(op) not in building:
            built[op.line].append(op)
    found = []
    for line, ops in built.items():
        gaps = Counter(map(gap_of, ops))
        if len(gaps) > 1 and len(ops) > 2 * min(gaps.values()):  # three times or more
            title = f"The graph grows between runs: one line has added {count_of(len(ops), 'op')}"
            latest = f"The latest is {named(ops[-1])}."
            found.append(Finding(title, ops[-1], latest, GROWTH_ADVICE, line=line))
    return Findings(found, "No line keeps adding ops between this session's runs.")
