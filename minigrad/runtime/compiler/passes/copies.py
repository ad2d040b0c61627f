"""Copy exactly where two owners would otherwise share memory."""

from __future__ import annotations

from collections import Counter

import numpy as np

from minigrad.core.dtypes import Array
from minigrad.runtime.compiler.program import RESHAPE, Program, T, Value
from minigrad.runtime.interpreter import own_copy

_WORTH_STRIPS = 1 << 18


def add_copies(program: Program) -> None:
    """See that each fetched array is the caller's own, and each variable's array only its own."""
    _let_sole_views_own(program)
    _copy_before_overwriting(program)
    taken: set[Value] = set()

    def owned(value: Value, is_result: bool) -> Value:
        if value.dims == ():
            return value
        program.op = value.call.op if value.call else None
        if value.made_by(T) and (value.size or 0) >= _WORTH_STRIPS:
            return _copy(program, value, copy_in_strips)
        if not is_new(value) or value in taken or value.dims is None:
            return _copy(program, value, own_copy)
        taken.add(value)
        if is_result and len(value.dims) > 1:  # inside a plan, an array may be laid out by columns
            return _copy(program, value, np.ascontiguousarray, view=True)
        return value

    changed = {name: x for name, x in program.stores.items() if x is not program.loads.get(name)}
    program.stores = {name: owned(value, False) for name, value in changed.items()}
    program.results = [value and owned(value, True) for value in program.results]


def copy_in_strips(matrix: Array) -> Array:
    """A large transpose misses the cache at every element, unless a few columns go at a time."""
    copy = np.empty(matrix.shape, matrix.dtype)
    width = max(16, _WORTH_STRIPS // (16 * len(matrix)))
    for start in range(0, matrix.shape[1], width):
        copy[:, start : start + width] = matrix[:, start : start + width]
    return copy


def is_new(value: Value) -> bool:
    """Whether this run made the value's memory, so that nothing outside the run can see it."""
    return value.call is not None and not value.call.view


def _let_sole_views_own(program: Program) -> None:
    """A transpose or reshape of a new array that nothing else uses is as good as new itself."""
    uses = Counter([x for call in program.calls for x in call.inputs])
    uses.update(program.outputs())
    for call in program.calls:
        if call.function in (T, RESHAPE) and is_new(call.args[0]) and uses[call.args[0]] == 1:
            call.view = False


def _copy(program: Program, value: Value, function: object, view: bool = False) -> Value:
    call = program.add(function, [value], Value(value.dtype, value.dims))
    call.view, call.results[0].tensor = view, value.tensor
    return call.results[0]


def _copy_before_overwriting(program: Program) -> None:
    """A kernel may write into its variable's array only if nothing needs the old value later."""
    if not any(call.overwrites for call in program.calls):
        return
    last_use, calls, program.calls = program.last_uses(), program.calls, []
    for position, call in enumerate(calls):
        program.op = call.op
        for i, x in enumerate(call.args[: call.overwrites]):
            variable = call.op and call.op.inputs[i].op.variable
            assert variable is not None
            is_ours = is_new(x) or x is program.loads.get(variable.name)
            others = [arg for j, arg in enumerate(call.args) if j != i and type(arg) is Value]
            if not is_ours or last_use[x] > position or any(x in memory_of(y) for y in others):
                call.args[i] = _copy(program, x, own_copy)
        program.calls.append(call)


def memory_of(value: Value) -> set[Value]:
    """The value, and all those that it may be a view of."""
    found, pending = set(), [value]
    while pending:
        x = pending.pop()
        if x not in found:
            found.add(x)
            pending += x.call.inputs if x.call is not None and x.call.view else []
    return found
