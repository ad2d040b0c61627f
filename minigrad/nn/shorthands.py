"""Names in `tf.nn` for an op or two."""

from __future__ import annotations

from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn.normalization import batch_normalization
from minigrad.ops.activations import bias_add, relu, sigmoid
from minigrad.ops.arithmetic import multiply
from minigrad.ops.comparisons import equal, is_finite, logical_and, where
from minigrad.ops.constants import zeros_like
from minigrad.ops.convolution import conv2d
from minigrad.ops.gathering import one_hot
from minigrad.ops.joining import concat
from minigrad.ops.matmul import matmul
from minigrad.ops.reductions import reduce_all, reduce_any, reduce_mean, reduce_sum
from minigrad.ops.rules import same_size, with_rank
from minigrad.ops.shaping import cast, shape

__all__ = [
    "atrous_conv2d",
    "batch_norm_with_global_normalization",
    "crelu",
    "in_top_k",
    "relu_layer",
    "swish",
    "xw_plus_b",
    "zero_fraction",
]


def xw_plus_b(
    x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None
) -> Tensor:
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return bias_add(matmul(x, weights), biases, name=scope)


def relu_layer(
    x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None
) -> Tensor:
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(bias_add(matmul(x, weights), biases), scope)


def crelu(features: TensorLike, name: str | None = None, axis: int = -1) -> Tensor:
    """`relu(x)` and `relu(-x)`, side by side."""
    with name_scope(name, "CRelu", [features]) as scope:
        x = convert_to_tensor(features, name="features")
        return relu(concat([x, -x], axis, scope))


def swish(features: TensorLike, name: str | None = None) -> Tensor:
    with name_scope(name, "swish", [features]) as scope:
        return multiply(features, sigmoid(features), scope)


def atrous_conv2d(
    value: TensorLike, filters: TensorLike, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """A convolution whose filter has its cells `rate` apart."""
    return conv2d(value, filters, 1, padding, dilations=rate, name=name)


def batch_norm_with_global_normalization(
    t: TensorLike,
    m: TensorLike,
    v: TensorLike,
    beta: TensorLike,
    gamma: TensorLike,
    variance_epsilon: float,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    scale = gamma if scale_after_normalization else None
    return batch_normalization(t, m, v, beta, scale, variance_epsilon, name)


def zero_fraction(value: TensorLike, name: str | None = None) -> Tensor:
    """The share of the elements that are zero."""
    with name_scope(name, "zero_fraction", [value]):
        return reduce_mean(cast(equal(value, 0), dtypes.float32), name="fraction")


def in_top_k(
    predictions: TensorLike, targets: TensorLike, k: Any, name: str | None = None
) -> Tensor:
    """For each row, whether fewer than `k` classes score above its target, so ties count as in.

    It is false for a target that is no class, and for a row that is not all finite.
    """
    with name_scope(name, "in_top_k", [predictions, targets]) as scope:
        scores, targets = convert_to_tensor(predictions), convert_to_tensor(targets)
        rows = with_rank(scores, 2, "predictions")[0], with_rank(targets, 1, "targets")[0]
        same_size(*rows, "the rows of predictions and of targets")
        is_target = one_hot(targets, shape(scores)[1], True, False)
        own = reduce_sum(where(is_target, scores, zeros_like(scores)), 1, keepdims=True)
        higher = reduce_sum(cast(scores > own, dtypes.int32), 1)
        is_sound = reduce_any(is_target, 1) & reduce_all(is_finite(scores), 1)
        return logical_and(is_sound, higher < cast(k, dtypes.int32), scope)
