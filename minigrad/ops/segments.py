"""Reductions over groups of rows, which ids pick out. The sum is in `gathering.py`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.context import name_scope
from minigrad.core.dtypes import REALS, Array
from minigrad.core.registry import define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import div, maximum
from minigrad.ops.comparisons import equal, where_v2
from minigrad.ops.constants import ones_like, range_
from minigrad.ops.gathering import (
    boolean_mask,
    combine_segments,
    gather,
    segment_of_each_row,
    segments_rule,
    unsorted_segment_sum,
)
from minigrad.ops.joining import concat
from minigrad.ops.reductions import reduce_max
from minigrad.ops.shaping import cast, rank, reshape, shape, size

__all__ = [
    "dynamic_partition",
    "dynamic_stitch",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_sum",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
]


def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row `i` is the mean of the rows of `data` whose id is `i`, or 0 if there are none."""
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        counts = unsorted_segment_sum(ones_like(data), segment_ids, num_segments)
        return div(unsorted_segment_sum(data, segment_ids, num_segments), maximum(counts, 1))


def unsorted_segment_max(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The maximum of each segment; for an empty one, the dtype's lowest finite number."""
    return apply("UnsortedSegmentMax", data, segment_ids, num_segments, name=name)


def unsorted_segment_min(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The minimum of each segment; for an empty one, the dtype's highest finite number."""
    return apply("UnsortedSegmentMin", data, segment_ids, num_segments, name=name)


def _limits(x: Array) -> Any:
    return np.finfo(x.dtype) if x.dtype.kind == "f" else np.iinfo(x.dtype)


def _extreme_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    """The rows that tie in a segment share its gradient."""
    data, ids, num_segments = op.inputs
    winners = cast(equal(data, segment_of_each_row(op.outputs[0], ids)), data.dtype)
    shares = grad / maximum(unsorted_segment_sum(winners, ids, num_segments), 1)
    return [winners * segment_of_each_row(shares, ids), None, None]


_define_extreme = partial(
    define_op,
    signature="data segment_ids:#Tindices num_segments:#Tnumsegments",
    rule=segments_rule,
    gradient=_extreme_gradient,
    dtypes=REALS,
    strict_shapes=True,
    refuses_values=True,
)
_define_extreme(
    "UnsortedSegmentMax",
    kernel=lambda data, ids, count: combine_segments(
        np.maximum, _limits(data).min, data, ids, count
    ),
)
_define_extreme(
    "UnsortedSegmentMin",
    kernel=lambda data, ids, count: combine_segments(
        np.minimum, _limits(data).max, data, ids, count
    ),
)


def segment_sum(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """`unsorted_segment_sum`, with as many segments as the ids need."""
    return unsorted_segment_sum(data, segment_ids, _count(segment_ids), name or "SegmentSum")


def segment_mean(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    return unsorted_segment_mean(data, segment_ids, _count(segment_ids), name or "SegmentMean")


def segment_max(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    return _zero_if_empty("UnsortedSegmentMax", data, segment_ids, name or "SegmentMax")


def segment_min(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    return _zero_if_empty("UnsortedSegmentMin", data, segment_ids, name or "SegmentMin")


def _count(ids: TensorLike) -> Tensor:
    return maximum(reduce_max(ids) + 1, 0)


def _zero_if_empty(op_type: str, data: TensorLike, ids: TensorLike, name: str) -> Tensor:
    with name_scope(name, values=[data, ids]) as scope:
        has_rows = segment_sum(ones_like(data, np.int32), ids) > 0
        return where_v2(has_rows, apply(op_type, data, ids, _count(ids)), 0, scope)


def dynamic_partition(
    data: TensorLike, partitions: TensorLike, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """For each number below `num_partitions`, the rows of `data` that `partitions` gives it."""
    with name_scope(name, "DynamicPartition", [data, partitions]):
        checked = gather(range_(num_partitions), partitions)  # refuses a number out of range
        return [boolean_mask(data, equal(checked, part)) for part in range(num_partitions)]


def dynamic_stitch(
    indices: Sequence[TensorLike], data: Sequence[TensorLike], name: str | None = None
) -> Tensor:
    """Undo `dynamic_partition`: row `indices[k][i]` is `data[k][i]`. The last to name it wins."""
    with name_scope(name, "DynamicStitch", [*indices, *data]):
        places = concat([reshape(part, [-1]) for part in indices], 0)
        rows = [
            reshape(values, concat([[size(part)], shape(values)[rank(part) :]], 0))
            for part, values in zip(indices, data, strict=True)
        ]
        count = _count(places)
        checked = gather(range_(count), places)  # refuses a negative index
        sources = unsorted_segment_max(range_(size(places)), checked, count)
        return segment_of_each_row(concat(rows, 0), sources)
