"""Where values enter a graph: constants, placeholders, and tensors filled to a pattern."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array, as_dtype
from minigrad.core.literals import to_array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.ops.rules import as_ints, known_int, known_shape, like_first, with_rank
from minigrad.ops.shaping import cast, reshape
from minigrad.ops.shaping import shape as shape_of

__all__ = [
    "constant",
    "fill",
    "linspace",
    "ones",
    "ones_like",
    "placeholder",
    "placeholder_with_default",
    "zeros",
    "zeros_like",
]

# From this many elements on, TensorFlow stores one value and a shape in place of the whole.
_FILL_FROM = 1000


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """A tensor that always has `value`. A list too short for `shape` repeats its last element."""
    if isinstance(value, Operand) and not hasattr(value, "numpy"):
        raise TypeError(f"{value!r} is already in the graph; tf.constant takes a plain value.")
    array = to_array(value, None if dtype is None else as_dtype(dtype).base_dtype)
    dims = shapes.as_dims(shape)
    if dims is not None and dims != array.shape:
        if verify_shape:
            raise TypeError(f"Expected a value of shape {shapes.show(dims)}, not {array.shape}.")
        if not shapes.is_full(dims) or array.size > max(1, math.prod(dims)):
            raise ValueError(f"{array.size} elements do not fit the shape {shapes.show(dims)}.")
        last = array.flat[-1] if array.size else zero_of(array.dtype)
        padded = np.full(math.prod(dims), last, array.dtype)
        padded[: array.size] = array.reshape(-1)[: padded.size]
        array = padded.reshape(dims)
    array.flags.writeable = False
    return apply("Const", name=name, value=array)


define_op("Const", "", kernel=lambda value: value, rule=lambda value: Spec.of(value), view=True)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor whose value each run must be fed. None in `shape` stands for any size."""
    return apply("Placeholder", name=name, dtype=as_dtype(dtype), shape=shapes.as_dims(shape))


def supplied_by_the_session(**_: Any) -> Array:
    raise ValueError("this op's value comes from the session, and none was supplied")


define_op(
    "Placeholder", "", kernel=supplied_by_the_session, rule=lambda dtype, shape: Spec(dtype, shape)
)


def placeholder_with_default(input: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """A placeholder that is `input` in the runs that do not feed it."""
    return apply("PlaceholderWithDefault", input, name=name, shape=shapes.as_dims(shape))


def _default_rule(x: Spec, shape: shapes.Dims) -> Spec:
    shapes.merge(x.dims, shape)
    return Spec(x.dtype, shape)


define_op(
    "PlaceholderWithDefault",
    "input",
    kernel=lambda x, shape: x,
    rule=_default_rule,
    gradient=lambda op, grad: [grad],
    view=True,
)


def fill(dims: TensorLike, value: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of shape `dims`, with the scalar `value` everywhere."""
    return apply("Fill", dims, value, name=name)


def _fill_rule(dims: Spec, value: Spec) -> Spec:
    with_rank(value, 0, "the value")
    return Spec(value.dtype, known_shape(dims))


define_op(
    "Fill",
    "dims:#index_type value",
    kernel=lambda dims, value: np.broadcast_to(value, as_ints(dims)),
    rule=_fill_rule,
    gradient=lambda op, grad: [None, grad.reduce_sum()],
    view=True,
)


def zeros(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, zero_of(dtype), dtype, name or "zeros")


def ones(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _filled(shape, np.ones(()), dtype, name or "ones")


def zero_of(dtype: Any) -> Any:
    """A value that becomes 0, False or the empty string in `dtype`."""
    return b"" if as_dtype(dtype).base_dtype is dtypes.string else np.zeros(())


def _filled(shape: TensorLike, value: Any, dtype: Any, name: str) -> Tensor:
    with name_scope(name, values=[shape]) as scope:
        if _is_symbolic(shape):
            dims = convert_to_tensor(shape)
            dims = reshape(dims, [-1]) if dims.dims == () else dims
        else:
            static = shapes.as_dims(shape)
            if not shapes.is_full(static):
                kind = ValueError if isinstance(shape, shapes.TensorShape) else TypeError
                raise kind(f"The shape {shapes.show(static)} is not complete: use tf.shape.")
            if math.prod(static) < _FILL_FROM:
                return constant(value, dtype, static, scope)
            dims = constant(list(static), name="shape_as_tensor")
        return fill(dims, constant(value, dtype), scope)


def _is_symbolic(shape: TensorLike) -> bool:
    sizes = shape if isinstance(shape, list | tuple) else [shape]
    return any(isinstance(size, Operand) for size in sizes)


def zeros_like(
    tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    with name_scope(name, "zeros_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        if optimize and shapes.is_full(x.dims):
            return zeros(x.dims, dtype or x.dtype, scope)
        if x.dtype.is_compatible_with(dtype or x.dtype) and x.dtype.base_dtype != dtypes.string:
            return apply("ZerosLike", x, name=scope)
        return zeros(shape_of(x), dtype or x.dtype, scope)


define_op(
    "ZerosLike",
    "x",
    kernel=lambda x: np.broadcast_to(np.zeros((), x.dtype), x.shape),
    rule=like_first,
    gradient="its value does not depend on its input's",
    view=True,
)


def or_zeros(op: Operation, grads: Sequence[Tensor | None]) -> list[Tensor]:
    """For an op with several outputs: one that nothing used has a gradient of zero."""
    return [zeros_like(y) if g is None else g for y, g in zip(op.outputs, grads, strict=True)]


def ones_like(
    tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    with name_scope(name, "ones_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        result = ones(shape_of(x), dtype or x.dtype, scope)
        result.set_shape(x.dims)
        return result


def range_(
    start: TensorLike,
    limit: TensorLike = None,
    delta: TensorLike = 1,
    dtype: Any = None,
    name: str | None = "range",
) -> Tensor:
    """Numbers from `start` up to, but without, `limit`: `tf.range`."""
    if limit is None:
        start, limit = 0, start
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        given = {"start": start, "limit": limit, "delta": delta}
        bounds = [
            convert_to_tensor(value, None if isinstance(value, Operand) else dtype, key)
            for key, value in given.items()
        ]
        widening = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]
        widest = dtype or max((x.dtype.base_dtype for x in bounds), key=widening.index)
        bounds = [x if x.dtype == widest else cast(x, widest) for x in bounds]
        return apply("Range", *bounds, name=scope)


def _range_length(start: Array, limit: Array, delta: Array) -> int:
    if delta == 0 or (limit != start and (limit > start) != (delta > 0)):
        raise ValueError(f"steps of {delta} do not lead from {start} to {limit}")
    if start.dtype.kind == "f":
        return math.ceil(float((limit - start) / delta))
    return len(range(int(start), int(limit), int(delta)))


def _range(start: Array, limit: Array, delta: Array) -> Any:
    steps = np.arange(_range_length(start, limit, delta), dtype=start.dtype)
    return steps if start == 0 and delta == 1 else start + delta * steps


def _range_rule(*bounds: Spec) -> Spec:
    for bound in bounds:
        with_rank(bound, 0, "each bound")
    values = [x.constant for x in bounds if x.constant is not None]
    return Spec(bounds[0].dtype, (_range_length(*values) if len(values) == 3 else None,))


define_op(
    "Range",
    "start:Tidx limit:Tidx delta:Tidx",
    kernel=_range,
    rule=_range_rule,
    gradient="it counts; TensorFlow does not differentiate it either",
)


def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None
) -> Tensor:
    """`num` evenly spaced numbers, from `start` to `stop` inclusive."""
    return apply("LinSpace", start, stop, num, name=name)


def _linspace_rule(start: Spec, stop: Spec, num: Spec) -> Spec:
    for scalar in (start, stop, num):
        with_rank(scalar, 0, "each input")
    count = known_int(num)
    if count is not None and count < 1:
        raise ValueError(f"num must be at least 1, not {count}")
    return Spec(start.dtype, (count,))


define_op(
    "LinSpace",
    "start stop num:#Tidx",
    kernel=lambda start, stop, num: np.linspace(start, stop, int(num), dtype=start.dtype),
    rule=_linspace_rule,
    gradient="it lays out a grid; TensorFlow does not differentiate it either",
    dtypes=dtypes.FLOATS,
    strict_shapes=True,
)
