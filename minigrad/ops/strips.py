"""A quicker convolution for the usual case: many images, many channels and a stride of 1.

Unfolding an image both across and down copies it `height * width` times. Unfolding only across,
into strips, is enough (Cho and Brand, "MEC", 2017): the strips that a window covers going down lie
side by side in memory. Each row of the result is then one product, which skips the padding rows.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigrad.core.dtypes import Array
from minigrad.ops.windows import FEW_CHANNELS, Sizes, Window, as_matrix, batches

# A product has one row for each image and column: enough to keep BLAS busy, and to fit the cache.
_FEWEST_ROWS, _MOST_ROWS = 128, 1024
# With so few channels, a gradient is cheaper to unfold than the images' shares are to add back.
_SHALLOW = 16


def suits(shape: Sizes, window: Window) -> bool:
    is_dense = max(window.strides + window.dilations) == 1 and window.cells[0] > 1
    return is_dense and shape[3] > FEW_CHANNELS and shape[0] * window.stops[1] >= _FEWEST_ROWS


def correlate(images: Array, filter: Array, window: Window) -> Array:
    across, depth = window.one_row(), filter.shape[3]
    result = np.empty((len(images), *window.stops, depth), images.dtype)
    weights = filter.reshape(len(filter), filter.shape[1] * filter.shape[2], depth)
    for part in batches(len(images), window.stops[1], _MOST_ROWS):
        strips = np.ascontiguousarray(_strips(images[part], across))
        for row, met, cells in _overlaps(window.stops[0], images.shape[1], len(filter), window.top):
            product = np.matmul(as_matrix(strips[:, :, met], 2), as_matrix(weights[cells], 2))
            result[part, row] = product.reshape(*strips.shape[:2], depth)
    return result


def backprop_input(shape: Sizes, filter: Array, grad: Array, window: Window) -> Array:
    is_centred = grad.shape[1:3] == shape[1:3] and all(a == b for a, b in window.margins)
    if is_centred and FEW_CHANNELS < grad.shape[3] <= max(_SHALLOW, shape[3]):
        # The gradient is itself a convolution, with the filter turned round.
        return correlate(grad, np.ascontiguousarray(filter[::-1, ::-1].swapaxes(2, 3)), window)
    across, result = window.one_row(), np.empty(shape, grad.dtype)
    weights = np.ascontiguousarray(np.moveaxis(filter[::-1], 3, 1))
    for part in batches(len(grad), window.stops[1], _MOST_ROWS):
        for row, cells, reached in _reaching(grad[part], shape[1], window):
            target = result[part, row : row + 1]
            product = np.matmul(reached, as_matrix(weights[cells], 2))
            shares = product.reshape(1, len(target), 1, window.stops[1], *filter.shape[1:3])
            zeros = np.zeros(across.padded_shape(target.shape), grad.dtype)
            target[...] = across.add_back(shares.transpose(0, 4, 1, 2, 3, 5), zeros)
    return result


def backprop_filter(images: Array, grad: Array, window: Window) -> Array:
    (height, width), across = window.cells, window.one_row()
    total = np.zeros((width, images.shape[3], height, grad.shape[3]), grad.dtype)
    for part in batches(len(grad), window.stops[1], _MOST_ROWS):
        strips = _strips(images[part], across)
        for row, cells, reached in _reaching(grad[part], images.shape[1], window):
            target = total[:, :, cells]
            target += np.matmul(as_matrix(strips[:, :, row], 2).T, reached).reshape(target.shape)
    return total.transpose(2, 0, 1, 3)[::-1].copy()


def _strips(images: Array, across: Window) -> Array:
    """A view of [image, stop across, row, cell across, channel]."""
    strips: Array = across.views(across.padded(images, 0))[0].transpose(1, 3, 2, 0, 4)
    return strips


def _reaching(grad: Array, rows: int, window: Window) -> Iterator[tuple[int, slice, Array]]:
    """For each row of the images, the gradients of the stops that saw it, side by side; and
    through which rows of the filter, counted from the bottom.
    """
    by_columns, height = np.ascontiguousarray(grad.swapaxes(1, 2)), window.cells[0]
    for row, met, cells in _overlaps(rows, grad.shape[1], height, height - 1 - window.top):
        yield row, cells, as_matrix(by_columns[:, :, met], 2)


def _overlaps(stops: int, rows: int, height: int, top: int) -> Iterator[tuple[int, slice, slice]]:
    """For each stop going down, the rows that the window covers, and its own rows that do so."""
    for stop in range(stops):
        start = stop - top
        first, last = max(0, start), min(rows, start + height)
        yield stop, slice(first, last), slice(first - start, last - start)
