"""Replace calls by cheaper ones that give the very same numbers."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.runtime.compiler.passes.folding import without_repeats
from minigrad.runtime.compiler.program import DOT, INDEX, RESHAPE, Call, Program, T, Value
from minigrad.runtime.compiler.tracing import Traced, call_broadcast_to, call_ufunc


def simplify(program: Program) -> None:
    """Drop views that undo each other, arithmetic that changes nothing, and needless broadcasts."""
    program.rewrite(partial(_simpler, program))


def _simpler(program: Program, call: Call) -> list[Value] | None:
    simpler = _simpler_ufunc(program, call) if call.is_ufunc else _simpler_view(program, call)
    return None if simpler is None else [simpler]


def _simpler_view(program: Program, call: Call) -> Value | None:
    if call.function not in (T, RESHAPE, INDEX):
        return None
    x, dims = call.args[0], call.results[0].dims
    if x.call is None:
        return None
    source: Any = x.call.args[0] if x.call.args else None
    if call.function is T and x.made_by(T):
        return source  # type: ignore[no-any-return]
    if x.made_by(RESHAPE) and (call.function is RESHAPE or (x.size == 1 and dims == ())):
        if source.dims == () and source.tensor is None:
            source.tensor = x.tensor
        return Traced(program, source).reshape(dims).value
    is_to_row = call.function is RESHAPE and x.dims == (x.size,) and dims == (1, x.size)
    if is_to_row and x.made_by(DOT) and source.constant is not None and source.constant.ndim == 1:
        row = Value.of(source.constant[None])
        return program.add(DOT, [row, x.call.args[1]], Value(x.dtype, dims)).results[0]
    if call.function is RESHAPE and x.made_by(np.broadcast_to) and source.dims == ():
        return call_broadcast_to(program, source, dims)
    return None


def _simpler_ufunc(program: Program, call: Call) -> Value | None:
    ufunc: Any = call.function
    result = call.results[0]
    if not shapes.is_full(result.dims):
        return _without_identities(program, ufunc, call.args, result)
    # Broadcast after the arithmetic rather than before it, and only if that is still needed.
    operands = [_smallest_form(x) for x in call.args]
    small = _without_identities(program, ufunc, operands, result)
    if small is None and operands == call.args:
        return None
    small = small or call_ufunc(program, ufunc, *operands)
    if small.size == result.size:
        return Traced(program, small).reshape(result.dims).value
    return call_broadcast_to(program, small, result.dims)


def _smallest_form(x: Value) -> Value:
    if x.dims == ():
        return x
    if x.constant is not None:
        array = without_repeats(x.constant)
        if array.size == 1:
            return Value.of(array.reshape(()))
        return x if array is x.constant else Value.of(array)
    if x.made_by(np.broadcast_to):
        assert x.call is not None
        x = x.call.args[0]
    if x.call is not None and x.made_by(RESHAPE) and x.call.args[0].dims == ():
        scalar: Value = x.call.args[0]
        scalar.tensor = x.tensor if scalar.tensor is None else scalar.tensor
        return scalar
    return x


def _without_identities(
    program: Program, ufunc: Any, operands: list[Value], result: Value
) -> Value | None:
    x, y = operands[0], operands[-1]
    if x.dtype != result.dtype or y.dtype != result.dtype:
        return None
    if ufunc is np.multiply and number_in(x) == 1:
        return y
    if ufunc in (np.multiply, np.divide, np.power) and number_in(y) == 1:
        return x
    if ufunc is np.negative and x.made_by(np.negative):
        assert x.call is not None
        return x.call.args[0]  # type: ignore[no-any-return]
    if (ufunc is np.power and number_in(y) == 2) or (ufunc is np.square and x.dims == ()):
        if x.dims == ():
            return call_ufunc(program, np.multiply, x, x)
        return call_ufunc(program, np.square, x)
    return None


def number_in(value: Value) -> Any:
    """The value of a constant scalar, or None."""
    return value.constant.item() if value.constant is not None and value.dims == () else None
