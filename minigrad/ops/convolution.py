"""Convolution over images of shape [batch, rows, columns, channels].

A convolution is a matrix product once each window is laid out as a row. That takes
`height * width` times the images' memory, so it is done a few images at a time. `strips.py` has a
quicker way for the usual case.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops import strips, windows
from minigrad.ops.gathering import gather
from minigrad.ops.repeating import pad
from minigrad.ops.rules import as_ints, either_keyword, known_shape, same_size, with_rank
from minigrad.ops.shaping import shape
from minigrad.ops.windows import FEW_CHANNELS, Sizes, Window, as_matrix, batches

__all__ = ["conv2d", "conv2d_transpose"]

_UNFOLDED_AT_ONCE = 1 << 20

_define_convolution = partial(define_op, dtypes=FLOATS, strict_shapes=True)


def conv2d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = 1,
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """Slide `filter`, of shape [height, width, in, out], over the images. It is not flipped.

    `padding` is "SAME", "VALID", or a pair of widths for each axis.
    """
    filter = either_keyword("filters", filters, "filter", filter)
    if isinstance(padding, list | tuple):
        input, padding = pad(input, padding), "VALID"
    attrs = _attrs(strides, padding, dilations, data_format)
    return windows.on_channels_last(
        lambda images: apply("Conv2D", images, filter, name=name, **attrs), input, data_format
    )


def _attrs(strides: Any, padding: Any, dilations: Any, data_format: str | None) -> dict[str, Any]:
    strides, dilations = (1 if sizes is None else sizes for sizes in (strides, dilations))
    return {
        "strides": windows.four_sizes(strides, "strides", data_format),
        "padding": windows.checked_padding(padding),
        "dilations": windows.four_sizes(dilations, "dilations", data_format),
    }


def _unfold(images: Array, window: Window) -> Iterator[tuple[tuple[slice, slice], Array]]:
    """For some images, or some rows of a large one: which they are, and their windows as rows."""
    (down, across), channels = window.stops, images.shape[3]
    length = math.prod(window.cells) * channels
    for part in batches(len(images), down * across * length, _UNFOLDED_AT_ONCE):
        views = window.views(window.padded(images[part], 0))
        for rows in batches(down, across * length, _UNFOLDED_AT_ONCE):
            seen = views[:, :, :, rows]
            count = math.prod(seen.shape[2:5])
            if channels <= FEW_CHANNELS:  # the same matrix, laid out by columns
                yield (part, rows), seen.transpose(0, 1, 5, 2, 3, 4).reshape(length, count).T
            else:
                yield (part, rows), seen.transpose(2, 3, 4, 0, 1, 5).reshape(count, length)


def _conv2d(images: Array, filter: Array, **sliding: Any) -> Array:
    window = Window(images.shape, filter.shape[:2], **sliding)
    if strips.suits(images.shape, window):
        return strips.correlate(images, filter, window)
    result = np.empty((len(images), *window.stops, filter.shape[3]), images.dtype)
    weights = as_matrix(filter)
    for part, unfolded in _unfold(images, window):
        np.matmul(unfolded, weights, out=as_matrix(result[part]))
    return result


def _conv2d_rule(
    images: Spec, filter: Spec, strides: Sizes, padding: str, dilations: Sizes
) -> Spec:
    count, *size, channels = with_rank(images, 4, "the input, [batch, rows, columns, channels],")
    *cells, filter_channels, depth = with_rank(filter, 4, "the filter, [height, width, in, out],")
    same_size(channels, filter_channels, "the input's channels and the filter's")
    if 0 in cells:
        raise ValueError("the filter needs at least one row and one column")
    down, across = (
        windows.stops(size[i], windows.span(cells[i], dilations[1 + i]), strides[1 + i], padding)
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
    if windows.has_channels_first(data_format):
        output_shape = gather(output_shape, windows.TO_CHANNELS_LAST)
    backward = partial(apply, "Conv2DBackpropInput", name=name or "conv2d_transpose", **attrs)
    return windows.on_channels_last(partial(backward, output_shape, filter), value, data_format)


def _backprop_input(sizes: Array, filter: Array, grad: Array, **sliding: Any) -> Array:
    """Each stop of the window hands its gradient back, through the filter, to what it saw."""
    shape = as_ints(sizes)
    window = Window(shape, filter.shape[:2], **sliding)
    if strips.suits(shape, window):
        return strips.backprop_input(shape, filter, grad, window)
    result, weights = np.empty(shape, grad.dtype), as_matrix(filter)
    for part in batches(shape[0], math.prod(window.stops) * len(weights), _UNFOLDED_AT_ONCE):
        stops, rows = grad[part].shape[:3], as_matrix(grad[part])
        padded_shape = window.padded_shape(result[part].shape)
        if shape[3] <= FEW_CHANNELS:
            unfolded = weights.dot(rows.T).T
            zeros = np.moveaxis(np.zeros(padded_shape[3:] + padded_shape[:3], grad.dtype), 0, 3)
        else:
            unfolded, zeros = rows.dot(weights.T), np.zeros(padded_shape, grad.dtype)
        shares = unfolded.reshape(stops + filter.shape[:3]).transpose(3, 4, 0, 1, 2, 5)
        result[part] = window.add_back(shares, zeros)
    return result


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


def _backprop_filter(images: Array, sizes: Array, grad: Array, **sliding: Any) -> Array:
    window = Window(images.shape, as_ints(sizes)[:2], **sliding)
    if strips.suits(images.shape, window):
        return strips.backprop_filter(images, grad, window)
    total = np.zeros(as_ints(sizes), grad.dtype)
    for part, unfolded in _unfold(images, window):
        total += np.matmul(unfolded.T, as_matrix(grad[part])).reshape(total.shape)
    return total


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
