"""Putting tensors together, and taking them apart again."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply, apply_op, convert_to_tensor
from minigrad.core.context import graph_for
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.constants import or_zeros
from minigrad.ops.rules import (
    all_alike,
    as_ints,
    known_int,
    known_ints,
    positive_axis,
    with_new_axis,
    with_size,
)
from minigrad.ops.shaping import identity, shape

__all__ = ["concat", "split", "stack", "unstack"]


def _along(x: Array, axis: int, index: int | slice) -> Any:
    key: tuple[Any, ...] = (*[slice(None)] * (axis % x.ndim), index, ...)
    return x[key]


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Join tensors of one shape along a new axis."""
    if axis == 0:
        return convert_to_tensor(values, name=name)
    return apply("Pack", list(values), name=name, axis=axis)


def _pack_rule(*values: Spec, axis: int) -> Spec:
    dims = all_alike(*values).dims
    return Spec(values[0].dtype, None if dims is None else with_new_axis(dims, axis, len(values)))


define_op(
    "Pack",
    "values:T*",
    kernel=lambda *values, axis: np.stack(values, axis),
    rule=_pack_rule,
    gradient=lambda op, grad: unstack(grad, len(op.inputs), op.attrs["axis"]),
    rearranges=True,
)


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """The slices of `value` along `axis`, as a list."""
    x = convert_to_tensor(value)
    if num is None and x.dims is not None:
        num = x.dims[positive_axis(axis, len(x.dims))]
    if num is None:
        raise ValueError(f"The length of axis {axis} of {x!r} is unknown: give it as num.")
    return list(apply_op("Unpack", x, name=name, num=int(num), axis=axis).outputs)


def _unpack(x: Array, num: int, axis: int) -> list[Array]:
    return [_along(x, axis, index) for index in range(num)]


def _unpack_rule(x: Spec, num: int, axis: int) -> list[Spec]:
    dims = x.dims
    if dims is not None:
        shapes.merge(dims, with_size(dims, axis, num))
        dims = with_size(dims, axis)
    return [Spec(x.dtype, dims) for _ in range(num)]


define_op(
    "Unpack",
    "value",
    kernel=_unpack,
    rule=_unpack_rule,
    gradient=lambda op, *grads: [stack(or_zeros(op, grads), op.attrs["axis"])],
    view=True,
    strict_shapes=True,
    rearranges=True,
)


def concat(values: Any, axis: TensorLike, name: str | None = "concat") -> Tensor:
    """Join tensors along an axis that they already have."""
    if isinstance(values, int):
        raise ValueError("Since TensorFlow 1.0 the order is tf.concat(values, axis).")
    values = values if isinstance(values, list | tuple) else [values]
    if not values:
        raise ValueError("concat takes a list of at least one tensor.")
    if len(values) == 1:
        return identity(values[0], name)
    return apply("ConcatV2", values, axis, name=name)


def _concat_rule(*inputs: Spec) -> Spec:
    *values, axis_input = inputs
    axis, ranked = known_int(axis_input), [x.dims for x in values if x.dims is not None]
    if axis is None or not ranked:
        return Spec(values[0].dtype, (None,) * len(ranked[0]) if ranked else None)
    others: Any = None
    for dims in ranked:
        if not shapes.compatible(others, with_size(dims, axis, None)):
            raise ValueError(f"the shapes may differ only along axis {axis}")
        others = shapes.merge(others, with_size(dims, axis, None))
    lengths: list[Any] = [x.dims and x.dims[axis] for x in values]
    return Spec(values[0].dtype, with_size(others, axis, None if None in lengths else sum(lengths)))


def _concat_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    *values, axis = op.inputs
    at = known_int(axis)
    lengths: list[Any] = [None if x.dims is None or at is None else x.dims[at] for x in values]
    if None in lengths:
        lengths = [shape(x)[axis] for x in values]
    return [*split(grad, lengths, axis, num=len(values)), None]


define_op(
    "ConcatV2",
    "values:T* axis:#Tidx",
    kernel=lambda *inputs: np.concatenate(inputs[:-1], int(inputs[-1])),
    rule=_concat_rule,
    gradient=_concat_gradient,
    rearranges=True,
)


def split(
    value: TensorLike,
    num_or_size_splits: TensorLike,
    axis: TensorLike = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """Cut `value` along `axis`: into so many equal parts, or into parts of the given sizes."""
    if isinstance(value, int):
        raise TypeError("Since TensorFlow 1.0 the order is tf.split(value, parts, axis).")
    with graph_for([value]).as_default():
        sizes = convert_to_tensor(num_or_size_splits)
    if sizes.dims == () and sizes.constant is not None:
        return list(
            apply_op("Split", axis, value, name=name, num_split=int(sizes.constant)).outputs
        )
    if num is None and sizes.dims:
        num = sizes.dims[0]
    if num is None:
        raise ValueError(f"The length of {sizes!r} is unknown: give it as num.")
    return list(apply_op("SplitV", value, sizes, axis, name=name, num_split=num).outputs)


def _cut(x: Array, axis: int, sizes: Sequence[int]) -> list[Array]:
    return [_along(x, axis, slice(*ends)) for ends in pairwise([0, *accumulate(sizes)])]


def _equal_sizes(length: int, parts: int) -> list[int]:
    if parts < 1 or length % parts:
        raise ValueError(f"a length of {length} does not divide into {parts} equal parts")
    return [length // parts] * parts


def _given_sizes(length: int, sizes: Sequence[int]) -> list[int]:
    """One size may be -1, for "whatever is left"."""
    rest = length - sum(size for size in sizes if size != -1)
    filled = [rest if size == -1 else size for size in sizes]
    if sum(filled) != length or min(filled) < 0 or list(sizes).count(-1) > 1:
        raise ValueError(f"the sizes {list(sizes)} do not add up to the length, {length}")
    return filled


def _parts_rule(x: Spec, axis_input: Spec, count: int, sizes_for: Any) -> list[Spec]:
    axis = known_int(axis_input)
    if x.dims is None or axis is None:
        return [Spec(x.dtype, x.dims and (None,) * len(x.dims)) for _ in range(count)]
    sizes = sizes_for(x.dims[positive_axis(axis, len(x.dims))])
    return [Spec(x.dtype, with_size(x.dims, axis, size)) for size in sizes]


def _split_rule(axis: Spec, x: Spec, num_split: int) -> list[Spec]:
    def sizes_for(length: int | None) -> Sequence[int | None]:
        return [None] * num_split if length is None else _equal_sizes(length, num_split)

    return _parts_rule(x, axis, num_split, sizes_for)


def _split(axis: Array, x: Array, num_split: int) -> list[Array]:
    return _cut(x, int(axis), _equal_sizes(x.shape[int(axis)], num_split))


define_op(
    "Split",
    "split_dim:#int32 value",
    kernel=_split,
    rule=_split_rule,
    gradient=lambda op, *grads: [None, concat(or_zeros(op, grads), op.inputs[0])],
    view=True,
    rearranges=True,
)


def _split_v_rule(x: Spec, size_splits: Spec, axis: Spec, num_split: int) -> list[Spec]:
    sizes = shapes.merge(known_ints(size_splits, "the sizes", num_split), (None,) * num_split)

    def sizes_for(length: int | None) -> Sequence[int | None]:
        if length is not None and shapes.is_full(sizes):
            return _given_sizes(length, sizes)
        return [None if size == -1 else size for size in sizes or ()]

    return _parts_rule(x, axis, num_split, sizes_for)


def _split_v(x: Array, sizes: Array, axis: Array, num_split: int) -> list[Array]:
    return _cut(x, int(axis), _given_sizes(x.shape[int(axis)], as_ints(sizes)))


define_op(
    "SplitV",
    "value size_splits:#Tlen split_dim:#int32",
    kernel=_split_v,
    rule=_split_v_rule,
    gradient=lambda op, *grads: [concat(or_zeros(op, grads), op.inputs[2]), None, None],
    view=True,
    rearranges=True,
)
