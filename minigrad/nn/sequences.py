"""Convolution and pooling along sequences, [batch, steps, channels]: images with one row."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.convolution import conv2d
from minigrad.ops.pooling import avg_pool, max_pool
from minigrad.ops.rules import either_keyword
from minigrad.ops.shaping import expand_dims, squeeze

__all__ = ["avg_pool1d", "conv1d", "max_pool1d"]


def _across(sizes: Any, what: str) -> list[int]:
    """A size along the steps, given as `n`, `[n]` or `[1, n, 1]`, as one for an image."""
    given = np.ravel(1 if sizes is None else sizes).tolist()
    if len(given) != 1 and (len(given) != 3 or given[::2] != [1, 1]):
        raise ValueError(f"{what} must be a number or [1, number, 1], not {sizes}.")
    return [1, 1, given[len(given) // 2], 1]


def _as_images(sequences: TensorLike, data_format: str | None) -> Tensor:
    if data_format not in (None, "NWC", "NHWC"):
        raise ValueError(f"Sequences have their channels last; transpose {data_format!r} data.")
    return expand_dims(sequences, 1)


def conv1d(
    value: TensorLike = None,
    filters: TensorLike = None,
    stride: Any = None,
    padding: str | None = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: TensorLike = None,
    dilations: Any = None,
) -> Tensor:
    """Slide `filters`, of shape [width, in, out], along the sequences."""
    value = either_keyword("input", input, "value", value)
    strides, dilations = _across(stride, "stride"), _across(dilations, "dilations")
    with name_scope(name, "conv1d", [value, filters]) as scope:
        images, filters = _as_images(value, data_format), expand_dims(filters, 0)
        return squeeze(
            conv2d(images, filters, strides, padding, dilations=dilations, name=scope), 1
        )


def _along_sequences(pool: Callable[..., Tensor], default_name: str) -> Callable[..., Tensor]:
    def pool1d(
        input: TensorLike,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str | None = "NWC",
        name: str | None = None,
    ) -> Tensor:
        """Pool each window of `ksize` steps."""
        window, steps = _across(ksize, "ksize"), _across(strides, "strides")
        with name_scope(name, default_name, [input]):
            return squeeze(pool(_as_images(input, data_format), window, steps, padding), 1)

    return pool1d


max_pool1d = _along_sequences(max_pool, "MaxPool1d")
avg_pool1d = _along_sequences(avg_pool, "AvgPool1D")
