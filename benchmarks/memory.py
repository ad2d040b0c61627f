"""Peak memory beside TensorFlow's, and whether a long run's memory stays flat."""

import numpy as np

from benchmarks import sides
from benchmarks.harness import Settings, in_process, megabytes
from benchmarks.models import CASES, quadratic
from benchmarks.table import ABSENT, VERDICT, Table, at_least, at_most, ratio


def peak_in_training(side: str, name: str) -> float:
    model = CASES[name].make()
    step = sides.trainer(side, model).step
    for batch in model.batches:
        step(*batch)
    return megabytes()


def peak_in_evaluation(side: str, images: int) -> float:
    model = CASES["cnn"].make()
    x, y = (np.resize(array, [images, array.shape[1]]) for array in model.batches[0])
    sides.trainer(side, model).loss(x, y)
    return megabytes()


def growth(shapes: int, steps_of_each: int) -> float:
    """The memory gained in the second half of a run that feeds batches of `shapes` sizes."""
    model = quadratic()
    step = sides.trainer("minigrad", model).step
    held = []
    for rows in 300 + np.random.default_rng(0).permutation(shapes):  # so that the halves are alike
        x, y = (np.resize(array, [rows, 1]) for array in model.batches[0])
        for _ in range(2):
            for _ in range(steps_of_each // 2):
                step(x, y)
            held.append(megabytes("VmRSS"))
    return held[-1] - held[shapes - 1]


def section(settings: Settings) -> Table:
    table = Table("Memory, in MB", "minigrad", "TensorFlow", *VERDICT)
    peaks = {
        f"Peak: {CASES[name].title}": settings.beside_tensorflow(peak_in_training, name)
        for name in ["mlp_adam", "wide_mlp", "cnn"]
    }
    images = settings.scaled(10_000)
    title = f"Peak: that CNN's loss on {images:,} images in one call"
    peaks[title] = settings.beside_tensorflow(peak_in_evaluation, images)
    for title, (ours, theirs) in peaks.items():
        table.add(title, ours, theirs, *at_least(ratio(theirs, ours), 1))

    steps, shapes = settings.scaled(1_000_000), settings.scaled(1000)
    runs = {
        f"Growth in the second half of {steps:,} steps": (in_process(growth, 1, steps), 1),
        f"↳ of {shapes:,} batch sizes, 100 steps each": (in_process(growth, shapes, 100), 5),
    }
    for title, (gained, limit) in runs.items():
        table.add(title, gained, ABSENT, ABSENT, *at_most(gained, limit, " MB")[1:])
    return table
