"""`tf.metrics`: figures gathered over many runs.

Each gives a pair: the figure so far, and an op that takes in one more batch and yields the new
figure. The totals are local variables: run `tf.local_variables_initializer()` to start afresh.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, add_to_collections, get_default_graph
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn.weighting import check_same_shape, weight_of_each, without_column
from minigrad.ops.arithmetic import div_no_nan, squared_difference
from minigrad.ops.comparisons import equal
from minigrad.ops.constants import zeros
from minigrad.ops.elementary import abs_, sqrt
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.shaping import cast, identity, reshape, shape
from minigrad.ops.state import assign_add
from minigrad.variables.scopes import variable_scope
from minigrad.variables.variable import Variable

__all__ = [
    "accuracy",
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
    terms: _Terms, figure: Callable[..., Tensor], weights: TensorLike, collections: list[Any]
) -> Metric:
    if get_default_graph().is_eager:
        raise RuntimeError("tf.metrics gathers over the runs of a Session, so it needs a graph.")
    first = next(iter(terms.values()))
    each = weight_of_each(first, 1.0 if weights is None else without_column(weights, first))
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    totals = [Variable(lambda: zeros([]), False, keys, name=name) for name in terms]
    updated = [
        assign_add(total, reduce_sum(each * cast(term, dtypes.float32)))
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
            y, p = convert_to_tensor(labels), convert_to_tensor(predictions)
            y, p = without_column(y, p), without_column(p, y)
            check_same_shape(y, p)
            y = reshape(y, shape(p))  # so that shapes known only in the run cannot broadcast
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
