"""The geometry of a window that slides over images, for convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minigrad.core.dtypes import Array
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.shaping import transpose

# One number for each axis of a batch of images: [batch, rows, columns, channels].
Sizes = tuple[int, ...]

# NumPy is slow over short runs of memory. With so few channels, work along the images' rows.
FEW_CHANNELS = 3

TO_CHANNELS_LAST, TO_CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def has_channels_first(data_format: str | None) -> bool:
    if data_format not in (None, "NHWC", "NCHW"):
        raise ValueError(f'data_format is "NHWC" or "NCHW", not {data_format!r}.')
    return data_format == "NCHW"


def on_channels_last(
    function: Callable[[TensorLike], Tensor], images: TensorLike, data_format: str | None
) -> Tensor:
    """The ops keep channels last. Images that have them first are turned round, and back."""
    if not has_channels_first(data_format):
        return function(images)
    return transpose(function(transpose(images, TO_CHANNELS_LAST)), TO_CHANNELS_FIRST)


def four_sizes(value: Any, what: str, data_format: str | None) -> Sizes:
    """Read strides or a window's size, given as one, two or four numbers."""
    sizes = [int(n) for n in (value if hasattr(value, "__iter__") else [value])]
    if len(sizes) in (1, 2):
        sizes = [1, sizes[0], sizes[-1], 1]
    elif len(sizes) == 4 and has_channels_first(data_format):
        sizes = [sizes[axis] for axis in TO_CHANNELS_LAST]
    if len(sizes) != 4 or sizes[0] != 1 or sizes[3] != 1 or min(sizes) < 1:
        raise ValueError(
            f"{what} is four positive numbers, with 1 for the batch and the channels; not {value}."
        )
    return tuple(sizes)


def checked_padding(padding: Any) -> str:
    if padding not in ("SAME", "VALID"):
        raise ValueError(f'padding is "SAME" or "VALID", not {padding!r}. For others, use tf.pad.')
    return str(padding)


def span(cells: Any, dilation: int) -> Any:
    """How far a window reaches along one axis, gaps included; None if that is unknown."""
    return cells and (cells - 1) * dilation + 1


def stops(length: Any, reach: Any, stride: int, padding: str) -> Any:
    """How many places the window stops at along one axis; None if that is unknown."""
    if length is None or (reach is None and padding == "VALID"):
        return None
    if padding == "VALID" and reach > length:
        raise ValueError(f'a window of {reach} does not fit in a size of {length}; try "SAME"')
    return (length - (1 if padding == "SAME" else reach)) // stride + 1


class Window:
    """A window of `cells` rows and columns, and how it slides over images of one shape."""

    def __init__(
        self,
        shape: Sizes,
        cells: Sequence[int],
        strides: Sizes,
        padding: str,
        dilations: Sizes = (1, 1, 1, 1),
    ) -> None:
        self.cells, self.strides, self.dilations = tuple(cells), strides, dilations
        self._shape, self._padding = shape, padding
        self._reach = {axis: span(cells[axis - 1], dilations[axis]) for axis in (1, 2)}
        self.stops: list[int] = []
        #: The padding before and after the rows, and the columns. An odd cell goes after.
        self.margins: list[tuple[int, int]] = []
        for axis, reach in self._reach.items():
            count = stops(shape[axis], reach, strides[axis], padding)
            overhang = max(0, (count - 1) * strides[axis] + reach - shape[axis])
            self.stops.append(count)
            self.margins.append((overhang // 2, overhang - overhang // 2))
        self.top = self.margins[0][0]

    def one_row(self) -> Window:
        """The window that slides across as this one does, but is one row high."""
        return Window(self._shape, (1, self.cells[1]), self.strides, self._padding, self.dilations)

    def padded_shape(self, shape: Sizes) -> Sizes:
        return shape[0], shape[1] + sum(self.margins[0]), shape[2] + sum(self.margins[1]), shape[3]

    def padded(self, images: Array, fill: float) -> Array:
        shape = self.padded_shape(images.shape)
        if shape == images.shape:
            return images
        result = np.full(shape, fill, images.dtype)
        self.unpadded(result)[...] = images
        return result

    def unpadded(self, padded: Array) -> Array:
        (top, bottom), (left, right) = self.margins
        return padded[:, top : padded.shape[1] - bottom, left : padded.shape[2] - right]

    def views(self, padded: Array) -> Array:
        """What each cell sees at each stop: [height, width, image, down, across, channel]."""
        image, row, column, channel = padded.strides
        between_cells = row * self.dilations[1], column * self.dilations[2]
        between_stops = row * self.strides[1], column * self.strides[2]
        # Counted from the array itself, since `as_strided` checks no bounds.
        down, across = (
            len(range(0, padded.shape[axis] - self._reach[axis] + 1, self.strides[axis]))
            for axis in (1, 2)
        )
        shape = (*self.cells, len(padded), down, across, padded.shape[3])
        return as_strided(padded, shape, (*between_cells, image, *between_stops, channel))

    def add_back(self, shares: Array, zeros: Array) -> Array:
        """The opposite of `views`: add what each cell holds onto padded images of zeros."""
        views = self.views(zeros)
        if all(reach <= self.strides[axis] for axis, reach in self._reach.items()):
            views[...] = shares  # the windows do not overlap
        else:
            for cell in np.ndindex(self.cells):
                np.add(views[cell], shares[cell], out=views[cell])
        return self.unpadded(zeros)


def as_matrix(x: Array, row_axes: int = 3) -> Array:
    """`x` with its first few axes as the rows, and the others as the columns."""
    return x.reshape(math.prod(x.shape[:row_axes]), math.prod(x.shape[row_axes:]))


def batches(count: int, elements_each: int, elements_at_once: int) -> list[slice]:
    """Cut `count` things into equal parts, small enough that the work on one stays in the cache."""
    parts = max(1, -(-count * elements_each // elements_at_once))
    step = max(1, -(-count // parts))
    return [slice(start, start + step) for start in range(0, count, step)]
