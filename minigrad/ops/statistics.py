"""Running totals, and summaries composed from the plain reductions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import square
from minigrad.ops.comparisons import is_finite, not_equal, where_v2
from minigrad.ops.elementary import abs_, exp, log, sqrt
from minigrad.ops.reductions import reduce_max, reduce_mean, reduce_sum
from minigrad.ops.rules import either_keyword, like_first
from minigrad.ops.shaping import cast, reshape, shape, stop_gradient

__all__ = [
    "count_nonzero",
    "cumprod",
    "cumsum",
    "norm",
    "reduce_logsumexp",
    "reduce_std",
    "reduce_variance",
]


def _running(ufunc: np.ufunc, x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    result = np.empty(x.shape, x.dtype)
    step = -1 if reverse else 1
    source, target = (np.moveaxis(array, int(axis), 0)[::step] for array in (x, result))
    if exclusive:
        target[:1] = ufunc.identity
        source, target = source[:-1], target[1:]
    ufunc.accumulate(source, dtype=x.dtype, out=target)
    return result


def cumsum(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Running sums along `axis`. With `exclusive`, each leaves out its own element."""
    return apply("Cumsum", x, axis, name=name, exclusive=exclusive, reverse=reverse)


def _sum_backward(op: Operation, grad: Tensor) -> Tensor:
    return cumsum(grad, op.inputs[1], op.attrs["exclusive"], not op.attrs["reverse"])


define_op(
    "Cumsum",
    "x axis:#Tidx",
    kernel=lambda x, axis, exclusive, reverse: _running(np.add, x, axis, exclusive, reverse),
    rule=like_first,
    gradient=lambda op, grad: [_sum_backward(op, grad), None],
    dtypes=dtypes.NUMBERS,
)


def cumprod(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Running products along `axis`. As in TensorFlow, the gradient at a zero is NaN."""
    return apply("Cumprod", x, axis, name=name, exclusive=exclusive, reverse=reverse)


define_op(
    "Cumprod",
    "x axis:#Tidx",
    kernel=lambda x, axis, exclusive, reverse: _running(np.multiply, x, axis, exclusive, reverse),
    rule=like_first,
    gradient=lambda op, grad: [_sum_backward(op, grad * op.outputs[0]) / op.inputs[0], None],
    dtypes=dtypes.NUMBERS,
)


def count_nonzero(
    input_tensor: TensorLike = None,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
    input: TensorLike = None,
) -> Tensor:
    x = either_keyword("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x)
        zero = b"" if x.dtype.base_dtype is dtypes.string else np.zeros(())
        ones = cast(not_equal(x, zero), dtypes.int64)
        return cast(reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims), dtype)


def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """`log(reduce_sum(exp(x)))`, without the overflow."""
    axis = either_keyword("axis", axis, "reduction_indices", reduction_indices)
    with name_scope(name, "ReduceLogSumExp", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        largest = reduce_max(x, axis, keepdims=True)
        shift = stop_gradient(where_v2(is_finite(largest), largest, 0))
        result = log(reduce_sum(exp(x - shift), axis, keepdims, keep_dims=keep_dims))
        total: Tensor = result + reshape(shift, shape(result))
        return total


def reduce_variance(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The variance of the population: the mean squared distance from the mean."""
    with name_scope(name, "reduce_variance", [input_tensor]):
        deviations = input_tensor - reduce_mean(input_tensor, axis, keepdims=True)
        return reduce_mean(square(deviations), axis, keepdims)


def reduce_std(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "reduce_std", [input_tensor]):
        return sqrt(reduce_variance(input_tensor, axis, keepdims))


def norm(
    tensor: TensorLike,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The `ord`-norm of the vectors along `axis`, or the Frobenius norm over a pair of axes."""
    keep = either_keyword("keepdims", keepdims, "keep_dims", keep_dims)
    over_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    if ord == "euclidean" or (ord == "fro" and over_matrices):
        ord = 2
    elif over_matrices:
        raise NotImplementedError("Of the matrix norms, minigrad has only the Frobenius norm.")
    elif isinstance(ord, str) or ord <= 0:
        raise ValueError(f"ord must be 'euclidean' or a positive number, not {ord!r}.")
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if ord == 2:
            return sqrt(reduce_sum(x * x, axis, keep))
        if ord == math.inf:
            return reduce_max(abs_(x), axis, keep)
        root: Tensor = reduce_sum(abs_(x) ** ord, axis, keep) ** (1 / ord)
        return root
