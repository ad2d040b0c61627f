"""Reading the sizes and the layout that convolution and pooling layers are given."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core.tensor import Tensor
from minigrad.ops.shaping import transpose


def per_axis(value: Any, axes: int, what: str) -> list[int]:
    """A size for each spatial axis, given as one number or as a list."""
    sizes = [int(n) for n in (value if np.iterable(value) else [value] * axes)]
    if len(sizes) != axes or min(sizes) < 1:
        raise ValueError(f"{what} must be a positive number or a list of {axes}, not {value!r}.")
    return sizes


def is_channels_first(data_format: str | None) -> bool:
    if data_format not in (None, "channels_last", "channels_first"):
        raise ValueError(
            f'data_format is "channels_last" or "channels_first", not {data_format!r}.'
        )
    return data_format == "channels_first"


def channels_to_last(x: Tensor) -> Tensor:
    return transpose(x, [0, *range(2, len(x.shape)), 1])


def channels_to_first(x: Tensor) -> Tensor:
    last = len(x.shape) - 1
    return transpose(x, [0, last, *range(1, last)])
