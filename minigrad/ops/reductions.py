"""Ops that sum up, or otherwise collapse, some axes of a tensor."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.context import get_default_graph, graph_for
from minigrad.core.dtypes import NUMBERS, REALS, Array
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import divide_toward_zero
from minigrad.ops.comparisons import equal, where_v2
from minigrad.ops.constants import constant, ones_like, range_
from minigrad.ops.rules import TRUE_OR_FALSE, as_ints, either_keyword, known_shape, positive_axis
from minigrad.ops.shaping import cast, rank, reshape, shape
from minigrad.ops.summing import (
    for_short_rows,
    highest,
    lowest,
    reduce_with,
    reduced_shape,
    sum_over,
)

__all__ = [
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
]

_WORTH_HALVING = 128


class Reduction(Protocol):
    def __call__(
        self,
        input_tensor: TensorLike,
        axis: TensorLike = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: TensorLike = None,
        keep_dims: bool | None = None,
    ) -> Tensor: ...


def _reduction(
    op_type: str,
    function_name: str,
    reduce: Callable[[Array, tuple[int, ...], bool], Any],
    signature: str = "input reduction_indices:#Tidx",
    **record: Any,
) -> Reduction:
    """Define a reduction from its NumPy form, `reduce(x, axes, keep_dims)`; return its function."""

    def function(
        input_tensor: TensorLike,
        axis: TensorLike = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: TensorLike = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        """Reduce over `axis`, or over all axes. With `keepdims` they stay, with size 1."""
        axis = either_keyword("axis", axis, "reduction_indices", reduction_indices)
        keep = bool(either_keyword("keepdims", keepdims, "keep_dims", keep_dims))
        axes = _all_axes(input_tensor) if axis is None else axis
        result = apply(op_type, input_tensor, axes, name=name, keep_dims=keep)
        if axis is None and not keep:
            result.set_shape(())
        return result

    def kernel(x: Array, axes: Array, keep_dims: bool) -> Any:
        return reduce(x, _sorted_axes(axes, x.ndim), keep_dims)

    kernel.__wrapped__ = reduce  # type: ignore[attr-defined]  # so that `inspect` shows the work
    function.__name__ = function.__qualname__ = function_name
    define_op(op_type, signature, kernel=kernel, rule=_reduction_rule, view=True, **record)
    return registered(function)


def _all_axes(x: TensorLike) -> TensorLike:
    """As in TensorFlow, one constant for a tensor of known rank; for a variable, a range."""
    if not isinstance(x, Tensor) or x.dims is None:
        return range_(0, rank(x))
    axes = list(range(len(x.dims)))
    if get_default_graph().is_eager:  # where no graph has to match, and an op takes time
        return axes
    with graph_for([x]).as_default():
        return constant(axes, np.int32)


def _sorted_axes(axes: Array, rank: int) -> tuple[int, ...]:
    return tuple(sorted({positive_axis(axis, rank) for axis in as_ints(axes)}))


def _reduction_rule(x: Spec, axes: Spec, keep_dims: bool) -> Spec:
    if x.dims is not None and axes.constant is not None:
        dims = reduced_shape(x.dims, _sorted_axes(axes.constant, len(x.dims)), keep_dims)
        return Spec(x.dtype, dims)
    return Spec(x.dtype, (None,) * len(x.dims) if keep_dims and x.dims is not None else None)


def _spread(op: Operation, reduced: Tensor, average: bool = False) -> Tensor:
    """Copy each element of a reduction's result back to all the places that it came from."""
    x, axes = op.inputs
    return apply("SpreadOver", reduced, shape(x), axes, average=average)


def _spread_over(reduced: Array, shape: Array, axes: Array, average: bool) -> Any:
    full = as_ints(shape)
    spread_axes = _sorted_axes(axes, len(full))
    if average:
        reduced = reduced / max(1, math.prod([full[axis] for axis in spread_axes]))
    kept = reduced.reshape(reduced_shape(full, spread_axes, keep_dims=True))
    return kept if kept.shape == full else np.broadcast_to(kept, full)


def _spread_over_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    reduced, full, axes = op.inputs
    if op.attrs["average"]:
        grad *= apply("SpreadOver", ones_like(reduced), full, axes, average=True)
    return [reshape(reduce_sum(grad, axes), shape(reduced)), None, None]


define_op(
    "SpreadOver",
    "input shape:#Tshape axes:#Tidx",
    kernel=_spread_over,
    rule=lambda reduced, shape, axes, average: Spec(reduced.dtype, known_shape(shape)),
    gradient=_spread_over_gradient,
    view=True,
)

reduce_sum: Reduction = _reduction(
    "Sum",
    "reduce_sum",
    sum_over,
    gradient=lambda op, grad: [_spread(op, grad), None],
    dtypes=NUMBERS,
)


def _mean(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    count = math.prod([x.shape[axis] for axis in axes])
    if x.dtype.kind in "iu":
        total = sum_over(x.astype(np.int64), axes, keep_dims)
        return divide_toward_zero(total, max(1, count)).astype(x.dtype)
    if x.dtype == np.float16:  # in which the sum, or the count, would soon overflow
        return _mean(x.astype(np.float32), axes, keep_dims).astype(x.dtype)
    return sum_over(x, axes, keep_dims) / count


reduce_mean: Reduction = _reduction(
    "Mean",
    "reduce_mean",
    _mean,
    gradient=lambda op, grad: [_spread(op, grad, average=True), None],
    dtypes=NUMBERS,
)


def _prod(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    # Along the last axis NumPy multiplies one element at a time; two halves go at full speed.
    while x.ndim - 1 in axes and x.shape[-1] > _WORTH_HALVING and x.shape[-1] % 2 == 0:
        half = x.shape[-1] // 2
        x = x[..., :half] * x[..., half:]
    return reduce_with(np.multiply, x, axes, keep_dims)


def _prod_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    """Each factor's gradient is the product of the others, which zeros keep from being y / x."""
    x, axes = op.inputs
    is_zero = equal(x, 0)
    nonzero, zero_part = where_v2(is_zero, 1, x), where_v2(is_zero, x, 0)
    other_nonzeros = _spread(op, reduce_prod(nonzero, axes)) / nonzero

    def of_the_others(terms: Tensor) -> Any:
        return _spread(op, reduce_sum(terms, axes)) - terms

    # A lone other zero enters as itself rather than as 0, which keeps the second derivative right.
    zero_count = of_the_others(cast(is_zero, x.dtype))
    other_zeros = where_v2(zero_count > 1, 0, of_the_others(zero_part))
    return [_spread(op, grad) * other_nonzeros * where_v2(zero_count > 0, other_zeros, 1), None]


reduce_prod: Reduction = _reduction(
    "Prod",
    "reduce_prod",
    _prod,
    gradient=_prod_gradient,
    dtypes=NUMBERS,
)


def _extreme_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    """The elements that tie for the maximum, or the minimum, share its gradient."""
    x, axes = op.inputs
    winners = cast(equal(x, _spread(op, op.outputs[0])), x.dtype)
    return [winners * _spread(op, grad) / _spread(op, reduce_sum(winners, axes)), None]


def _max(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    x = for_short_rows(x) if axes == (x.ndim - 1,) else x
    return reduce_with(np.maximum, x, axes, keep_dims, initial=lowest(x.dtype))


def _min(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    x = for_short_rows(x) if axes == (x.ndim - 1,) else x
    return reduce_with(np.minimum, x, axes, keep_dims, initial=highest(x.dtype))


reduce_max = _reduction("Max", "reduce_max", _max, gradient=_extreme_gradient, dtypes=REALS)
reduce_min = _reduction("Min", "reduce_min", _min, gradient=_extreme_gradient, dtypes=REALS)

reduce_all = _reduction(
    "All",
    "reduce_all",
    lambda x, axes, keep: reduce_with(np.logical_and, x, axes, keep),
    signature="input:bool reduction_indices:#Tidx",
    gradient=TRUE_OR_FALSE,
)

reduce_any = _reduction(
    "Any",
    "reduce_any",
    lambda x, axes, keep: reduce_with(np.logical_or, x, axes, keep),
    signature="input:bool reduction_indices:#Tidx",
    gradient=TRUE_OR_FALSE,
)
