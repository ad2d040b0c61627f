"""Give NumPy its operands in the form that its quickest loops take."""

from __future__ import annotations

import math

import numpy as np

from minigrad.runtime.compiler.passes.simplify import number_in
from minigrad.runtime.compiler.program import LARGEST_CONSTANT, Program, T, Value

_WORTH_WIDENING = 256


def widen_bounds(program: Program) -> None:
    """Turn the 0 of `maximum(x, 0)` into an array of zeros, with which it is 3 times as quick."""
    by_columns: set[Value] = set()
    widened: dict[tuple[object, ...], Value] = {}
    for call in program.calls:
        if call.function is T and call.args[0] not in by_columns:
            by_columns.add(call.results[0])
        if not call.is_ufunc:
            continue
        (result,) = call.results
        if any(x in by_columns and x.dims == result.dims for x in call.args):
            by_columns.add(result)  # a ufunc lays its result out as its inputs are
        bound = number_in(call.args[-1])
        if call.function not in (np.maximum, np.minimum) or bound is None or not result.size:
            continue
        dims = tuple(size or 0 for size in result.dims or ())
        while math.prod(dims) > LARGEST_CONSTANT:
            dims = () if result in by_columns else dims[1:]
        if math.prod(dims) >= _WORTH_WIDENING:
            key = (repr(bound), dims, result.dtype, result in by_columns)
            if key not in widened:
                array = np.full(dims, bound, result.dtype, "F" if result in by_columns else "C")
                widened[key] = Value.of(array)
            call.args[-1] = widened[key]
