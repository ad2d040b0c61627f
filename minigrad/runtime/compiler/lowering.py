"""From a schedule of ops to a program of NumPy calls, with the real shapes bound."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.registry import Spec
from minigrad.core.tensor import Operation, Tensor
from minigrad.runtime.compiler.program import LARGEST_CONSTANT, Call, Program, Update, Value
from minigrad.runtime.compiler.tracing import Traced, Untraceable, as_scalar, value_of
from minigrad.runtime.interpreter import evaluate, failure
from minigrad.runtime.schedule import Schedule
from minigrad.runtime.state import State

_MOST_CHECKS_KEPT = 256


def lower(run: Schedule, fed: Mapping[Tensor, shapes.Dims], state: State) -> Program:
    """Shape rules run again here, on the shapes of this run, and find most faults beforehand."""
    program = Program()
    specs: dict[Tensor, Spec] = {}
    values: dict[Tensor, Value] = {}

    def start(x: Tensor, dims: shapes.Dims) -> Value:
        specs[x], values[x] = Spec(x.dtype.base_dtype, dims), Value(x.dtype.numpy, dims)
        values[x].tensor = x
        return values[x]

    program.feeds = [start(x, dims) for x, dims in fed.items()]
    program.loads = {x.op.name: start(x, np.shape(state.variables[x.op.name])) for x in run.loads}
    for op, inputs in run.steps:
        program.op, first_call = op, len(program.calls)
        given, operands = [specs[x] for x in inputs], [values[x] for x in inputs]
        try:
            found = op.op_def.foresee(given, op.attrs)
            results = _lower_op(program, op, given, operands, found, state)
        except Exception as error:
            raise failure(op, given, error) from error
        if op.op_def.num_updated:
            calls, refs = program.calls[first_call:], op.inputs[: op.op_def.num_updated]
            names = [x.op.variable.name for x in refs if x.op.variable]
            is_elementwise = bool(calls) and all(call.is_ufunc for call in calls)
            program.updates.append(Update(op, names, operands, results, is_elementwise))
        if op.forward is None and _sizes_may_clash(given):
            for call in program.calls[first_call:]:
                call.may_refuse = True
        for y, spec, value in zip(op.outputs, found, results, strict=True):
            if y not in fed:
                specs[y] = Spec(
                    spec.dtype.base_dtype, shapes.merge(spec.dims, value.dims), spec.known
                )
                values[y] = value
                if value.tensor is None or (y.gradient_of is not None and value.call):
                    value.tensor = y
    program.stores = {variable.name: values[x] for variable, x in run.stores.items()}
    program.results = [None if x is None else values[x] for x in run.results]
    return program


def _sizes_may_clash(inputs: list[Spec]) -> bool:
    arrays = [x.dims for x in inputs if x.dims != ()]
    return len(arrays) > 1 and not all(map(shapes.is_full, arrays))


def _lower_op(
    program: Program,
    op: Operation,
    specs: list[Spec],
    inputs: list[Value],
    outputs: list[Spec],
    state: State,
) -> list[Value]:
    op_def, kept = op.op_def, state.kept_for(op)
    if op_def.pure and all(y.constant is not None for y in outputs):
        return [Value.of(y.constant) for y in outputs]
    has_strings = any(x.dtype.base_dtype is dtypes.string for x in [*specs, *outputs])
    expects_strings = any(slot.dtype is dtypes.string for slot in op_def.inputs)
    if not op_def.trusted or (has_strings and not expects_strings):
        return _call_by_name(program, run_checked, [op, kept, *inputs], {}, outputs, several=True)
    inputs = [_as_array(program, x) if x.dtype == object else x for x in inputs]
    if _needs_check(op, specs):
        _call_by_name(program, check_shapes, [op, set(), *inputs], {}, [], several=False)
    # The kernel may look inside shapes and axes, so it gets those as real arrays.
    arrays = [
        x.constant
        if x.dtype.is_integer and x.constant is not None and slot
        else Traced(program, value)
        for x, value, slot in zip(specs, inputs, _index_slots(op), strict=True)
    ]
    traced = None if kept or op_def.side_effects or has_strings else _trace(program, op, arrays)
    if traced is not None:
        return [_with_dims(program, value, y) for value, y in zip(traced, outputs, strict=True)]
    several = isinstance(op_def.rule(*specs, **op.attrs), list)
    return _call_by_name(program, op_def.kernel, [*kept, *inputs], op.attrs, outputs, several)


def _as_array(program: Program, strings: Value) -> Value:
    """The scalar form of a string is `bytes`, which unlike a NumPy scalar is no array at all."""
    if strings.constant is not None or strings.dims:
        return strings
    return program.add(np.array, [strings, object], Value(strings.dtype, strings.dims)).results[0]


def _index_slots(op: Operation) -> list[bool]:
    return [slot.is_index for slot in op.op_def.slots(len(op.inputs))]


def _needs_check(op: Operation, specs: list[Spec]) -> bool:
    """Whether the shape rule saw too little to vouch for a kernel that NumPy would let pass."""
    if op.op_def.strict_shapes:
        pairs = zip(specs, _index_slots(op), strict=True)
        return any(not shapes.is_full(x.dims) or (slot and x.constant is None) for x, slot in pairs)
    return not isinstance(op.op_def.kernel, np.ufunc) and any(x.dims is None for x in specs)


def _trace(program: Program, op: Operation, arrays: list[Any]) -> list[Value] | None:
    before = len(program.calls)
    try:
        results = op.op_def.kernel(*arrays, **op.attrs)
        results = results if isinstance(results, list | tuple) else [results]
        if any(
            type(y) is np.ndarray and y.size > LARGEST_CONSTANT and all(y.strides) for y in results
        ):
            raise Untraceable
        return list(map(value_of, results))
    except Untraceable:
        del program.calls[before:]
        return None


def _with_dims(program: Program, value: Value, spec: Spec) -> Value:
    """What the rule knows of a new value's shape is added to what tracing found."""
    if value.call is not None and value.call.op is program.op and value.dims is not None:
        value.dims = shapes.merge(value.dims, spec.dims)
    return value


def _call_by_name(
    program: Program,
    function: Any,
    args: list[Any],
    attrs: dict[str, Any],
    outputs: Sequence[Spec],
    several: bool,
) -> list[Value]:
    assert program.op is not None
    op_def = program.op.op_def
    call = Call(program.op, function, args, attrs, [Value(y.dtype.numpy, y.dims) for y in outputs])
    call.several, call.view = several, op_def.view
    call.pure = function is not check_shapes and not (op_def.state or op_def.side_effects)
    call.may_refuse = op_def.refuses_values or function is run_checked
    call.overwrites = op_def.num_updated if function is op_def.kernel else 0
    program.calls.append(call)
    return [as_scalar(program, y) if y.dims == () else y for y in call.results]


def _specs(op: Operation, arrays: Sequence[Any]) -> list[Spec]:
    pairs = zip(op.inputs, arrays, strict=True)
    return [Spec.of(np.asarray(array, x.dtype.numpy)) for x, array in pairs]


def check_shapes(op: Operation, passed: set[Any], *arrays: Any) -> None:
    """Run an op's shape rule now, because the shapes were not known when the plan was made."""
    # A rule looks at shapes, and at the few integers that may be a shape or axes.
    key = tuple([(x.shape, x.dtype.kind == "i" and x.size <= 8 and x.tobytes()) for x in arrays])
    if key not in passed:
        op.op_def.rule(*_specs(op, arrays), **op.attrs)
        if len(passed) < _MOST_CHECKS_KEPT:
            passed.add(key)


def run_checked(op: Operation, kept: Sequence[Any], *arrays: Any) -> list[Any]:
    """Run a user's op, or a general one on strings, with all the interpreter's care."""
    return [output.known for output in evaluate(op, _specs(op, arrays), kept)]
