"""`tf.metrics`: figures gathered over many runs.

Each gives a pair: the figure so far, and an op that takes in one more batch and yields the new
figure. The totals are local variables: run `tf.local_variables_initializer()` to start afresh.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.control.debugging import Assert
from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import (
    GraphKeys,
    add_to_collections,
    control_dependencies,
    get_default_graph,
)
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn.weighting import check_same_shape, weight_of_each, without_column
from minigrad.ops.arithmetic import div_no_nan, squared_difference
from minigrad.ops.comparisons import equal
from minigrad.ops.constants import zeros
from minigrad.ops.elementary import abs_, sqrt
from minigrad.ops.joining import concat
from minigrad.ops.reductions import reduce_all, reduce_sum
from minigrad.ops.shaping import cast, identity, reshape, shape
from minigrad.ops.state import assign_add
from minigrad.variables.scopes import variable_scope
from minigrad.variables.variable import Variable

__all__ = [
    "accuracy",
    "auc",
    "false_negatives",
    "false_positives",
    "mean",
    "mean_absolute_error",
    "mean_squared_error",
    "precision",
    "recall",
    "root_mean_squared_error",
    "true_negatives",
    "true_positives",
]

Metric = tuple[Tensor, Tensor]
# For each total, by its variable's name, what each element of a batch adds to it.
_Terms = dict[str, Any]


def _gathered(
    terms: _Terms,
    figure: Callable[..., Tensor],
    weights: TensorLike,
    collections: list[Any],
    sizes: Sequence[int] = (),
) -> Metric:
    """Totals of shape `sizes`, which any term's first axes have too. The others are summed."""
    if get_default_graph().is_eager:
        raise RuntimeError("tf.metrics gathers over the runs of a Session, so it needs a graph.")
    first = next(iter(terms.values()))
    first = first[0] if sizes else first
    weights = without_column(1.0 if weights is None else weights, first)
    if weights.dims and first.dims and len(weights.dims) == len(first.dims) - 1:
        weights = weights[..., None]  # one for each row
    each = weight_of_each(first, weights)
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    totals = [Variable(lambda: zeros(sizes), False, keys, name=name) for name in terms]
    updated = [
        assign_add(total, reduce_sum(reshape(each * cast(term, dtypes.float32), [*sizes, -1]), -1))
        for total, term in zip(totals, terms.values(), strict=True)
    ]
    metric = identity(figure(*totals), "value"), identity(figure(*updated), "update_op")
    for names, tensor in zip(collections, metric, strict=True):
        add_to_collections(names or [], tensor)
    return metric


def _averaged(values: Tensor) -> _Terms:
    return {"total": values, "count": 1.0}


def mean(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The weighted mean of all the `values` seen."""
    with variable_scope(name, "mean", [values, weights]):
        terms = _averaged(convert_to_tensor(values))
        return _gathered(terms, div_no_nan, weights, [metrics_collections, updates_collections])


def _paired(labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
    y, p = convert_to_tensor(labels), convert_to_tensor(predictions)
    y, p = without_column(y, p), without_column(p, y)
    check_same_shape(y, p)
    return reshape(y, shape(p)), p  # so that shapes known only in the run cannot broadcast


def _comparison(
    default_name: str,
    terms: Callable[[Any, Any], _Terms],
    figure: Callable[..., Tensor] = div_no_nan,
    dtype: Any = None,
) -> Callable[..., Metric]:
    def metric(
        labels: TensorLike,
        predictions: TensorLike,
        weights: TensorLike = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        """Compare `labels` with `predictions`, which have one shape but for a last axis of 1."""
        with variable_scope(name, default_name, [labels, predictions, weights]):
            y, p = _paired(labels, predictions)
            batch = terms(cast(y, dtype or y.dtype), cast(p, dtype or y.dtype))
            return _gathered(batch, figure, weights, [metrics_collections, updates_collections])

    return metric


accuracy = _comparison("accuracy", lambda y, p: _averaged(equal(y, p)))
mean_absolute_error = _comparison("mean_absolute_error", lambda y, p: _averaged(abs_(y - p)))
mean_squared_error = _comparison(
    "mean_squared_error", lambda y, p: _averaged(squared_difference(y, p))
)
root_mean_squared_error = _comparison(
    "root_mean_squared_error",
    lambda y, p: _averaged(squared_difference(y, p)),
    lambda total, count: sqrt(div_no_nan(total, count)),
)

_OUTCOMES: dict[str, Callable[[Any, Any], Tensor]] = {
    "true_positives": lambda y, p: y & p,
    "false_positives": lambda y, p: ~y & p,
    "true_negatives": lambda y, p: ~y & ~p,
    "false_negatives": lambda y, p: y & ~p,
}


def _count(outcome: str) -> Callable[..., Metric]:
    def terms(y: Tensor, p: Tensor) -> _Terms:
        return {"count": _OUTCOMES[outcome](y, p)}

    return _comparison(outcome, terms, lambda count: count, dtypes.bool_)


def _share_right(name: str, mistake: str) -> Callable[..., Metric]:
    def terms(y: Tensor, p: Tensor) -> _Terms:
        return {f"{kind}/count": _OUTCOMES[kind](y, p) for kind in ("true_positives", mistake)}

    return _comparison(
        name, terms, lambda right, wrong: div_no_nan(right, right + wrong), dtypes.bool_
    )


true_positives, false_positives, true_negatives, false_negatives = map(_count, _OUTCOMES)
precision = _share_right("precision", "false_positives")
recall = _share_right("recall", "false_negatives")


def auc(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    """The area under the "ROC" or the precision-recall ("PR") curve, by trapezoids."""
    if curve not in ("ROC", "PR"):
        raise ValueError(f'curve is "ROC" or "PR", not {curve!r}.')

    def area(tp: Any, fp: Any, tn: Any, fn: Any, tiny: float = 1e-6) -> Tensor:
        found = (tp + tiny) / (tp + fn + tiny)
        x, y = fp / (fp + tn + tiny), found
        if curve == "PR":
            x, y = found, (tp + tiny) / (tp + fp + tiny)
        return reduce_sum((x[:-1] - x[1:]) * (y[:-1] + y[1:]) / 2)

    with variable_scope(name, "auc", [labels, predictions, weights]):
        y, p = _paired(labels, predictions)
        y, p = cast(y, dtypes.bool_), cast(p, dtypes.float32)
        in_range = reduce_all((p >= 0) & (p <= 1))
        with control_dependencies([Assert(in_range, ["auc takes predictions from 0 to 1.", p])]):
            thresholds = np.linspace(0, 1, num_thresholds)
            thresholds[[0, -1]] += -1e-7, 1e-7  # so that the curve reaches both its ends
            is_above = reshape(p, [-1]) > thresholds[:, None]
        is_above = reshape(is_above, concat([[num_thresholds], shape(p)], 0))
        terms = {outcome: test(y, is_above) for outcome, test in _OUTCOMES.items()}
        collections = [metrics_collections, updates_collections]
        return _gathered(terms, area, weights, collections, [num_thresholds])
