"""Finding the largest, the smallest and the distinct elements."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply, apply_op, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import REALS, Array, DType, as_dtype
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.constants import ones_like, range_
from minigrad.ops.gathering import unsorted_segment_sum
from minigrad.ops.reductions import reduce_prod
from minigrad.ops.rules import (
    either_keyword,
    known_count,
    known_int,
    with_least_rank,
    with_rank,
    with_size,
)
from minigrad.ops.shaping import identity, on_last_axis, reshape, shape, size

__all__ = ["argmax", "argmin", "argsort", "sort", "unique", "unique_with_counts"]

_TABLE_SIZE = 1 << 17


def argmax(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    """Where along `axis`, the first by default, the largest element is."""
    return _arg(
        "ArgMax", input, either_keyword("axis", axis, "dimension", dimension), output_type, name
    )


def argmin(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    """Where along `axis`, the first by default, the smallest element is."""
    return _arg(
        "ArgMin", input, either_keyword("axis", axis, "dimension", dimension), output_type, name
    )


def _arg(op_type: str, x: TensorLike, axis: TensorLike, dtype: Any, name: str | None) -> Tensor:
    return apply(op_type, x, 0 if axis is None else axis, name=name, output_type=as_dtype(dtype))


def _arg_rule(x: Spec, dimension: Spec, output_type: DType) -> Spec:
    if output_type not in dtypes.INDICES:
        raise TypeError(f"output_type is tf.int32 or tf.int64, not {output_type!r}.")
    dims, axis = with_least_rank(x, 1), known_int(dimension)
    if dims is None or axis is None:
        return Spec(output_type, dims and (None,) * (len(dims) - 1))
    return Spec(output_type, with_size(dims, axis))


for arg_type, arg_kernel in {
    "ArgMax": lambda x, axis, output_type: x.argmax(axis.item()).astype(output_type),
    "ArgMin": lambda x, axis, output_type: x.argmin(axis.item()).astype(output_type),
}.items():
    define_op(
        arg_type,
        "input dimension:#Tidx",
        kernel=arg_kernel,
        rule=_arg_rule,
        gradient="its result is an index",
        dtypes=REALS,
    )


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(
    input: TensorLike, k: TensorLike = 1, sorted: bool = True, name: str | None = None
) -> TopKV2:
    """The `k` largest elements along the last axis, largest first, and where they are."""
    return TopKV2(*apply_op("TopKV2", input, k, name=name).outputs)


def _top_k(x: Array, k: Array) -> tuple[Array, Array]:
    count, length = int(k), x.shape[-1]
    if not 0 <= count <= length:
        raise ValueError(f"k must be between 0 and the last size, {length}, not {count}")
    keys = -x if x.dtype.kind == "f" else ~x
    order = None
    if 0 < count < length // 8:  # sort only the few that can win, unless there is a tie at the edge
        best = np.sort(np.argpartition(keys, count - 1)[..., :count])
        best_keys = np.take_along_axis(keys, best, -1)
        if ((keys <= best_keys.max(-1, keepdims=True)).sum(-1) == count).all():
            order = np.take_along_axis(best, np.argsort(best_keys, kind="stable"), -1)
    if order is None:
        order = np.argsort(keys, kind="stable")[..., :count]
    return np.take_along_axis(x, order, -1), order.astype(np.int32)


def _top_k_rule(x: Spec, k: Spec) -> list[Spec]:
    dims, count = with_least_rank(x, 1), known_count(k, "k")
    if dims and dims[-1] is not None and count is not None and count > dims[-1]:
        raise ValueError(f"k is {count}, but the last size is only {dims[-1]}")
    dims = dims and (*dims[:-1], count)
    return [Spec(x.dtype, dims), Spec(dtypes.int32, dims)]


def _top_k_gradient(op: Operation, grad: Tensor, _: None) -> list[Tensor | None]:
    sizes = shape(op.inputs[0])
    rows, k = reduce_prod(sizes[:-1]), op.inputs[1]
    cells = reshape(op.outputs[1], [rows, k]) + range_(rows)[:, None] * sizes[-1]
    flat = unsorted_segment_sum(reshape(grad, [rows, k]), cells, size(op.inputs[0]))
    return [reshape(flat, sizes), None]


define_op(
    "TopKV2",
    "input k:#int32",
    kernel=_top_k,
    rule=_top_k_rule,
    gradient=_top_k_gradient,
    dtypes=REALS,
)


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    return _in_order(values, axis, direction, name or "sort", indices=False)


def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that would sort `values`. Equal elements always keep their order."""
    return _in_order(values, axis, direction, name or "argsort", indices=True)


def _in_order(values: TensorLike, axis: int, direction: str, name: str, indices: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction is ASCENDING or DESCENDING, not {direction!r}.")

    def flipped(x: Tensor) -> Any:
        """The opposite order. `-1 - x` does that for integers, unsigned ones too."""
        if direction == "DESCENDING":
            return x
        return -x if x.dtype.is_floating else np.array(-1).astype(x.dtype.numpy) - x

    def along_last(x: Tensor) -> Tensor:
        found = top_k(flipped(x), shape(x)[-1])
        return found.indices if indices else identity(flipped(found.values))

    with name_scope(name, values=[values]) as scope:
        x = convert_to_tensor(values)
        return along_last(x) if axis == -1 else on_last_axis(along_last, x, axis, scope)


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


def unique(x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """The distinct elements of a vector in the order met, and each element's place among them."""
    return Unique(*apply_op("Unique", x, name=name, out_idx=as_dtype(out_idx)).outputs)


def _unique(x: Array, out_idx: Any) -> tuple[Array, Array]:
    """Note in a table where each value is first met. Small integers can index it as they are."""
    keys = x
    if not (x.dtype.kind in "iu" and x.size and x.min() >= 0 and x.max() < _TABLE_SIZE + x.size):
        keys = np.unique(x, return_inverse=True, equal_nan=False)[1]
    places, table = np.arange(len(x)), np.empty(int(keys.max(initial=0)) + 1, np.intp)
    table[keys] = len(x)
    np.minimum.at(table, keys, places)
    first_met = table[keys]
    is_new = first_met == places
    return x[is_new], (is_new.cumsum(dtype=out_idx) - 1)[first_met]


define_op(
    "Unique",
    "x",
    kernel=_unique,
    rule=lambda x, out_idx: [Spec(x.dtype, (None,)), Spec(out_idx, with_rank(x, 1))],
    gradient="which elements are equal changes in jumps",
)


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]  # TensorFlow's name, which hides a tuple's method


def unique_with_counts(
    x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """`unique`, and how often each distinct element is met."""
    with name_scope(name, "UniqueWithCounts", [x]) as scope:
        y, idx = unique(x, out_idx, scope)
        return UniqueWithCounts(y, idx, unsorted_segment_sum(ones_like(idx), idx, size(y)))
