"""The time of one training step: on five frameworks, on other kinds of model, and eagerly."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from operator import itemgetter
from statistics import geometric_mean
from typing import Any

from benchmarks import sides
from benchmarks.harness import BenchmarkError, Settings, in_process, seconds_per_call
from benchmarks.models import CASES, OTHER_MODELS, STEP_TABLE
from benchmarks.sides import PEERS, framework_of
from benchmarks.table import VERDICT, Table, at_least, at_most, figure, ratio

TUTORIALS = ["least_squares", "boston", "quadratic"]
RIVALS = ["tensorflow", "jax", "pytensor", "torch"]
CONTENDERS = ["minigrad", *RIVALS, "pytensor in C"]
CHECKED_STEPS = 5
TOLERANCE = 2e-3


def measure(way: str, name: str, seconds: float) -> dict[str, Any]:
    """The first batch's loss before and after each of the first steps, then a step's time."""
    model = CASES[name].make()
    step, loss = sides.trainer(way, model)
    losses = [float(loss(*model.batches[0]))]
    for batch in islice(cycle(model.batches), CHECKED_STEPS):
        step(*batch)
        losses.append(float(loss(*model.batches[0])))
    best = seconds_per_call(step, seconds, model.batches)
    return {"losses": losses, "seconds": best, "last": float(loss(*model.batches[0]))}


def require_same_losses(name: str, losses: Mapping[str, Sequence[float]]) -> None:
    """A time means nothing unless every side did the same work."""
    first, *others = losses
    for way in others:
        pairs = zip(losses[first], losses[way], strict=True)
        if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in pairs):
            raise BenchmarkError(
                f"The losses of {name} disagree.\n{first}: {losses[first]}\n{way}: {losses[way]}"
            )
    if math.isclose(losses[first][0], losses[first][-1], rel_tol=10 * TOLERANCE):
        raise BenchmarkError(f"The loss of {name} moves too little to check: {losses[first]}")


def taking_part(ways: Iterable[str], settings: Settings) -> list[str]:
    return [way for way in ways if framework_of(way) in settings.sides(*PEERS)]


def best_of_each(times: Mapping[str, float]) -> dict[str, float]:
    """Each framework's time in the fastest of its ways."""
    return {framework_of(way): times[way] for way in sorted(times, key=lambda way: -times[way])}


def microseconds(name: str, ways: Iterable[str], settings: Settings) -> dict[str, float]:
    """The step's time in each of `ways` whose framework takes part, once their losses agree."""
    present = taking_part(ways, settings)
    # A machine's speed drifts over seconds, so the sides take turns, and each keeps its best.
    seconds = settings.seconds / settings.repeats
    turns = [
        {way: in_process(measure, way, name, seconds) for way in present}
        for _ in range(settings.repeats)
    ]
    results = {way: min((t[way] for t in turns), key=itemgetter("seconds")) for way in present}
    require_same_losses(name, {way: result["losses"] for way, result in results.items()})
    if diverged := [way for way in present if not math.isfinite(results[way]["last"])]:
        raise BenchmarkError(f"{name} diverged while it was timed, on {diverged}.")
    return {way: 1e6 * result["seconds"] for way, result in results.items()}


def chosen(names: Iterable[str], settings: Settings) -> list[str]:
    return [name for name in names if name in settings.models or not settings.models]


def step_table(settings: Settings) -> Table:
    table = Table("Step, in µs", "minigrad", *(PEERS[peer] for peer in RIVALS), *VERDICT)
    tutorial_ratios = []
    for name in chosen(STEP_TABLE, settings):
        case, ways = CASES[name], CONTENDERS
        if name == "cnn":  # PyTensor has no convolution or pooling layers
            ways = [way for way in ways if framework_of(way) != "pytensor"]
        times = best_of_each(microseconds(name, ways, settings))
        ours = times.pop("minigrad")
        speedup = ratio(min(times.values(), default=None), ours)
        assert case.over_fastest is not None
        table.add(case.title, ours, *map(times.get, RIVALS), *at_least(speedup, case.over_fastest))
        table.speedups[case.title] = {PEERS[p]: times[p] / ours for p in RIVALS if p in times}
        if case.over_tensorflow and "tensorflow" in times:
            verdict = at_least(times["tensorflow"] / ours, case.over_tensorflow)
            table.add("↳ against TensorFlow alone", *[""] * (1 + len(RIVALS)), *verdict)
        if name in TUTORIALS and speedup:
            tutorial_ratios.append(speedup)
    if len(tutorial_ratios) == len(TUTORIALS):
        mean = figure(geometric_mean(tutorial_ratios), "x")
        table.notes.append(
            f"The geometric mean of the first three models is {mean}; the goal is 2x."
        )
    return table


def other_models(settings: Settings) -> Table:
    table = Table("Step and loss, in µs", "minigrad", "TensorFlow", *VERDICT)
    for name in chosen(OTHER_MODELS, settings):
        case, ways = CASES[name], ["minigrad with loss", "tensorflow with loss"]
        ours, theirs = map(microseconds(name, ways, settings).get, ways)
        assert case.over_tensorflow is not None
        table.add(case.title, ours, theirs, *at_least(ratio(theirs, ours), case.over_tensorflow))
    return table


def eager(settings: Settings) -> Table:
    table = Table("Step, in µs", "minigrad", "Against", "Its time", *VERDICT)
    ways = ["minigrad", "minigrad eager", "minigrad traced", "tensorflow eager", "autograd"]
    for name in chosen(TUTORIALS, settings):
        title = CASES[name].title
        session, tape, traced, theirs, hips = map(microseconds(name, ways, settings).get, ways)
        verdict = at_least(ratio(theirs, tape), 3)
        table.add(f"{title}: eager", tape, "TensorFlow eager", theirs, *verdict)
        table.add("↳ eager", tape, "autograd", hips, *at_least(ratio(hips, tape), 1))
        verdict = at_most(ratio(traced, session), 1.2)
        table.add("↳ traced", traced, "`Session.run`", session, *verdict)
    return table
