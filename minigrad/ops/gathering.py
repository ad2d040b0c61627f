"""Picking elements by their indices, and its opposite: adding elements up at indices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import NUMBERS, Array
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import add, maximum
from minigrad.ops.comparisons import where
from minigrad.ops.constants import range_, zeros, zeros_like
from minigrad.ops.joining import concat
from minigrad.ops.reductions import reduce_max, reduce_prod
from minigrad.ops.rules import (
    as_ints,
    check_indices,
    known_count,
    known_int,
    known_shape,
    positive_axis,
    with_least_rank,
    with_new_axis,
    with_size,
)
from minigrad.ops.shaping import cast, invert_permutation, rank, reshape, shape, size, transpose

__all__ = [
    "batch_gather",
    "boolean_mask",
    "gather",
    "gather_nd",
    "one_hot",
    "scatter_nd",
    "sequence_mask",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_sub",
    "unsorted_segment_sum",
]


_WIDE_ROW, _WORTH_SORTING = 32, 1 << 12


def update_rows(ufunc: np.ufunc, target: Array, rows: Array, values: Array) -> Array:
    """`target[rows] = ufunc(target[rows], values)`, in which a repeated row counts each time."""
    width = math.prod(target.shape[1:])
    if not target.flags.c_contiguous or values.size != rows.size * width:
        ufunc.at(target, rows, values)
        return target
    table = target.reshape(len(target), width)
    rows, values = rows.reshape(-1), values.reshape(rows.size, width)
    if width >= _WIDE_ROW and values.size >= _WORTH_SORTING:
        # One of each row can be done in bulk, which leaves only the repeats.
        order = rows.argsort()
        is_repeat = np.zeros(len(rows), bool)
        is_repeat[order[1:]] = rows[order[1:]] == rows[order[:-1]]
        (once,), (repeats,) = (~is_repeat).nonzero(), is_repeat.nonzero()
        part = table.take(rows[once], 0)
        table[rows[once]] = ufunc(part, values.take(once, 0) if repeats.size else values, out=part)
        rows, values = rows[repeats], values.take(repeats, 0)
    # `ufunc.at` is many times faster on single elements than on rows.
    cells = rows[:, None].astype(np.intp) * width + np.arange(width)
    ufunc.at(table.reshape(-1), cells.reshape(-1), values.reshape(-1))
    return target


def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: Any = None,
    name: str | None = None,
    axis: TensorLike = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`, which is the first by default.

    The first `batch_dims` axes of both are a batch: each example has indices of its own.
    """
    if not batch_dims:
        return apply("GatherV2", params, indices, 0 if axis is None else axis, name=name)
    with name_scope(name, "GatherV2", [params, indices]):
        params, indices = convert_to_tensor(params), convert_to_tensor(indices)
        batch = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
        if axis is not None and positive_axis(axis, len(params.shape)) != batch:
            raise NotImplementedError(f"With batch_dims, minigrad gathers along axis {batch} only.")
        return gather_nd(params, indices[..., None], batch_dims=batch)


def batch_gather(params: TensorLike, indices: TensorLike, name: str | None = None) -> Tensor:
    """`gather`, in which all the axes of `indices` but the last are a batch."""
    return gather(params, indices, name=name or "BatchGather", batch_dims=-1)


def _gather(params: Array, indices: Array, axis: Array) -> Any:
    check_indices(indices, params.shape[int(axis)])
    return params.take(indices, int(axis))


def _gather_rule(params: Spec, indices: Spec, axis_input: Spec) -> Spec:
    dims, axis = with_least_rank(params, 1, "params"), known_int(axis_input)
    if dims is None or indices.dims is None or axis is None:
        return Spec(params.dtype, None)
    return Spec(params.dtype, with_size(dims, axis, *indices.dims))


def _gather_gradient(op: Operation, grad: Tensor) -> list[Any]:
    params, indices, axis = op.inputs
    sizes, rows = shape(params), reshape(indices, [-1])
    if known_int(axis) == 0:  # only the rows looked up have a gradient, so keep just those
        values = reshape(grad, concat([[size(rows)], sizes[1:]], 0))
        return [IndexedSlices(values, rows, sizes), None, None]
    at = cast(axis, dtypes.int32) % rank(params)
    values = reshape(grad, concat([sizes[:at], [size(rows)], sizes[at + 1 :]], 0))
    to_front = concat([[at], range_(at), range_(at + 1, rank(params))], 0)
    summed = unsorted_segment_sum(transpose(values, to_front), rows, sizes[at])
    return [transpose(summed, invert_permutation(to_front)), None, None]


define_op(
    "GatherV2",
    "params:Tparams indices:#Tindices axis:#Taxis",
    kernel=_gather,
    rule=_gather_rule,
    gradient=_gather_gradient,
    rearranges=True,
    refuses_values=True,
)


@registered
def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row `i` is the sum of the rows of `data` whose id is `i`. Negative ids are dropped."""
    return apply("UnsortedSegmentSum", data, segment_ids, num_segments, name=name)


def combine_segments(ufunc: np.ufunc, start: Any, data: Array, ids: Array, count: Array) -> Array:
    result = np.full((int(count), *data.shape[ids.ndim :]), start, data.dtype)
    if ids.size and ids.min() < 0:
        data, ids = data[ids >= 0], ids[ids >= 0]
    check_indices(ids, len(result))
    return update_rows(ufunc, result, ids, data)


def segments_rule(data: Spec, ids: Spec, num_segments: Spec) -> Spec:
    count = known_count(num_segments, "num_segments")
    if data.dims is None or ids.dims is None:
        return Spec(data.dtype, None)
    if not shapes.compatible(data.dims[: len(ids.dims)], ids.dims):
        raise ValueError("the data's shape must start with the ids' shape")
    return Spec(data.dtype, (count, *data.dims[len(ids.dims) :]))


def segment_of_each_row(segments: Tensor, ids: Tensor) -> Tensor:
    """`gather`, in which a negative id gets a row of zeros."""
    zero_row = zeros(concat([[1], shape(segments)[1:]], 0), segments.dtype)
    return gather(concat([zero_row, segments], 0), maximum(ids + 1, 0))


define_op(
    "UnsortedSegmentSum",
    "data segment_ids:#Tindices num_segments:#Tnumsegments",
    kernel=lambda data, ids, count: combine_segments(np.add, 0, data, ids, count),
    rule=segments_rule,
    gradient=lambda op, grad: [segment_of_each_row(grad, op.inputs[1]), None, None],
    dtypes=NUMBERS,
    strict_shapes=True,
    refuses_values=True,
)


def gather_nd(
    params: TensorLike, indices: TensorLike, name: str | None = None, batch_dims: int = 0
) -> Tensor:
    """The elements or slices of `params` at the coordinates along the last axis of `indices`."""
    if batch_dims:  # start each coordinate with its own place in the batch
        indices = convert_to_tensor(indices)
        sizes, blank = shape(indices, out_type=indices.dtype), zeros_like(indices[..., :1])
        places = [
            blank + reshape(range_(sizes[axis]), [-1] + [1] * (len(indices.shape) - 1 - axis))
            for axis in range(batch_dims)
        ]
        indices = concat([*places, indices], -1)
    return apply("GatherNd", params, indices, name=name)


def _as_rows(shape: tuple[int, ...], coordinates: Array) -> tuple[tuple[int, ...], Array]:
    """See the indexed axes as one: the shape that this gives, and the rows in it."""
    rows = np.zeros(coordinates.shape[:-1], np.intp)
    depth = coordinates.shape[-1]
    for axis in range(depth):
        check_indices(coordinates[..., axis], shape[axis])
        rows = rows * shape[axis] + coordinates[..., axis]
    return (math.prod(shape[:depth]), *shape[depth:]), rows


def _gather_nd(params: Array, indices: Array) -> Any:
    flat_shape, rows = _as_rows(params.shape, indices)
    return params.reshape(flat_shape).take(rows, 0)


def _picked_dims(dims: shapes.Dims, indices: Spec) -> shapes.Dims:
    coordinates = with_least_rank(indices, 1, "indices")
    if dims is None or coordinates is None or coordinates[-1] is None:
        return None
    if coordinates[-1] > len(dims):
        raise ValueError(f"{coordinates[-1]} coordinates are too many for rank {len(dims)}")
    return coordinates[:-1] + dims[coordinates[-1] :]


def _gather_nd_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    params, indices = op.inputs
    return [scatter_nd(indices, grad, shape(params, out_type=indices.dtype)), None]


define_op(
    "GatherNd",
    "params:Tparams indices:#Tindices",
    kernel=_gather_nd,
    rule=lambda params, indices: Spec(params.dtype, _picked_dims(params.dims, indices)),
    gradient=_gather_nd_gradient,
    refuses_values=True,
)


def scatter_nd(
    indices: TensorLike, updates: TensorLike, shape: TensorLike, name: str | None = None
) -> Tensor:
    """Zeros of `shape`, with `updates` added at the coordinates in `indices`."""
    return apply("ScatterNd", indices, updates, shape, name=name)


def _scatter_nd(indices: Array, updates: Array, shape: Array) -> Array:
    flat_shape, rows = _as_rows(as_ints(shape), indices)
    summed = update_rows(np.add, np.zeros(flat_shape, updates.dtype), rows, updates)
    return summed.reshape(as_ints(shape))


def _scatter_nd_rule(indices: Spec, updates: Spec, shape: Spec) -> Spec:
    shapes.merge(_picked_dims(known_shape(shape), indices), updates.dims)
    return Spec(updates.dtype, known_shape(shape))


define_op(
    "ScatterNd",
    "indices:#Tindices updates shape:#Tindices",
    kernel=_scatter_nd,
    rule=_scatter_nd_rule,
    gradient=lambda op, grad: [None, gather_nd(grad, op.inputs[0]), None],
    dtypes=NUMBERS,
    strict_shapes=True,
    refuses_values=True,
)


def tensor_scatter_nd_add(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` added at the coordinates in `indices`."""
    with name_scope(name, "TensorScatterAdd", [tensor, indices, updates]) as scope:
        tensor, updates = convert_alike(tensor=tensor, updates=updates)
        indices = convert_to_tensor(indices)
        spread = scatter_nd(indices, updates, shape(tensor, out_type=indices.dtype))
        return add(tensor, spread, scope)


def tensor_scatter_nd_sub(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    tensor, updates = convert_alike(tensor=tensor, updates=updates)
    return tensor_scatter_nd_add(tensor, indices, -updates, name or "TensorScatterSub")


def boolean_mask(
    tensor: TensorLike, mask: TensorLike, name: str | None = "boolean_mask", axis: int | None = None
) -> Tensor:
    """The slices of `tensor` where `mask` is true: NumPy's `tensor[mask]`."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        x, keep, first = convert_to_tensor(tensor), convert_to_tensor(mask), axis or 0
        if not keep.dims:
            raise ValueError("The mask needs a known rank of 1 or more.")
        last, sizes = first + len(keep.dims), shape(x)
        if x.dims is not None and not shapes.compatible(x.dims[first:last], keep.dims):
            raise ValueError(f"The mask {keep!r} does not fit {x!r} from axis {first} on.")
        masked_axes = [reduce_prod(sizes[first:last])]
        flat = reshape(x, concat([sizes[:first], masked_axes, sizes[last:]], 0))
        return gather(flat, where(reshape(keep, [-1]))[:, 0], axis=first)


def sequence_mask(
    lengths: TensorLike,
    maxlen: TensorLike = None,
    dtype: Any = dtypes.bool_,
    name: str | None = None,
) -> Tensor:
    """For each length, a row that is true in its first so many places."""
    with name_scope(name, "SequenceMask", [lengths]):
        ends = convert_to_tensor(lengths)
        places = range_(maximum(reduce_max(ends), 0) if maxlen is None else maxlen)
        return cast(cast(places, ends.dtype) < ends[..., None], dtype)


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """For each index, `depth` values of which that one is on. An index out of range has none."""
    if isinstance(indices, np.ndarray) and indices.dtype.kind == "f" and not (indices % 1).any():
        indices = indices.astype(np.int64)  # labels that were read from a table of floats
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = {"on_value": on_value, "off_value": off_value}
        values = {k: convert_to_tensor(v, dtype, k) for k, v in given.items() if v is not None}
        dtype = dtype or next((value.dtype for value in values.values()), dtypes.float32)
        for key, default in {"on_value": 1, "off_value": 0}.items():
            if key not in values:
                values[key] = convert_to_tensor(np.array(default), dtype, key)
        on, off, axis = values["on_value"], values["off_value"], -1 if axis is None else axis
        return apply("OneHot", indices, depth, on, off, name=scope, axis=axis)


def _one_hot(indices: Array, depth: Array, on: Array, off: Array, axis: int) -> Array:
    flat, classes = indices.reshape(-1).astype(np.intp), int(depth)
    result = np.full((len(flat), classes), off, off.dtype)
    (rows,) = (flat.view(np.uintp) < classes).nonzero()
    result[rows, flat[rows]] = on
    result = result.reshape((*indices.shape, classes))
    return result if axis == -1 else np.moveaxis(result, -1, axis)


def _one_hot_rule(indices: Spec, depth: Spec, on: Spec, off: Spec, axis: int) -> Spec:
    if not indices.dtype.is_integer:
        raise TypeError(f"one_hot takes integer indices, not {indices.dtype.name}. Use tf.cast.")
    classes = known_count(depth, "depth")
    return Spec(
        on.dtype, None if indices.dims is None else with_new_axis(indices.dims, axis, classes)
    )


define_op(
    "OneHot",
    "indices:TI depth:#int32 on_value off_value",
    kernel=_one_hot,
    rule=_one_hot_rule,
    gradient="it encodes labels; TensorFlow does not differentiate it either",
)
