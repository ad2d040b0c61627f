"""`tf.losses`: a loss for each element, weighted, reduced to one number, and kept in a collection.

By default the weighted sum is divided by the number of weights that are not zero.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, add_to_collection, get_collection, name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn import cross_entropy
from minigrad.nn.weighting import check_same_shape, weight_of_each, without_column
from minigrad.ops.activations import relu
from minigrad.ops.arithmetic import add_n, div_no_nan, maximum, minimum, realdiv, squared_difference
from minigrad.ops.comparisons import not_equal
from minigrad.ops.constants import constant
from minigrad.ops.elementary import abs_, log
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import either_keyword
from minigrad.ops.shaping import cast, reshape, shape, size, squeeze

__all__ = [
    "Reduction",
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "cosine_distance",
    "get_losses",
    "get_regularization_loss",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "huber_loss",
    "log_loss",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]


class Reduction:
    """What becomes of the weighted losses."""

    NONE = "none"
    SUM = "weighted_sum"
    #: The sum over the sum of the weights.
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


_DIVISORS: dict[str, Callable[[Tensor], Tensor]] = {
    Reduction.MEAN: reduce_sum,
    Reduction.SUM_OVER_BATCH_SIZE: lambda weights: cast(size(weights), weights.dtype),
    Reduction.SUM_BY_NONZERO_WEIGHTS: lambda w: reduce_sum(cast(not_equal(w, 0), w.dtype)),
}


def compute_weighted_loss(
    losses: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Weigh and reduce `losses`, in float32 as TensorFlow does, and pass that to `add_loss`.

    Every loss below ends here, and takes `loss_collection` and `reduction` as its last arguments.
    """
    if reduction not in (Reduction.NONE, Reduction.SUM, *_DIVISORS):
        raise ValueError(f"reduction must be one of tf.losses.Reduction's, not {reduction!r}.")
    with name_scope(scope, "weighted_loss", [losses, weights]):
        given = convert_to_tensor(losses)
        loss = cast(_weigh(cast(given, dtypes.float32), weights, reduction), given.dtype)
        add_loss(loss, loss_collection)
        return loss


def _weigh(losses: Tensor, weights: TensorLike, reduction: str) -> Tensor:
    if isinstance(weights, int | float) and weights == 1 and reduction in _DIVISORS:
        count = cast(maximum(size(losses), 1), losses.dtype)  # here the three divisors are one
        return realdiv(reduce_sum(losses), count, "value")
    each = weight_of_each(losses, weights)
    weighted: Tensor = losses * each
    if reduction in _DIVISORS:
        return div_no_nan(reduce_sum(weighted), _DIVISORS[reduction](each), "value")
    return reduce_sum(weighted) if reduction == Reduction.SUM else weighted


def _alike(labels: TensorLike, predictions: TensorLike, dtype: Any = dtypes.float32) -> list[Any]:
    if labels is None or predictions is None:
        raise ValueError("A loss needs both labels and predictions, but got None.")
    predictions = convert_to_tensor(predictions)
    pair = [cast(x, dtype or predictions.dtype) for x in (labels, predictions)]
    check_same_shape(*pair)
    return pair


def absolute_difference(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    with name_scope(scope, "absolute_difference", [labels, predictions]) as scope:
        y, p = _alike(labels, predictions)
        return compute_weighted_loss(abs_(p - y), weights, scope, *rest, **options)


def mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    with name_scope(scope, "mean_squared_error", [labels, predictions]) as scope:
        y, p = _alike(labels, predictions)
        return compute_weighted_loss(squared_difference(p, y), weights, scope, *rest, **options)


def huber_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    delta: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and a straight line from there."""
    with name_scope(scope, "huber_loss", [labels, predictions]) as scope:
        y, p = _alike(labels, predictions)
        error = abs_(p - y)
        near = minimum(error, delta)
        losses = 0.5 * near * near + (error - near) * delta
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def log_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    epsilon: TensorLike = 1e-7,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """The binary cross-entropy of predictions that are probabilities."""
    with name_scope(scope, "log_loss", [labels, predictions]) as scope:
        y, p = _alike(labels, predictions)
        losses = -y * log(p + epsilon) - (1 - y) * log(1 - p + epsilon)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def hinge_loss(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """For labels that are 0 or 1: how far each logit is from being right by a margin of 1."""
    with name_scope(scope, "hinge_loss", [labels, logits]) as scope:
        y, x = _alike(labels, logits)
        losses = relu(1 - (2 * y - 1) * x)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def cosine_distance(
    labels: TensorLike,
    predictions: TensorLike,
    axis: int | None = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    dim: int | None = None,
    **options: Any,
) -> Tensor:
    """One less the dot product along `axis`, of vectors that already have length 1."""
    with name_scope(scope, "cosine_distance_loss", [labels, predictions]) as scope:
        axis = either_keyword("axis", axis, "dim", dim)
        if axis is None:
            raise ValueError("cosine_distance needs the axis along which the vectors lie.")
        y, p = _alike(labels, predictions)
        losses = 1 - reduce_sum(p * y, axis, keepdims=True)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def sigmoid_cross_entropy(
    multi_class_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """`label_smoothing` moves each label that share of the way to one half."""
    with name_scope(scope, "sigmoid_cross_entropy_loss", [multi_class_labels, logits]) as scope:
        y, x = _alike(multi_class_labels, logits, dtype=None)
        if label_smoothing > 0:
            y = y * (1 - label_smoothing) + label_smoothing / 2
        losses = cross_entropy.sigmoid_cross_entropy_with_logits(labels=y, logits=x)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def softmax_cross_entropy(
    onehot_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """`label_smoothing` spreads that share of each label evenly over the classes."""
    with name_scope(scope, "softmax_cross_entropy_loss", [onehot_labels, logits]) as scope:
        y, x = _alike(onehot_labels, logits, dtype=None)
        if label_smoothing > 0:
            y = y * (1 - label_smoothing) + label_smoothing / cast(shape(y)[-1], y.dtype)
        losses = cross_entropy.softmax_cross_entropy_with_logits(labels=y, logits=x)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def sparse_softmax_cross_entropy(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    *rest: Any,
    **options: Any,
) -> Tensor:
    """For labels that are class numbers. They, and the weights, may come as a column."""
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [labels, logits]) as scope:
        y, x = convert_to_tensor(labels), convert_to_tensor(logits)
        if y.dims is None or x.dims is None:
            y = reshape(y, shape(x)[:-1])
        elif len(y.dims) == len(x.dims) and y.dims[-1] in (1, None):
            y = squeeze(y, -1)
        losses = cross_entropy.sparse_softmax_cross_entropy_with_logits(labels=y, logits=x)
        weights = weights if isinstance(weights, int | float) else without_column(weights, losses)
        return compute_weighted_loss(losses, weights, scope, *rest, **options)


def add_loss(loss: Tensor, loss_collection: str | None = GraphKeys.LOSSES) -> None:
    if loss_collection:
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = GraphKeys.LOSSES) -> list[Tensor]:
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    losses = get_regularization_losses(scope)
    return add_n(losses, name) if losses else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses built so far."""
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return add_n(get_losses(scope) + penalties, name)
