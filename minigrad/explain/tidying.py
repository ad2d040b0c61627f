"""One more pass, for exported code alone: it trades the kernels' speed tricks for plain NumPy."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from minigrad.runtime.compiler.passes.buffers import reuse_buffers
from minigrad.runtime.compiler.passes.dead_code import drop_unused
from minigrad.runtime.compiler.program import DOT, RESHAPE, Call, Program, T, Value
from minigrad.runtime.compiler.tracing import Traced


def tidy(program: Program) -> None:
    """Write `a.dot(b)` for `b.T.dot(a.T).T`, a sum as a sum, and `w -= 0.1 * d_w`."""
    program.rewrite(partial(_plainer, program))
    drop_unused(program)
    reuse_buffers(program)
    for call in program.calls:
        if call.out is not None and call.out.call is not None:  # only variables change in place
            call.out = None
        if call.is_ufunc:
            call.args = [_as_number(x, call.args) for x in call.args]


def _plainer(program: Program, call: Call) -> list[Value] | None:
    if call.function is T and call.args[0].made_by(DOT):
        b, a = (
            x.call.args[0] if x.made_by(T) else Traced(program, x).T.value
            for x in call.args[0].call.args
        )
        return [Traced(program, a).dot(Traced(program, b)).value]
    if call.function is DOT:
        for axis in (0, 1):
            if _is_ones(call.args[axis], axis):
                return _sum(program, call.args[1 - axis], axis, call.results[0])
    return None


def _is_ones(x: Value, axis: int) -> bool:
    """Whether a product with `x` adds up that axis of the other operand."""
    is_vector = x.constant is not None and (x.constant.ndim == 1 or x.constant.shape[axis] == 1)
    return is_vector and bool((x.constant == 1).all())


def _sum(program: Program, x: Value, axis: int, like: Value) -> list[Value] | None:
    total = Value(like.dtype, like.dims)
    if total.dims == ():
        whole = x.call.args[0] if x.call and x.made_by(RESHAPE) else x
        return program.add(np.sum, [whole], total).results
    if len(x.dims or ()) != 2:
        return None
    keep = {"keepdims": True} if len(total.dims or ()) == 2 else {}
    return program.add(np.sum, [x], total, axis=axis, **keep).results


def _as_number(x: Value, operands: list[Value]) -> Any:
    """A Python number takes the dtype of the array that it meets, so it can stand for a scalar."""
    is_number = x.constant is not None and x.dims == () and x.dtype.kind == "f"
    meets_array = any(y.constant is None and y.dtype == x.dtype for y in operands)
    return float(str(x.constant)) if is_number and meets_array and np.isfinite(x.constant) else x
