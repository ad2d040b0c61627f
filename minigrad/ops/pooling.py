"""The maximum or the mean of each window of an image. Padding never counts toward either."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops import windows
from minigrad.ops.activations import require_channels_last
from minigrad.ops.rules import as_ints, either_keyword, known_shape, like_first, with_rank
from minigrad.ops.shaping import shape
from minigrad.ops.windows import Pair

__all__ = ["avg_pool", "max_pool"]

_POOLED_AT_ONCE = 1 << 17

_define_pooling = partial(define_op, dtypes=FLOATS)


def _pool(
    op_type: str, x: Any, ksize: Any, strides: Any, padding: str, layout: Any, name: Any
) -> Tensor:
    require_channels_last(layout)
    ksize, strides = windows.four_sizes(ksize, "ksize"), windows.four_sizes(strides, "strides")
    padding = windows.checked_padding(padding)
    return apply(op_type, x, name=name, ksize=ksize, strides=strides, padding=padding)


def _pooled_dims(dims: Any, ksize: Pair, strides: Pair, padding: str) -> Any:
    down, across = (windows.positions(dims[i], ksize[i], strides[i], padding) for i in (1, 2))
    return dims[0], down, across, dims[3]


def _pool_rule(x: Spec, **geometry: Any) -> Spec:
    dims = with_rank(x, 4, "the input, [batch, rows, columns, channels],")
    return Spec(x.dtype, _pooled_dims(dims, **geometry))


def _taps(x: Array, fill: float, ksize: Pair, strides: Pair, padding: str) -> Iterator[Array]:
    margins = windows.margins(x.shape[1:3], ksize[1:3], strides[1:3], padding)
    return windows.taps(windows.padded(x, margins, fill), ksize[1:3], strides[1:3])


def _parts(x: Array) -> list[slice]:
    return windows.batches(len(x), x[:1].size, _POOLED_AT_ONCE)


def _combine(ufunc: np.ufunc, x: Array, fill: float, geometry: dict[str, Any]) -> Array:
    result = np.empty(_pooled_dims(x.shape, **geometry), x.dtype)
    for part in _parts(x):
        first, *others = _taps(x[part], fill, **geometry)
        result[part] = first
        for seen in others:
            ufunc(result[part], seen, out=result[part])
    return result


def _share_out(
    target: Array, shares: Iterator[Array], ksize: Pair, strides: Pair, padding: str
) -> None:
    """The opposite of `_taps`: add one array for each cell of the window onto zeroed images."""
    margins = windows.margins(target.shape[1:3], ksize[1:3], strides[1:3], padding)
    wider = windows.padded(target, margins, 0)
    overlaps = ksize[1] > strides[1] or ksize[2] > strides[2]
    for seen, share in zip(windows.taps(wider, ksize[1:3], strides[1:3]), shares, strict=False):
        seen[...] = seen + share if overlaps else share
    if wider is not target:
        target[...] = windows.unpadded(wider, margins)


def max_pool(
    value: TensorLike = None,
    ksize: Any = None,
    strides: Any = None,
    padding: str = "",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The maximum of each window. In a tie, the gradient goes to the first cell."""
    value = either_keyword("input", input, "value", value)
    return _pool("MaxPool", value, ksize, strides, padding, data_format, name)


_define_pooling(
    "MaxPool",
    "input",
    kernel=lambda x, **geometry: _combine(np.maximum, x, -np.inf, geometry),
    rule=_pool_rule,
    gradient=lambda op, grad: [apply("MaxPoolGrad", *op.inputs, *op.outputs, grad, **op.attrs)],
)


def _winners(x: Array, pooled: Array, geometry: dict[str, Any]) -> Iterator[Array]:
    """For each cell of the window, where it is the first to hold the maximum."""
    undecided = np.ones(pooled.shape, bool)
    for seen in _taps(x, np.nan, **geometry):
        wins = (seen == pooled) & undecided
        undecided ^= wins
        yield wins


def _max_pool_grad(x: Array, pooled: Array, grad: Array, **geometry: Any) -> Array:
    result = np.zeros(x.shape, x.dtype)
    for part in _parts(x):
        shares = (grad[part] * wins for wins in _winners(x[part], pooled[part], geometry))
        _share_out(result[part], shares, **geometry)
    return result


def _max_pool_grad_grad(x: Array, pooled: Array, grad: Array, **geometry: Any) -> Array:
    result = np.zeros(pooled.shape, x.dtype)
    for wins, seen in zip(_winners(x, pooled, geometry), _taps(grad, 0, **geometry), strict=True):
        result += seen * wins
    return result


def _through_winners(op_type: str) -> Any:
    def gradient(op: Operation, grad: Tensor) -> list[Any]:
        return [None, None, lambda: apply(op_type, *op.inputs[:2], grad, **op.attrs)]

    return gradient


_define_pooling(
    "MaxPoolGrad",
    "orig_input orig_output grad",
    kernel=_max_pool_grad,
    rule=like_first,
    gradient=_through_winners("MaxPoolGradGrad"),
    linear_in=(2,),
)

_define_pooling(
    "MaxPoolGradGrad",
    "orig_input orig_output grad",
    kernel=_max_pool_grad_grad,
    rule=lambda x, pooled, grad, **geometry: like_first(pooled),
    gradient=_through_winners("MaxPoolGrad"),
)


def avg_pool(
    value: TensorLike = None,
    ksize: Any = None,
    strides: Any = None,
    padding: str = "",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The mean of each window."""
    value = either_keyword("input", input, "value", value)
    return _pool("AvgPool", value, ksize, strides, padding, data_format, name)


def _cells_per_window(shape: Pair, dtype: Any, geometry: dict[str, Any]) -> Array:
    return _combine(np.add, np.ones((1, shape[1], shape[2], 1), dtype), 0, geometry)


def _avg_pool(x: Array, **geometry: Any) -> Array:
    total = _combine(np.add, x, 0, geometry)
    total /= _cells_per_window(x.shape, x.dtype, geometry)
    return total


_define_pooling(
    "AvgPool",
    "value",
    kernel=_avg_pool,
    rule=_pool_rule,
    gradient=lambda op, grad: [apply("AvgPoolGrad", shape(op.inputs[0]), grad, **op.attrs)],
)


def _avg_pool_grad(sizes: Array, grad: Array, **geometry: Any) -> Array:
    result = np.zeros(as_ints(sizes), grad.dtype)
    share = grad / _cells_per_window(result.shape, grad.dtype, geometry)
    _share_out(result, itertools.repeat(share), **geometry)
    return result


_define_pooling(
    "AvgPoolGrad",
    "orig_input_shape:#int32 grad",
    kernel=_avg_pool_grad,
    rule=lambda sizes, grad, **geometry: Spec(grad.dtype, known_shape(sizes)),
    gradient=lambda op, grad: [None, apply("AvgPool", grad, **op.attrs)],
    linear_in=(1,),
)
