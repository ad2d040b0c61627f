"""Do now what would come out the same in every run."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.runtime.compiler.program import LARGEST_CONSTANT, Call, Program, Value


def fold_constants(program: Program) -> None:
    """Replace each call whose inputs are all constants by its result."""
    program.rewrite(fold)


def fold(call: Call) -> list[Value] | None:
    if not call.pure or call.overwrites or any(x.constant is None for x in call.inputs):
        return None
    args = [arg.constant if type(arg) is Value else arg for arg in call.args]
    if call.is_ufunc:  # a million copies of one number need only one calculation
        args = list(map(without_repeats, args))
        size = np.broadcast(*args).size
    else:
        sizes = [y.size for y in call.results]
        size = 0 if call.view else LARGEST_CONSTANT + 1 if None in sizes else max(sizes)  # type: ignore[assignment,type-var]
    if size > LARGEST_CONSTANT:
        return None
    try:
        results = call.function(*args, **call.kwargs)
    except Exception:
        return None  # the run will fail in the same way, and say where
    if call.is_ufunc and call.results[0].size is not None and results.shape != call.results[0].dims:
        results = np.broadcast_to(results, call.results[0].dims)  # type: ignore[arg-type]
    return [Value.of(result) for result in (results if call.several else [results])]


def without_repeats(array: Any) -> Any:
    """A broadcast array, cut back to size 1 along the axes where it only repeats itself."""
    if all(array.strides) or not array.size:
        return array
    return array[tuple([slice(None if stride else 1) for stride in array.strides])]
