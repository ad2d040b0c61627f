"""Multiply by constants once.

A backward pass scales by 1/n for a mean, by 2 for a square and by -1 for a difference, and then
each update scales by the learning rate. All that lies between is linear, so the factors can meet
in one multiplication near the loss. This changes rounding, so it is done only to the ops that
`gradients` and optimizers built: arithmetic that the user wrote stays as written.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from minigrad.runtime.compiler.passes.simplify import number_in
from minigrad.runtime.compiler.program import (
    DOT,
    INDEX,
    RESHAPE,
    TRANSPOSE,
    Call,
    Program,
    T,
    Value,
)
from minigrad.runtime.compiler.tracing import call_ufunc

# For each NumPy call, the sets of arguments which, scaled together, scale its result.
_LINEAR: dict[object, list[tuple[int, ...]]] = {
    **{view: [(0,)] for view in (np.broadcast_to, RESHAPE, TRANSPOSE, T, INDEX)},
    np.add.reduce: [(0,)],
    np.divide: [(0,)],
    np.multiply: [(0,), (1,)],
    DOT: [(0,), (1,)],
    np.add: [(0, 1)],
    np.subtract: [(0, 1)],
    np.where: [(1, 2)],
}

# Factors stay well inside float32's range, so that none turns into 0 or inf on its own.
_SMALLEST, _LARGEST = 1e-12, 1e12


def gather_factors(program: Program) -> None:
    """Move the constant factors of the backward pass and of the updates to one place."""
    routes = _routes(program)
    scaled_by = _agree_on_factors(program, routes)

    def scale(x: Value, factor: float) -> Value:
        if factor == 1:
            return x
        if x.constant is not None:
            return Value.of(x.constant * x.dtype.type(factor))
        return call_ufunc(program, np.multiply, x, factor)

    def rescale(call: Call) -> list[Value] | None:
        if call not in routes:
            return None
        wanted, scaling = scaled_by.get(call.results[0], 1.0), scalings[call]
        if scaling is not None:
            position, factor = scaling
            given = scaled_by.get(originals[call][position], 1.0)
            if wanted == given == 1:
                return None
            return [scale(call.args[position], wanted * factor / given)]
        for position in routes[call] if wanted != 1 else ():
            given = scaled_by.get(originals[call][position], 1.0)
            call.args[position] = scale(call.args[position], wanted / given)
        return None

    originals = {call: list(call.args) for call in routes}
    scalings = {call: _scaling(call) for call in routes}
    program.rewrite(rescale)


def _scaling(call: Call) -> tuple[int, float] | None:
    """If the call is `x * factor` in some form: the position of `x`, and the factor."""
    if call.function is np.negative:
        return 0, -1.0
    if call.function not in (np.multiply, np.divide):
        return None
    for position in (0, 1) if call.function is np.multiply else (0,):
        number = number_in(call.args[1 - position])
        keeps_dtype = call.args[position].dtype == call.results[0].dtype
        if number and _SMALLEST < abs(number) < _LARGEST and keeps_dtype:
            return position, number if call.function is np.multiply else 1 / number
    return None


def _routes(program: Program) -> dict[Call, tuple[int, ...]]:
    """The calls that can scale their result for nothing, with the arguments that must follow."""
    routes: dict[Call, tuple[int, ...]] = {}
    for call in program.calls:
        op = call.op
        if op is None or not (op.forward or op.op_def.num_updated) or len(call.results) != 1:
            continue
        if call.results[0].dtype.char not in "fd" or not call.pure or call.overwrites:
            continue
        if scaling := _scaling(call):
            routes[call] = scaling[:1]
            continue
        choices = _LINEAR.get(call.function, [])
        if call.function is op.op_def.kernel and op.op_def.linear_in:
            choices = [(position,) for position in op.op_def.linear_in]
        # Best is a route that goes on toward the loss. Failing that, a constant takes the factor.
        ends = {r: [call.args[i] for i in r if call.args[i].call not in routes] for r in choices}
        free = [route for route in choices if all(map(_is_small_constant, ends[route]))]
        if free:
            routes[call] = min(free, key=lambda route: bool(ends[route]))
    return routes


def _is_small_constant(x: Value) -> bool:
    return x.constant is not None and x.dtype.kind == "f" and x.constant.size <= 4096


def _agree_on_factors(program: Program, routes: dict[Call, tuple[int, ...]]) -> dict[Value, float]:
    """Going backward: a value is computed ready scaled if all its uses ask for the same factor."""
    asked: dict[Value, set[float]] = defaultdict(set)
    for value in program.outputs():
        asked[value].add(1.0)
    scaled_by: dict[Value, float] = {}
    for call in reversed(program.calls):
        if call.pure and not call.may_refuse and not any(y in asked for y in call.results):
            continue  # nothing needs it, so it has no say
        factor = 1.0
        if call in routes:
            if len(asked[call.results[0]]) == 1:
                (factor,) = asked[call.results[0]]
                scaled_by[call.results[0]] = factor
            if scaling := _scaling(call):
                factor = (
                    factor * scaling[1] if _SMALLEST < abs(factor * scaling[1]) < _LARGEST else 1.0
                )
        for position, arg in enumerate(call.args):
            if type(arg) is Value:
                asked[arg].add(factor if position in routes.get(call, ()) else 1.0)
    return scaled_by
