"""Convolution over images of shape [batch, rows, columns, channels].

A convolution is a matrix product once each window is laid out as a row. Copying every window
would take `height * width` times the image's memory. Copying only across, to `width` times, is
enough (Cho and Brand, "MEC", 2017): going down, the windows are then overlapping views.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minigrad.core import shapes
from minigrad.core.apply import apply
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops import windows
from minigrad.ops.activations import require_channels_last
from minigrad.ops.rules import as_ints, either_keyword, known_shape, same_size, with_rank
from minigrad.ops.shaping import shape
from minigrad.ops.windows import Pair

__all__ = ["conv2d", "conv2d_transpose"]

_UNFOLDED_AT_ONCE = 1 << 21

_define_convolution = partial(define_op, dtypes=FLOATS, strict_shapes=True)


def conv2d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Any = None,
    padding: str | None = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = 1,
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """Slide `filter`, of shape [height, width, in, out], over the images. It is not flipped."""
    filter = either_keyword("filters", filters, "filter", filter)
    attrs = _attrs(strides, padding, dilations, data_format)
    return apply("Conv2D", input, filter, name=name, **attrs)


def _attrs(strides: Any, padding: Any, dilations: Any, data_format: str | None) -> dict[str, Any]:
    require_channels_last(data_format)
    return {
        "strides": windows.four_sizes(1 if strides is None else strides, "strides"),
        "padding": windows.checked_padding(padding),
        "dilations": windows.four_sizes(dilations or 1, "dilations"),
    }


def _span(size: Any, dilation: int) -> Any:
    return size and (size - 1) * dilation + 1


def _dilated(filter: Array, dilations: Pair) -> Array:
    """The filter with zeros between its cells."""
    if max(dilations) == 1:
        return filter
    height, width, *channels = filter.shape
    shape = (_span(height, dilations[1]), _span(width, dilations[2]), *channels)
    result = np.zeros(shape, filter.dtype)
    result[:: dilations[1], :: dilations[2]] = filter
    return result


def _unfold(
    images: Array, window: Pair, strides: Pair, margins: list[tuple[int, int]]
) -> Iterator[tuple[slice, Array]]:
    """For each part of the batch, its windows as [output row, image and output column, cells]."""
    height, width = window
    for part in windows.batches(len(images), images[:1].size * width, _UNFOLDED_AT_ONCE):
        x = np.ascontiguousarray(windows.padded(images[part], margins, 0))
        count, rows, columns, channels = x.shape
        down, across = (rows - height) // strides[0] + 1, (columns - width) // strides[1] + 1
        run, cell = width * channels, x.itemsize
        steps = (rows * columns * channels, strides[1] * channels, columns * channels, 1)
        strips = as_strided(x, (count, across, rows, run), [n * cell for n in steps]).copy()
        steps_down = (strides[0] * run * cell, rows * run * cell, cell)
        yield part, as_strided(strips, (down, count * across, height * run), steps_down)


def _correlate(
    images: Array, filter: Array, strides: Pair, margins: list[tuple[int, int]]
) -> Array:
    height, width, _, depth = filter.shape
    down = (images.shape[1] + sum(margins[0]) - height) // strides[0] + 1
    across = (images.shape[2] + sum(margins[1]) - width) // strides[1] + 1
    result = np.empty((len(images), down, across, depth), images.dtype)
    weights = filter.reshape(height * width * filter.shape[2], depth)
    for part, unfolded in _unfold(images, (height, width), strides, margins):
        target = result[part].swapaxes(0, 1)
        target[...] = np.matmul(unfolded, weights).reshape(target.shape)
    return result


def _conv2d(images: Array, filter: Array, strides: Pair, padding: str, dilations: Pair) -> Array:
    filter, steps = _dilated(filter, dilations), strides[1:3]
    margins = windows.margins(images.shape[1:3], filter.shape[:2], steps, padding)
    return _correlate(images, filter, steps, margins)


def _conv2d_rule(images: Spec, filter: Spec, strides: Pair, padding: str, dilations: Pair) -> Spec:
    count, *size, channels = with_rank(images, 4, "the input, [batch, rows, columns, channels],")
    *window, filter_channels, depth = with_rank(filter, 4, "the filter, [height, width, in, out],")
    same_size(channels, filter_channels, "the input's channels and the filter's")
    down, across = (
        windows.positions(size[i], _span(window[i], dilations[1 + i]), strides[1 + i], padding)
        for i in (0, 1)
    )
    return Spec(images.dtype, (count, down, across, depth))


# The three ops are each linear in two inputs, and their gradients are made of one another.
def _forward(op: Operation, images: Tensor, filter: Tensor) -> Tensor:
    return apply("Conv2D", images, filter, **op.attrs)


def _for_images(op: Operation, images: Tensor, filter: Tensor, grad: Tensor) -> Tensor:
    return apply("Conv2DBackpropInput", shape(images), filter, grad, **op.attrs)


def _for_filter(op: Operation, images: Tensor, filter: Tensor, grad: Tensor) -> Tensor:
    return apply("Conv2DBackpropFilter", images, shape(filter), grad, **op.attrs)


_define_convolution(
    "Conv2D",
    "input filter",
    kernel=_conv2d,
    rule=_conv2d_rule,
    gradient=lambda op, grad: [
        lambda: _for_images(op, op.inputs[0], op.inputs[1], grad),
        lambda: _for_filter(op, op.inputs[0], op.inputs[1], grad),
    ],
)


def conv2d_transpose(
    value: TensorLike = None,
    filter: TensorLike = None,
    output_shape: TensorLike = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
    filters: TensorLike = None,
    dilations: Any = None,
) -> Tensor:
    """`conv2d` run backward, as in its gradient. `filter` has shape [height, width, out, in]."""
    value = either_keyword("input", input, "value", value)
    filter = either_keyword("filters", filters, "filter", filter)
    attrs = _attrs(strides, padding, dilations, data_format)
    name = name or "conv2d_transpose"
    return apply("Conv2DBackpropInput", output_shape, filter, value, name=name, **attrs)


def _backprop_input(
    sizes: Array, filter: Array, grad: Array, strides: Pair, padding: str, dilations: Pair
) -> Array:
    count, rows, columns, channels = as_ints(sizes)
    filter, steps = _dilated(filter, dilations), strides[1:3]
    window = filter.shape[:2]
    margins = windows.margins((rows, columns), window, steps, padding)
    if steps == (1, 1):  # itself a convolution, with the filter turned round
        wider = [
            (n - 1 - before, n - 1 - after)
            for n, (before, after) in zip(window, margins, strict=True)
        ]
        return _correlate(grad, filter[::-1, ::-1].swapaxes(2, 3), steps, wider)
    result = windows.padded(np.zeros((count, rows, columns, channels), grad.dtype), margins, 0)
    flat = grad.reshape(math.prod(grad.shape[:3]), grad.shape[3])
    for cell, seen in zip(np.ndindex(window), windows.taps(result, window, steps), strict=True):
        seen += flat.dot(filter[cell].T).reshape(seen.shape)
    return np.ascontiguousarray(windows.unpadded(result, margins))


def _check_fit(images: Spec, filter: Spec, grad: Spec, attrs: dict[str, Any]) -> None:
    shapes.merge(_conv2d_rule(images, filter, **attrs).dims, grad.dims)


def _backprop_input_rule(sizes: Spec, filter: Spec, grad: Spec, **attrs: Any) -> Spec:
    images = Spec(grad.dtype, known_shape(sizes))
    _check_fit(images, filter, grad, attrs)
    return Spec(grad.dtype, with_rank(images, 4))


_define_convolution(
    "Conv2DBackpropInput",
    "input_sizes:#int32 filter out_backprop",
    kernel=_backprop_input,
    rule=_backprop_input_rule,
    gradient=lambda op, grad: [
        None,
        lambda: _for_filter(op, grad, op.inputs[1], op.inputs[2]),
        lambda: _forward(op, grad, op.inputs[1]),
    ],
    linear_in=(1, 2),
)


def _backprop_filter(
    images: Array, sizes: Array, grad: Array, strides: Pair, padding: str, dilations: Pair
) -> Array:
    height, width, channels, depth = as_ints(sizes)
    window, steps = (_span(height, dilations[1]), _span(width, dilations[2])), strides[1:3]
    margins = windows.margins(images.shape[1:3], window, steps, padding)
    total = np.zeros((*window, channels, depth), grad.dtype)
    for part, unfolded in _unfold(images, window, steps, margins):
        by_row = grad[part].swapaxes(0, 1).reshape(*unfolded.shape[:2], depth)
        for cells, row_grad in zip(unfolded, by_row, strict=True):
            total += np.matmul(cells.T, row_grad).reshape(total.shape)
    return np.ascontiguousarray(total[:: dilations[1], :: dilations[2]])


def _backprop_filter_rule(images: Spec, sizes: Spec, grad: Spec, **attrs: Any) -> Spec:
    filter = Spec(grad.dtype, known_shape(sizes))
    _check_fit(images, filter, grad, attrs)
    return filter


_define_convolution(
    "Conv2DBackpropFilter",
    "input filter_sizes:#int32 out_backprop",
    kernel=_backprop_filter,
    rule=_backprop_filter_rule,
    gradient=lambda op, grad: [
        lambda: _for_images(op, op.inputs[0], grad, op.inputs[2]),
        None,
        lambda: _forward(op, op.inputs[0], grad),
    ],
    linear_in=(0, 2),
)
