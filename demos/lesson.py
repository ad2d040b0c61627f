"""What the demos share: their command-line options, and saving a plot."""

from __future__ import annotations

import argparse
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

import minigrad as tf


class _Help(argparse.RawDescriptionHelpFormatter, argparse.ArgumentDefaultsHelpFormatter):
    """Keeps the demo's docstring as written, and shows each option's default."""


def count(text: str) -> int:
    """The type of an option that is a size or a number of steps."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def rate(text: str) -> float:
    """The type of an option that is a learning rate."""
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a positive number, not {text}")
    return float(text)


def number(text: str) -> float:
    """The type of an option that is a weight."""
    if not abs(float(text)) <= 1e15:  # a larger one's squared error may overflow float32
        raise argparse.ArgumentTypeError(f"must be a number from -1e15 to 1e15, not {text}")
    return float(text)


def folder(text: str) -> Path:
    """The type of an option that says where results go. It need not exist yet."""
    path = Path(text)
    nearest = next(place for place in [path, *path.parents] if os.path.lexists(place))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise argparse.ArgumentTypeError(f"{nearest} is not a folder that can be written to")
    return path


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"must be from 0 to {2**32 - 1}, not {text}")
    return int(text)


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every demo has. Add the demo's own, then call `start`."""
    common = argparse.ArgumentParser(description=description, formatter_class=_Help)
    common.add_argument("--seed", type=seed, default=0, help="seed of data and first weights")
    common.add_argument("--output", type=folder, default="output", help="folder for the plot")
    common.add_argument("--show", action="store_true", help="also open the plot in a window")
    return common


def start(command_line: argparse.ArgumentParser) -> argparse.Namespace:
    """Read the options, and seed NumPy and the default graph."""
    options = command_line.parse_args()
    np.random.seed(options.seed or 0)
    tf.set_random_seed(options.seed or 0)
    return options


def stop_if_diverged(cost: float, first_cost: float = math.inf) -> None:
    """Too high a rate overshoots further on every step: the cost soars, and then overflows."""
    if not cost < 10 * float(first_cost) + 1:  # NaN fails this too
        raise SystemExit("Training diverged: try a lower --rate.")


def new_plot(panels: int = 1) -> list[Any]:
    """The axes of a new figure, five to a row. Without matplotlib there are none."""
    try:
        from matplotlib import pyplot
    except ImportError:
        print("No plot was drawn. To get plots: python -m pip install matplotlib")
        return []
    rows, columns = math.ceil(panels / 5), min(panels, 5)
    width, height = (5.5, 4.2) if panels <= 3 else (2.9, 2.5)
    figure = pyplot.figure(figsize=(width * columns, height * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]


def save_plot(options: argparse.Namespace, name: str) -> None:
    """Write the figure from `new_plot` to NAME.png in the output folder, and say so."""
    from matplotlib import pyplot

    path = options.output / f"{name}.png"
    options.output.mkdir(parents=True, exist_ok=True)
    pyplot.savefig(path, dpi=110)
    print(f"The plot is in {path}")
    if options.show:
        pyplot.show()
    pyplot.close()
