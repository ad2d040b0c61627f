"""Fitting labels and weights to the values that they go with, for losses and metrics."""

from __future__ import annotations

from minigrad.core import dtypes, shapes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.broadcasting import broadcast_to
from minigrad.ops.shaping import cast, shape, squeeze


def check_same_shape(labels: Tensor, predictions: Tensor) -> None:
    if not shapes.compatible(labels.dims, predictions.dims):
        raise ValueError(
            f"The labels have shape {labels.shape} but the predictions {predictions.shape}. "
            "Give them one shape, with tf.reshape, tf.argmax or tf.one_hot."
        )


def without_column(x: TensorLike, other: Tensor) -> Tensor:
    """`x` without its last axis, if that has size 1 and is one more than `other` has."""
    tensor = convert_to_tensor(x)
    if tensor.dims is None or other.dims is None or len(tensor.dims) != len(other.dims) + 1:
        return tensor
    return squeeze(tensor, -1) if tensor.dims[-1] in (1, None) else tensor


def weight_of_each(values: Tensor, weights: TensorLike) -> Tensor:
    """`weights` stretched to the shape of `values`. The rank must be theirs, or zero."""
    given = cast(weights, dtypes.float32)
    if given.dims and values.dims is not None and len(given.dims) != len(values.dims):
        raise ValueError(
            f"Weights of shape {given.shape} do not fit values of shape {values.shape}: give one "
            "number, or the same rank with sizes that are the same or 1."
        )
    return broadcast_to(given, shape(values))
