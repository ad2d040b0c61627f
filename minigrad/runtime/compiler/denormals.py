"""Keeping denormal numbers out of variables.

An average that is fed only zeros, as Adam's is for a dead ReLU unit, decays to the smallest floats
there are and sticks there. Many processors compute with those ten times as slowly. TensorFlow has
the processor treat them as 0; NumPy cannot, so a plan sweeps them out now and then.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from minigrad.runtime.compiler.program import Program

RUNS_BETWEEN_SWEEPS = 128
_FEWEST_ELEMENTS = 256


def variables_to_sweep(program: Program) -> list[str]:
    """Those that an update computes anew in whole, if they are enough to slow a run down."""
    sizes = {
        name: new.size or 0
        for update in program.updates
        for name, new in zip(update.names, update.outputs, strict=False)
        if update.is_elementwise and new.dims and new.dtype.char in "fd"
    }
    return list(sizes) if sum(sizes.values()) >= _FEWEST_ELEMENTS else []


def with_sweeps(function: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    runs = itertools.count(1)

    def run(variables: dict[str, Any], *feeds: Any) -> Any:
        results = function(variables, *feeds)
        if not next(runs) % RUNS_BETWEEN_SWEEPS:
            for array in map(variables.__getitem__, names):
                np.copyto(array, 0, where=np.abs(array) < np.finfo(array.dtype).smallest_normal)
        return results

    return run
