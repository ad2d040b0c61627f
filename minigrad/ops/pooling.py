"""The maximum or the mean of each window of an image. Padding never counts toward either."""

from __future__ import annotations

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.dtypes import FLOATS, REALS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops import windows
from minigrad.ops.rules import as_ints, either_keyword, known_shape, like_first, with_rank
from minigrad.ops.shaping import shape
from minigrad.ops.summing import lowest
from minigrad.ops.windows import Sizes, Window

__all__ = ["avg_pool", "max_pool"]

_POOLED_AT_ONCE = 1 << 18

_define_pooling = partial(define_op, dtypes=FLOATS)


def _pool(
    op_type: str, x: Any, ksize: Any, strides: Any, padding: str, data_format: Any, name: Any
) -> Tensor:
    attrs: dict[str, Any] = {
        "ksize": windows.four_sizes(ksize, "ksize", data_format),
        "strides": windows.four_sizes(strides, "strides", data_format),
        "padding": windows.checked_padding(padding),
    }
    return windows.on_channels_last(partial(apply, op_type, name=name, **attrs), x, data_format)


def _pool_rule(x: Spec, ksize: Sizes, strides: Sizes, padding: str) -> Spec:
    dims = with_rank(x, 4, "the input, [batch, rows, columns, channels],")
    down, across = (windows.stops(dims[i], ksize[i], strides[i], padding) for i in (1, 2))
    return Spec(x.dtype, (dims[0], down, across, dims[3]))


def _window(shape: Sizes, ksize: Sizes, strides: Sizes, padding: str) -> Window:
    return Window(shape, ksize[1:3], strides, padding)


def _parts(shape: Sizes) -> list[slice]:
    return windows.batches(shape[0], math.prod(shape[1:]), _POOLED_AT_ONCE)


def _combine(ufunc: np.ufunc, x: Array, fill: float, window: Window) -> Array:
    """Combine each window's rows, which are long runs of memory, and then what is left of them."""
    result = np.empty((len(x), *window.stops, x.shape[3]), x.dtype)
    for part in _parts(x.shape):
        images = window.padded(x[part], fill)
        for axis in (1, 2):
            stride, count = window.strides[axis], window.stops[axis - 1]
            lines = images.swapaxes(0, axis)
            seen = [lines[cell::stride][:count] for cell in range(window.cells[axis - 1])]
            images = reduce(ufunc, seen).swapaxes(0, axis)
        result[part] = images
    return result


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


def _max_pool(x: Array, **sliding: Any) -> Array:
    return _combine(np.maximum, x, lowest(x.dtype), _window(x.shape, **sliding))


_define_pooling(
    "MaxPool",
    "input",
    kernel=_max_pool,
    rule=_pool_rule,
    dtypes=REALS,
    gradient=lambda op, grad: [apply("MaxPoolGrad", *op.inputs, *op.outputs, grad, **op.attrs)],
)


def _winners(x: Array, pooled: Array, window: Window) -> Array:
    """For each cell of the window, the stops at which it is the first to hold the maximum."""
    wins: Array = np.ascontiguousarray(window.views(window.padded(x, np.nan))) == pooled
    undecided = np.ones(pooled.shape, bool)
    for row in wins:
        for cell in row:
            cell &= undecided
            undecided ^= cell
    return wins


def _max_pool_grad(x: Array, pooled: Array, grad: Array, **sliding: Any) -> Array:
    result, window = np.zeros(x.shape, x.dtype), _window(x.shape, **sliding)
    for part in _parts(x.shape):
        shares = _winners(x[part], pooled[part], window) * grad[part]
        # Where there is no padding, this works in place and NumPy skips the assignment.
        result[part] = window.add_back(shares, window.padded(result[part], 0))
    return result


def _max_pool_grad_grad(x: Array, pooled: Array, grad: Array, **sliding: Any) -> Any:
    window = _window(x.shape, **sliding)
    return (_winners(x, pooled, window) * window.views(window.padded(grad, 0))).sum((0, 1))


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
    rule=lambda x, pooled, grad, **sliding: like_first(pooled),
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


def _cells_per_stop(images: Array, window: Window) -> Array:
    return _combine(np.add, np.ones((1, *images.shape[1:3], 1), images.dtype), 0, window)


def _avg_pool(x: Array, **sliding: Any) -> Array:
    window = _window(x.shape, **sliding)
    total = _combine(np.add, x, 0, window)
    total /= _cells_per_stop(x, window)
    return total


_define_pooling(
    "AvgPool",
    "value",
    kernel=_avg_pool,
    rule=_pool_rule,
    gradient=lambda op, grad: [apply("AvgPoolGrad", shape(op.inputs[0]), grad, **op.attrs)],
)


def _avg_pool_grad(sizes: Array, grad: Array, **sliding: Any) -> Array:
    result = np.zeros(as_ints(sizes), grad.dtype)
    window = _window(result.shape, **sliding)
    shares = np.broadcast_to(grad / _cells_per_stop(result, window), window.cells + grad.shape)
    result[...] = window.add_back(shares, window.padded(result, 0))
    return result


_define_pooling(
    "AvgPoolGrad",
    "orig_input_shape:#int32 grad",
    kernel=_avg_pool_grad,
    rule=lambda sizes, grad, **sliding: Spec(grad.dtype, known_shape(sizes)),
    gradient=lambda op, grad: [None, apply("AvgPool", grad, **op.attrs)],
    linear_in=(1,),
)
