"""What is paid once: importing, a plan's first run, and a whole short program."""

from collections.abc import Iterable
from functools import partial

from benchmarks import sides
from benchmarks.harness import Settings, in_process, python, seconds_of
from benchmarks.models import CASES, quadratic
from benchmarks.sides import PEERS
from benchmarks.steps import CONTENDERS, RIVALS, best_of_each, require_same_losses, taking_part
from benchmarks.table import VERDICT, Table, at_least, at_most, duration, ratio

# A program of its own, since the harness has already imported modules that minigrad needs.
TIME_THE_IMPORT = """
import time, numpy
started = time.perf_counter()
import minigrad
print(time.perf_counter() - started)
"""


def train_quadratic(way: str) -> list[float]:
    model = quadratic()
    step, loss = sides.trainer(way, model)
    [batch] = model.batches
    first = float(loss(*batch))
    for _ in range(1000):
        step(*batch)
    return [first, float(loss(*batch))]


def whole_processes(ways: Iterable[str], repeats: int) -> dict[str, float]:
    losses = {}

    def run(way: str) -> None:
        losses[way] = in_process(train_quadratic, way)

    times = {way: min(seconds_of(partial(run, way)) for _ in range(repeats)) for way in ways}
    require_same_losses("quadratic", losses)
    return times


def first_run(side: str, name: str) -> float:
    model = CASES[name].make()
    return seconds_of(partial(sides.trainer(side, model).step, *model.batches[0]))


def section(settings: Settings) -> Table:
    table = Table("What", "minigrad", "Against", "Its time", *VERDICT)
    times = best_of_each(whole_processes(taking_part(CONTENDERS, settings), settings.repeats))
    title = "Whole process: 1,000 steps of the quadratic network"
    for peer in RIVALS:
        theirs = times.get(peer)
        verdict = at_least(ratio(theirs, times["minigrad"]), 20 if peer == "tensorflow" else 5)
        table.add(title, duration(times["minigrad"]), PEERS[peer], duration(theirs), *verdict)
        title = "↳ the same"

    seconds = min(float(python("-c", TIME_THE_IMPORT)) for _ in range(2 * settings.repeats))
    _, *verdict_of_import = at_most(1e3 * seconds, 50, " ms")
    table.add("`import minigrad`, after NumPy", duration(seconds), "", "", "", *verdict_of_import)

    for name in ["quadratic", "deep", "mlp_adam"]:
        runs = [settings.beside_tensorflow(first_run, name) for _ in range(settings.repeats)]
        ours, theirs = (min(column) if all(column) else None for column in zip(*runs, strict=True))
        title, verdict = f"First run: {CASES[name].title}", at_least(ratio(theirs, ours), 1)
        table.add(title, duration(ours), "TensorFlow", duration(theirs), *verdict)
    return table
