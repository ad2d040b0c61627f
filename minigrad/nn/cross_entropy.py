"""Cross-entropies that work from logits, and so stay finite where `log(softmax(x))` does not."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.activations import (
    log_softmax,
    softmax,
    softmax_backward,
    softmax_parts,
    softplus,
)
from minigrad.ops.arithmetic import add, add_n
from minigrad.ops.broadcasting import sum_to_shape_of
from minigrad.ops.rules import check_indices, either_keyword, elementwise, same_size, with_rank
from minigrad.ops.shaping import cast, reshape, shape, stop_gradient, transpose
from minigrad.ops.summing import sum_over

__all__ = [
    "sigmoid_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "sparse_softmax_cross_entropy_with_logits",
    "weighted_cross_entropy_with_logits",
]


def _require_keywords(sentinel: Any, labels: Any, logits: Any) -> None:
    if sentinel is not None or labels is None or logits is None:
        raise ValueError("The two are easily swapped, so name them: labels=..., logits=....")


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """For each row, `-sum(labels * log(softmax(logits)))`. No gradient reaches `labels`."""
    _require_keywords(_sentinel, labels, logits)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = stop_gradient(labels, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(
        labels, logits, dim if axis is None else axis, scope
    )


def softmax_cross_entropy_with_logits_v2(
    labels: TensorLike,
    logits: TensorLike,
    axis: int | None = None,
    name: str | None = None,
    dim: int | None = None,
) -> Tensor:
    """For each row, `-sum(labels * log(softmax(logits)))`."""
    axis = either_keyword("axis", axis, "dim", dim)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits = convert_to_tensor(logits, name="logits")
        labels = cast(convert_to_tensor(labels, name="labels"), logits.dtype)
        if axis not in (None, -1):
            order = list(range(len(logits.shape)))
            order.append(order.pop(axis))
            logits, labels = transpose(logits, order), transpose(labels, order)
        if _has_rank(logits, 2) and _has_rank(labels, 2):
            return apply("SoftmaxCrossEntropyWithLogits", logits, labels, name=scope)
        rows = apply("SoftmaxCrossEntropyWithLogits", _as_rows(logits), _as_rows(labels))
        return reshape(rows, shape(logits)[:-1], scope)


def _has_rank(x: Tensor, rank: int) -> bool:
    return x.dims is not None and len(x.dims) == rank


def _as_rows(x: Tensor) -> Tensor:
    return reshape(x, [-1, shape(x)[-1]])


# The gradient for the logits falls out of the forward pass, so it is a second output.
def _cross_entropy(logits: Array, labels: Array) -> tuple[Any, Any]:
    shifted, exps, total = softmax_parts(logits)
    losses = sum_over(labels * (np.log(total) - shifted), (1,), keep_dims=False)
    return losses, exps / total - labels


def _cross_entropy_rule(logits: Spec, labels: Spec) -> list[Spec]:
    both = [Spec(x.dtype, with_rank(x, 2)) for x in (logits, labels)]
    dims: Any = elementwise(*both).dims
    return [Spec(logits.dtype, dims[:1]), Spec(logits.dtype, dims)]


def _for_logits(op: Operation, for_losses: Tensor | None, for_slopes: Tensor | None) -> Tensor:
    parts = [] if for_losses is None else [reshape(for_losses, [-1, 1]) * op.outputs[1]]
    if for_slopes is not None:  # only in a second derivative
        parts.append(softmax_backward(softmax(op.inputs[0]), for_slopes))
    return add_n(parts)


def _cross_entropy_gradient(
    op: Operation, for_losses: Tensor | None, for_slopes: Tensor | None
) -> list[Any]:
    logits, labels = op.inputs

    def for_labels() -> Tensor:
        parts = [] if for_losses is None else [reshape(for_losses, [-1, 1]) * log_softmax(logits)]
        return sum_to_shape_of(
            labels, -add_n(parts if for_slopes is None else [*parts, for_slopes])
        )

    return [lambda: sum_to_shape_of(logits, _for_logits(op, for_losses, for_slopes)), for_labels]


define_op(
    "SoftmaxCrossEntropyWithLogits",
    "features labels",
    kernel=_cross_entropy,
    rule=_cross_entropy_rule,
    gradient=_cross_entropy_gradient,
    dtypes=FLOATS,
    view=True,
)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """The softmax cross-entropy for labels that are class numbers, not one-hot rows."""
    _require_keywords(_sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]) as scope:
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        if logits.dims == () or not shapes.compatible(
            labels.dims, logits.dims and logits.dims[:-1]
        ):
            raise ValueError(
                f"labels must hold one class number for each row of logits, but the shapes are "
                f"{labels.shape} and {logits.shape}. For one-hot labels use tf.argmax(labels, 1)."
            )
        if _has_rank(logits, 2):
            return apply("SparseSoftmaxCrossEntropyWithLogits", logits, labels, name=scope)
        rows = apply("SparseSoftmaxCrossEntropyWithLogits", _as_rows(logits), reshape(labels, [-1]))
        return reshape(rows, shape(labels), scope)


def _sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Any, Any]:
    check_indices(labels, logits.shape[1])
    shifted, slopes, total = softmax_parts(logits)
    cells = np.arange(len(labels)), labels
    losses = np.log(total[:, 0]) - shifted[cells]
    slopes = slopes / total
    slopes[cells] -= 1
    return losses, slopes


def _sparse_cross_entropy_rule(logits: Spec, labels: Spec) -> list[Spec]:
    rows, classes = with_rank(logits, 2, "logits")
    rows = same_size(rows, with_rank(labels, 1, "labels")[0], "the rows of logits and of labels")
    return [Spec(logits.dtype, (rows,)), Spec(logits.dtype, (rows, classes))]


define_op(
    "SparseSoftmaxCrossEntropyWithLogits",
    "features labels:#Tlabels",
    kernel=_sparse_cross_entropy,
    rule=_sparse_cross_entropy_rule,
    gradient=lambda op, *grads: [_for_logits(op, *grads), None],
    dtypes=FLOATS,
    strict_shapes=True,
    refuses_values=True,
)


def _alike(labels: TensorLike, logits: TensorLike) -> list[Tensor]:
    logits, labels = convert_alike(logits=logits, labels=labels)
    if not shapes.compatible(labels.dims, logits.dims):
        raise ValueError(
            f"labels and logits must have one shape, not {labels.shape} and {logits.shape}."
        )
    return [labels, logits]


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """For each element, the cross-entropy between `labels` and `sigmoid(logits)`."""
    _require_keywords(_sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        z, x = _alike(labels, logits)
        # Both terms are positive, so a confident, right answer keeps its tiny loss in float32.
        return add(z * softplus(-x), (1 - z) * softplus(x), scope)


def weighted_cross_entropy_with_logits(
    labels: TensorLike = None,
    logits: TensorLike = None,
    pos_weight: TensorLike = None,
    name: str | None = None,
    targets: TensorLike = None,
) -> Tensor:
    """The sigmoid cross-entropy, in which a positive label counts `pos_weight` times."""
    labels = either_keyword("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        z, x = _alike(labels, logits)
        return add(z * pos_weight * softplus(-x), (1 - z) * softplus(x), scope)
