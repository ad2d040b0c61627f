"""Where a NaN or an infinity came from."""

from __future__ import annotations

from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np

from minigrad.core import nest, shapes
from minigrad.core.errors import InvalidArgumentError, OpError
from minigrad.core.tensor import Operation, Tensor
from minigrad.explain.findings import Finding, Findings
from minigrad.explain.report import Table, count_of, line_of, named, place, preview
from minigrad.explain.run import Run
from minigrad.runtime.session import Session

# A loss that overflows after growing to so many times its first value has diverged.
_DIVERGED = 1000
_STEPS_AHEAD, _SECONDS_AHEAD = 1000, 1.0

_INF, _NAN = 1, 2  # the kinds of fault; the worse is the larger
_WHERE = ("Select", "SelectV2")
_WHERE_ADVICE = (
    "tf.where differentiates both branches and gives the unused one a gradient of 0, but 0 times "
    "inf is NaN. Make that branch's input safe first: tf.log(tf.where(x > 0, x, tf.ones_like(x)))."
)
_ADVICE = {
    ("Log", "Softmax"): "Softmax rounds a small probability to 0, whose log is -inf. Use "
    "tf.nn.log_softmax or tf.nn.softmax_cross_entropy_with_logits, which never form it.",
    ("Log", "Sigmoid"): "Sigmoid rounds to exactly 0 or 1, and the log of 0 is -inf. Use "
    "tf.nn.sigmoid_cross_entropy_with_logits.",
}


def why_nan(
    fetches: Any, feed_dict: Any = None, session: Session | None = None, steps: int = 1
) -> Findings:
    """The op, forward or backward, at which a NaN or inf starts, with its inputs.

    It follows only those that reach a fetch, a loss or a variable: a mask of -inf is no fault.
    With `steps`, it repeats the run up to so many times, in a copy of the session.
    """
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}.")
    run = Run(fetches, feed_dict, session)
    watch = Watch(run)
    while watch.steps < steps and not watch.found:
        watch.step(run.session, run.fetches, run.feeds)
    return Findings(watch.found, f"No NaN or inf comes out of {count_of(steps, 'step')}.")


def look_ahead(first: Run) -> list[Finding]:
    """Repeat the step in a copy, to catch a rate that is too high before it overflows."""
    run = Run(first.fetches, first.feeds, first.session)
    watch, deadline = Watch(run), perf_counter() + _SECONDS_AHEAD
    repeats = _STEPS_AHEAD if run.schedule.stores and not run.has_side_effects else 1
    with suppress(OpError):
        while watch.steps < repeats and not watch.found and perf_counter() < deadline:
            watch.step(run.session, run.fetches, run.feeds)
    # Overfitting one batch can end in a NaN that the script's changing feeds never meet.
    if run.feeds and watch.steps > 10 and not watch.is_diverging:
        return []
    for finding in watch.found if run.feeds and watch.steps > 1 else ():
        finding.parts.append("This was found by repeating the first step on the same feed.")
    return watch.found


class Watch:
    """Takes steps like `run` at full speed, and one again op by op if it ends in NaN or inf."""

    def __init__(self, run: Run) -> None:
        self._run, self.steps = run, 0
        self.history: list[float] = []
        self.found: list[Finding] = []

    def step(self, session: Session, fetches: Any, feed_dict: Any) -> Any:
        """Do what `session.run` does, and note any finding."""
        self.steps += 1
        for op, _ in self._run.schedule.steps:  # so that the copy draws the same random numbers
            session.state.kept_for(op)
        before, wanted = session.fork(), [fetches, self._run.computable_losses]
        try:
            results, losses = session.run(wanted, feed_dict)
        except InvalidArgumentError as error:  # tf.check_numerics, say, may have met one
            self._trace_back(Run(wanted, feed_dict, before))
            if not self.found:
                raise
            self.found[0].parts.append("Then the run failed: " + error.message.splitlines()[0])
            return None
        stored = [session.state.variables[variable.name] for variable in self._run.schedule.stores]
        if any(map(_faults, nest.flatten([results, losses, stored]))):
            self._trace_back(Run(wanted, feed_dict, before))
        else:
            self.history += [float(np.sum(loss, dtype=float)) for loss in losses[:1]]
        return results

    @property
    def is_diverging(self) -> bool:
        return bool(self.history) and abs(self.history[-1]) > _DIVERGED * abs(self.history[0]) > 0

    def _trace_back(self, run: Run) -> None:
        first, values = _origin(run), run.values
        if first is None:
            return
        inputs = next((inputs for op, inputs in run.schedule.steps if op is first.op), [])
        rows = [
            (label, x.name, shapes.show(values[x].dims), preview(values[x].known))
            for label, x in [*(("input", x) for x in inputs), ("result", first)]
        ]
        what = "NaN" if _faults(values[first].known) == _NAN else "inf"
        when = f" at step {self.steps}" if self.steps > 1 else ""
        if first in run.feeds:
            title, advice = f"The {what} is in the data fed to '{first.name}'{when}", ""
        elif first in run.schedule.loads:
            title = f"The variable '{first.op.name}' already holds {what}"
            advice = "If training put it there, initialize again and ask with steps=1000, say."
        else:
            title = f"{named(first.op)} gives the first {what}{when}"
            advice = self._advice(first.op, what == "NaN")
        table = Table(("", "tensor", "shape", "value"), rows)
        self.found.append(Finding(title, first.op, table, advice))

    def _advice(self, first: Operation, is_nan: bool) -> str:
        if self.is_diverging:
            change = f"from {self.history[0]:.4g} to {self.history[-1]:.4g} before it overflowed"
            if self.history[-1] < 0:
                return f"The loss has no lower bound: it fell {change}. Is its sign right?"
            updates = [x.op for x in self._run.schedule.stores.values()]
            whose = f" of {updates[0].type} at {place(line_of(updates[0]))}" if updates else ""
            return (
                f"Training diverges: the loss rose {change}. Lower the learning rate{whose}, "
                "or scale the data down."
            )
        from_where = [x for x in first.inputs if x.op.forward and x.op.forward.type in _WHERE]
        if from_where and is_nan:
            return _WHERE_ADVICE
        op = first.forward or first
        parents = [x.op for x in op.inputs]
        near = parents + [x.op for parent in parents for x in parent.inputs]
        return next(filter(None, (_ADVICE.get((op.type, other.type)) for other in near)), "")


def _origin(run: Run) -> Tensor | None:
    """The first tensor whose NaN or inf reaches an end of the run."""
    ends = [*run.schedule.results, *run.schedule.stores.values()]
    try:
        run.interpret()
    except InvalidArgumentError as error:
        ends = [x for op, inputs in run.schedule.steps if op is error.op for x in inputs]
    faults = {x: kind for x, value in run.values.items() if (kind := _faults(value.known))}
    order = {x: position for position, x in enumerate(faults)}
    origins = {x: x for x in faults}

    def innocence(x: Tensor) -> tuple[int, bool, int]:
        """NaN is worse than inf, and a constant inf is likely a bound that is there on purpose."""
        return -faults[x], origins[x].op.type == "Const", order[origins[x]]

    for op, inputs in run.schedule.steps:
        for y in [y for y in op.outputs if y in faults and y not in run.feeds]:
            suspects = [x for x in inputs if x in faults]
            if op.type in (*_WHERE, "Maximum", "Minimum"):
                suspects = [
                    x for x in suspects if _is_chosen(run.values[x].known, run.values[y].known)
                ]
            if suspects:
                origins[y] = origins[min(suspects, key=innocence)]
    reached = [origins[x] for x in ends if x in origins]
    return min(reached, key=order.__getitem__, default=None)


def _is_chosen(given: Any, result: Any) -> bool:
    """Whether an op that picks elements took a NaN or inf of `given` into its result."""
    return bool(np.any(np.isnan(given) & np.isnan(result) | np.isinf(given) & (given == result)))


def _faults(value: Any) -> int:
    """The worst kind of fault in the value, or 0 if it is sound."""
    array = np.asarray(value)
    if array.dtype.kind not in "fc" or np.isfinite(array).all():
        return 0
    return _NAN if np.isnan(array).any() else _INF
