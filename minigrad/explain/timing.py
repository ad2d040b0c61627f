"""Watching a run: each op's value, and where the time goes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from time import perf_counter
from typing import Any

from minigrad.core.tensor import Operation, Tensor
from minigrad.explain.report import (
    Report,
    Table,
    count_of,
    line_of,
    place,
    preview,
    quoted,
    shapes_of,
)
from minigrad.explain.run import Run
from minigrad.runtime.interpreter import own_copy
from minigrad.runtime.session import Session
from minigrad.runtime.state import QUIET

Times = dict[Operation | None, float]


def trace(fetches: Any, feed_dict: Any = None, session: Session | None = None) -> Trace:
    """One run in the interpreter, op by op, with values, shapes and times."""
    return Trace(Run(fetches, feed_dict, session))


class Trace(Report):
    """`trace[tensor]`, or `trace["name:0"]`, is the whole of a value."""

    def __init__(self, run: Run) -> None:
        self._graph, self._values = run.graph, run.values
        rows = [self._row("feed" if x in run.feeds else "load", x.op, "") for x in run.values]
        seconds = run.interpret()
        rows += [
            self._row(op.type, op, f"{seconds[op] * 1e6:7.1f}") for op, _ in run.schedule.steps
        ]
        table = Table(("step", "op", "shape", "     µs", "line", "value"), rows)
        super().__init__(f"A trace of {count_of(len(run.schedule.steps), 'op')}", table)

    def _row(self, step: str, op: Operation, time: str) -> tuple[str, ...]:
        outputs = [self._values[y] for y in op.outputs if y in self._values]
        value = "; ".join(preview(y.known) for y in outputs)
        return step, op.name, shapes_of(outputs), time, place(line_of(op)), value

    def __getitem__(self, key: Any) -> Any:
        x = self._graph.as_graph_element(key)
        if not isinstance(x, Tensor) or x not in self._values:
            raise KeyError(f"{x!r} is not a tensor that this run feeds, loads or computes.")
        return own_copy(self._values[x].known)


def profile(
    fetches: Any, feed_dict: Any = None, session: Session | None = None, runs: int = 20
) -> Profile:
    """Where the time of a run goes, by op and by the user's line: the median of `runs` runs.

    It times the statements of the generated code, so an op that the passes removed costs nothing.
    """
    if runs < 1:
        raise ValueError(f"runs must be at least 1, not {runs}.")
    run = Run(fetches, feed_dict, session)
    once = _timed_plan(run) if run.is_compiled else run.interpret
    samples = [once() for _ in range(runs)]
    return Profile({op: median(sample[op] for sample in samples) for op in samples[0]})


def _timed_plan(run: Run) -> Callable[[], Times]:
    """The plan's own code, with a look at the clock after each statement."""
    plan, ticks = run.plan(), list[tuple[int, float]]()
    lines, ops = [], []
    for number, (text, call) in enumerate(plan.source.lines):
        ops.append(None if call is None else call.op)
        lines.append(text if text.endswith(":") else f"{text}; _tick(({number}, _clock()))")
    namespace = plan.source.namespace | {"_tick": ticks.append, "_clock": perf_counter}
    exec(compile("\n".join(lines), plan.filename, "exec"), namespace)
    plan.function = namespace["run"]

    def once() -> Times:
        ticks[:] = [(0, perf_counter())]
        QUIET.copy().run(plan.run, *run.feeds.values())
        times: Times = defaultdict(float)
        for (_, start), (number, end) in pairwise(ticks):
            times[ops[number]] += end - start
        return times

    return once


class Profile(Report):
    """`seconds` has each op's time. Its key None is for taking feeds, and for loads and stores."""

    def __init__(self, seconds: Times) -> None:
        self.seconds, self._total = seconds, sum(seconds.values())
        self.by_op = self._table("op", lambda op: f"{op.name} ({op.type})")
        self.by_type = self._table("type of op", lambda op: op.type)
        self.by_line = self._table("line", lambda op: quoted(line_of(op)))
        title = f"One run takes {self._total * 1e6:.1f} µs"
        super().__init__(title, self.by_line, self.by_type, self.by_op)

    def _table(self, what: str, group_of: Callable[[Operation], str]) -> Report:
        totals: dict[str, float] = defaultdict(float)
        backward: dict[str, float] = defaultdict(float)
        for op, seconds in self.seconds.items():
            group = "(feeds, loads and stores)" if op is None else group_of(op)
            totals[group] += seconds
            backward[group] += seconds if op and op.forward else 0
        rows = []
        for name, seconds in sorted(totals.items(), key=lambda item: -item[1]):
            share = f"{seconds / (self._total or 1):5.0%}"
            rows.append((f"{seconds * 1e6:9.1f}", share, f"{backward[name] * 1e6:11.1f}", name))
        return Report(f"By {what}", Table(("       µs", "share", "in gradient", what), rows))
