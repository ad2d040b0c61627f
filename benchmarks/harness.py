"""Measuring: a process for each side, and a stopwatch."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent


class BenchmarkError(Exception):
    """A measurement failed, or cannot be trusted."""


@dataclass(frozen=True)
class Settings:
    """What the command line chose. Each section's `section` function is given this."""

    peers: Sequence[str] = ()  # only those that are installed
    models: Sequence[str] = ()  # none means all
    quick: bool = False

    @property
    def seconds(self) -> float:
        """How long to spend on timing one call."""
        return 0.05 if self.quick else 1.0

    @property
    def repeats(self) -> int:
        """How many processes to take the best of."""
        return 1 if self.quick else 3

    def scaled(self, size: int) -> int:
        """A long run's length."""
        return size // 20 if self.quick else size

    def sides(self, *peers: str) -> list[str]:
        """minigrad, and those of `peers` that take part in this run."""
        return ["minigrad", *(peer for peer in peers if peer in self.peers)]

    def beside_tensorflow(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`function(side, *arguments)` for minigrad and for TensorFlow, or None in its absence."""
        results = [in_process(function, side, *arguments) for side in self.sides("tensorflow")]
        return [*results, None][:2]


def python(*arguments: str) -> str:
    """Run a new Python process, and return what it prints."""
    # Installed peers come with their bytecode, so let a checkout of minigrad keep its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "TF_CPP_MIN_LOG_LEVEL": "2"}
    child = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    if child.returncode:
        command = " ".join(arguments)
        raise BenchmarkError(f"`{command}` ended with status {child.returncode}:\n{child.stderr}")
    return child.stdout


def in_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a module's function in a new Python process. Arguments and result travel as JSON.

    Frameworks that share a process also share its cores and its heap, and spoil each other's times.
    """
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "answer.json"
        request = json.dumps([function.__module__, function.__name__, arguments, str(answer)])
        python("-m", "benchmarks.harness", request)
        return json.loads(answer.read_text())


def tf1(side: str) -> Any:
    """The TensorFlow 1 API of "minigrad" or of "tensorflow", so that one program serves both."""
    if side == "minigrad":
        return import_module("minigrad")
    tf = import_module("tensorflow.compat.v1")
    tf.disable_v2_behavior()
    return tf


def seconds_of(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def seconds_per_call(
    call: Callable[..., Any], budget: float, arguments: Sequence[Sequence[Any]] = ((),)
) -> float:
    """The mean time of a call in the best of many rounds, which together last `budget` seconds.

    Other programs can only slow a round down, so the best is the truest. `arguments` take turns.
    """
    turns = cycle(arguments)

    def mean_of(calls: int) -> float:
        started = time.perf_counter()
        for each in islice(turns, calls):
            call(*each)
        return (time.perf_counter() - started) / calls

    warm = min(mean_of(1) for _ in range(3))  # the first calls may compile
    calls = math.ceil(budget / 25 / warm)
    deadline = time.perf_counter() + budget
    rounds: list[float] = []
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append(mean_of(calls))
    return min(rounds)


def megabytes(field: str = "VmHWM") -> float:
    """This process's peak memory, or with "VmRSS" its memory now, as Linux reports them."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    module, name, given, path = json.loads(sys.argv[1])
    Path(path).write_text(json.dumps(getattr(import_module(module), name)(*given)))
