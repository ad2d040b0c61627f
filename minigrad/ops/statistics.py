"""Running totals, counts, and summaries composed from the plain reductions."""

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
from minigrad.ops.arithmetic import maximum, minimum, square
from minigrad.ops.comparisons import is_finite, not_equal, where_v2
from minigrad.ops.constants import ones_like, zero_of
from minigrad.ops.elementary import abs_, exp, log, sqrt
from minigrad.ops.gathering import scatter_nd
from minigrad.ops.joining import stack
from minigrad.ops.reductions import reduce_max, reduce_mean, reduce_sum
from minigrad.ops.rules import either_keyword, like_first
from minigrad.ops.shaping import cast, reshape, shape, stop_gradient
from minigrad.ops.slicing import index

__all__ = [
    "bincount",
    "confusion_matrix",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "norm",
    "reduce_logsumexp",
    "reduce_std",
    "reduce_variance",
]

_WIDE_ROW = 128


def _running(ufunc: np.ufunc, x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    result = np.empty(x.shape, x.dtype)
    step = -1 if reverse else 1
    source, target = (np.moveaxis(array, int(axis), 0)[::step] for array in (x, result))
    if exclusive:
        target[:1] = ufunc.identity
        source, target = source[:-1], target[1:]
    is_last_axis = int(axis) in (-1, x.ndim - 1)
    if source[:1].size >= _WIDE_ROW and not is_last_axis:
        target[0] = source[0]  # NumPy would go down each column in turn, against the cache
        for row in range(1, len(source)):
            ufunc(target[row - 1], source[row], out=target[row])
    else:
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
        ones = cast(not_equal(x, zero_of(x.dtype)), dtypes.int64)
        return cast(reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims), dtype)


def bincount(
    arr: TensorLike,
    weights: TensorLike = None,
    minlength: TensorLike = None,
    maxlength: TensorLike = None,
    dtype: Any = dtypes.int32,
) -> Tensor:
    """How often each of 0, 1, 2, ... is in `arr`; or for each, the sum of its `weights`."""
    with name_scope("bincount", values=[arr, weights]):
        bins = cast(arr, dtypes.int32)
        bins = bins if maxlength is None else minimum(bins, maxlength)  # one bin for the rest
        length = maximum(reduce_max(bins) + 1, 0 if minlength is None else minlength)
        weights = ones_like(bins, dtype) if weights is None else weights
        counts = scatter_nd(bins[..., None], weights, [length])
        return counts if maxlength is None else index(counts, slice(maxlength))


def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: TensorLike = None,
) -> Tensor:
    """At `[i, j]`, how many examples have the label `i` and the prediction `j`."""
    with name_scope(name, "confusion_matrix", [labels, predictions, weights]) as scope:
        rows, columns = (reshape(cast(x, dtypes.int32), [-1]) for x in (labels, predictions))
        cells = stack([rows, columns], axis=1)
        side = reduce_max(cells) + 1 if num_classes is None else cast(num_classes, dtypes.int32)
        counts = ones_like(rows, dtype) if weights is None else reshape(cast(weights, dtype), [-1])
        return scatter_nd(cells, counts, [side, side], scope)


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
    """The `ord`-norm of the vectors along `axis`, or of the matrices over a pair of axes."""
    keep = either_keyword("keepdims", keepdims, "keep_dims", keep_dims)
    over_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    is_euclidean = ord in ("euclidean", "fro" if over_matrices else 2)
    if not is_euclidean and (isinstance(ord, str) or ord <= 0):
        raise ValueError(f"ord must be 'euclidean' or a positive number, not {ord!r}.")
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if is_euclidean:
            return sqrt(reduce_sum(x * x, axis, keep))
        if over_matrices and ord not in (1, math.inf):
            raise NotImplementedError("Of matrix norms, minigrad has 'fro', 1 and inf. Use tf.svd.")
        if over_matrices:  # the largest sum of a column, or of a row
            sums = reduce_sum(abs_(x), axis[0 if ord == 1 else 1], keepdims=True)
            return reduce_max(sums, axis, keep)
        if ord == math.inf:
            return reduce_max(abs_(x), axis, keep)
        root: Tensor = reduce_sum(abs_(x) ** ord, axis, keep) ** (1 / ord)
        return root
