"""The reference executor: one op after another, checking everything and optimising nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, errors, shapes
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec
from minigrad.core.tensor import Operation, Tensor, describe_inputs
from minigrad.runtime.schedule import Schedule
from minigrad.runtime.state import State


def interpret(run: Schedule, feeds: Mapping[Tensor, Array], state: State) -> list[Any]:
    """Carry out a run, and return the value of each fetch."""
    values = starting_values(run, feeds, state)
    for op, inputs in run.steps:
        outputs = evaluate(op, [values[x] for x in inputs], state.kept_for(op))
        values.update(
            {y: out for y, out in zip(op.outputs, outputs, strict=True) if y not in feeds}
        )
    for variable, x in run.stores.items():
        if values[x].known is not None:  # a cond may not have taken the branch that assigns it
            state.variables[variable.name] = own_copy(values[x].known)
    return [None if x is None else own_copy(values[x].known) for x in run.results]


def starting_values(
    run: Schedule, feeds: Mapping[Tensor, Array], state: State
) -> dict[Tensor, Spec]:
    values = {x: Spec.of(array) for x, array in feeds.items()}
    for x in run.loads:
        value = state.variables.get(x.op.name)
        if value is None:
            values[x] = Spec(x.dtype.base_dtype, x.dims)
        else:
            values[x] = Spec.of(np.asarray(value, x.dtype.numpy))
    return values


def evaluate(op: Operation, inputs: Sequence[Spec], kept: Sequence[Any] = ()) -> list[Spec]:
    """Run one op: its shape rule on the real shapes, then its kernel. No input is changed."""
    op_def = op.op_def
    arrays: list[Any] = [x.known for x in inputs]
    for position in range(op_def.num_updated):
        arrays[position] = None if arrays[position] is None else arrays[position].copy()
    if not op_def.trusted:
        arrays = [x if x is None else np.broadcast_to(x, x.shape) for x in arrays]  # read-only
    try:
        expected = op_def.infer(inputs, op.attrs)
        results = op_def.kernel(*kept, *arrays, **op.attrs)
        results = results if isinstance(results, list | tuple) else [results]
        if len(results) != len(expected):
            raise ValueError(f"its kernel gave {len(results)} results, not {len(expected)}")
        return [_as_promised(op, *pair) for pair in zip(results, expected, strict=True)]
    except Exception as error:
        raise failure(op, inputs, error) from error


def _as_promised(op: Operation, result: Any, spec: Spec) -> Spec:
    dtype = spec.dtype.base_dtype
    if result is None and op.op_def.takes_uninitialized:
        return Spec(dtype, spec.dims)
    array = np.asarray(result, object if dtype is dtypes.string else None)
    if not op.op_def.trusted:
        array = array.astype(dtype.numpy, casting="same_kind")
    if array.dtype != dtype.numpy or not shapes.compatible(array.shape, spec.dims):
        fix = "" if op.op_def.state else "; tf.register_op takes a rule= for other shapes"
        raise ValueError(
            f"its kernel gave {array.dtype} {array.shape}, where its shape rule promised "
            f"{describe_inputs([spec])}{fix}"
        )
    return Spec(dtype, array.shape, array)


def failure(op: Operation, inputs: Sequence[Spec], error: Exception) -> errors.OpError:
    """TensorFlow's exception for what went wrong in an op."""
    if isinstance(error, errors.OpError):
        return type(error)(error.node_def, error.op or op, error.message)
    kind: type[errors.OpError] = errors.UnknownError
    if isinstance(error, ValueError | TypeError | IndexError):
        kind = errors.InvalidArgumentError
    elif isinstance(error, MemoryError):
        kind = errors.ResourceExhaustedError
    on = f" on {describe_inputs(inputs)}" if inputs else ""
    cause = str(error).strip() or type(error).__name__
    return kind(None, op, f"{op.type} failed{on}: {cause}.\nThe op is {op.describe()}")


def own_copy(value: Any) -> Any:
    """A copy that shares memory with nothing. Rank 0 comes out as a NumPy scalar, or as bytes."""
    array = np.array(value, object if isinstance(value, bytes) else None, order="C")
    return array if array.ndim else array[()]
