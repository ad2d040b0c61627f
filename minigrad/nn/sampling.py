"""Losses over very many classes, estimated from the true classes and a few drawn at random."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply_op, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn.cross_entropy import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
)
from minigrad.nn.embedding import embedding_lookup
from minigrad.ops.comparisons import equal, where_v2
from minigrad.ops.constants import ones_like, zeros_like
from minigrad.ops.elementary import log
from minigrad.ops.joining import concat
from minigrad.ops.matmul import matmul
from minigrad.ops.philox import Stream
from minigrad.ops.random import get_seed
from minigrad.ops.reductions import reduce_any, reduce_sum
from minigrad.ops.rules import same_size, with_rank
from minigrad.ops.shaping import cast, expand_dims, stop_gradient

__all__ = [
    "log_uniform_candidate_sampler",
    "nce_loss",
    "sampled_softmax_loss",
    "uniform_candidate_sampler",
]

# Each run moves the stream on by this much per candidate, however many draws it took.
_BLOCKS_PER_CANDIDATE = 512


class Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _sample(
    draw: Callable[[Stream, int, int], Array],
    chance: Callable[[Array, int], Array],
    stream: Stream,
    true_classes: Array,
    num_sampled: int,
    unique: bool,
    range_max: int,
    **_: int,
) -> tuple[Array, ...]:
    start, tries = stream.position, num_sampled
    while True:  # to find enough different classes, read the stream again, twice as far
        stream.position = start
        drawn = draw(stream, tries, range_max).astype(np.int64)
        kept = np.sort(np.unique(drawn, return_index=True)[1]) if unique else np.arange(tries)
        if len(kept) >= num_sampled:
            break
        tries *= 2
    stream.position = start + num_sampled * _BLOCKS_PER_CANDIDATE
    sampled, tries = drawn[kept[:num_sampled]], kept[num_sampled - 1] + 1

    def expected_count(classes: Array) -> Any:
        once = chance(classes, range_max)
        count = once * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-once))
        return count.astype(np.float32)

    return sampled, expected_count(true_classes), expected_count(sampled)


def _sampler_rule(
    true_classes: Spec, num_true: int, num_sampled: int, unique: bool, range_max: int, **_: int
) -> list[Spec]:
    if min(num_sampled, range_max) < 1 or (unique and num_sampled > range_max):
        raise ValueError(f"it cannot draw {num_sampled} candidates from {range_max} classes")
    rows, columns = with_rank(true_classes, 2, "the true classes, [batch, num_true],")
    dims = rows, same_size(columns, num_true, "the columns of the true classes and num_true")
    sampled = Spec(dtypes.int64, (num_sampled,))
    return [sampled, Spec(dtypes.float32, dims), Spec(dtypes.float32, sampled.dims)]


def _sampler(op_type: str, draw: Any, chance: Any) -> Callable[..., Candidates]:
    def sampler(
        true_classes: TensorLike,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Candidates:
        """Classes below `range_max`, and how often each, and each true class, is expected."""
        first, second = get_seed(seed)
        attrs = {"num_true": num_true, "num_sampled": num_sampled, "range_max": range_max}
        attrs |= {"unique": bool(unique), "seed": first or 0, "seed2": second or 0}
        return Candidates(*apply_op(op_type, true_classes, name=name, **attrs).outputs)

    def kernel(stream: Stream, true_classes: Array, **attrs: Any) -> tuple[Array, ...]:
        return _sample(draw, chance, stream, true_classes, **attrs)

    define_op(
        op_type,
        "true_classes:int64",
        kernel=kernel,
        rule=_sampler_rule,
        state=lambda op, session_state: Stream(op.attrs["seed"], op.attrs["seed2"]),
        gradient="it draws random numbers",
        strict_shapes=True,
    )
    return sampler


def _draw_log_uniform(stream: Stream, count: int, classes: int) -> Any:
    """Zipf's law, which suits words numbered from the most to the least frequent."""
    uniform = stream.uniform(count, np.dtype(np.float64))
    return (np.floor(np.exp(uniform * math.log1p(classes))) - 1) % classes


log_uniform_candidate_sampler = _sampler(
    "LogUniformCandidateSampler",
    _draw_log_uniform,
    lambda ids, classes: np.log((ids + 2) / (ids + 1)) / math.log1p(classes),
)

uniform_candidate_sampler = _sampler(
    "UniformCandidateSampler",
    lambda stream, count, classes: stream.integers(count, np.dtype(np.int64)) % classes,
    lambda ids, classes: np.full(ids.shape, 1 / classes),
)


def _sampled_loss(
    default_name: str, loss: Callable[..., Tensor], removes_hits: bool
) -> Callable[..., Tensor]:
    def sampled_loss(
        weights: Any,
        biases: Any,
        labels: TensorLike,
        inputs: TensorLike,
        num_sampled: int,
        num_classes: int,
        num_true: int = 1,
        sampled_values: Any = None,
        remove_accidental_hits: bool = removes_hits,
        partition_strategy: str = "mod",
        name: str | None = None,
        seed: int | None = None,
    ) -> Tensor:
        """Each row's loss for the layer `inputs @ weightsᵀ + biases`, from a few of its classes.

        `labels` is [batch, num_true]. A sampled class that is also a true one is an accidental hit.
        """
        look_up = partial(embedding_lookup, partition_strategy=partition_strategy)
        with name_scope(name, default_name, [weights, biases, labels, inputs]):
            x, labels = convert_to_tensor(inputs), cast(labels, dtypes.int64)
            sampled, *counts = sampled_values or log_uniform_candidate_sampler(
                labels, num_true, num_sampled, True, num_classes, seed
            )
            sampled = cast(sampled, dtypes.int64)
            true_bias, sampled_bias = (
                look_up(biases, ids) - log(cast(stop_gradient(count), x.dtype))
                for ids, count in zip([labels, sampled], counts, strict=True)
            )
            true = reduce_sum(expand_dims(x, 1) * look_up(weights, labels), 2) + true_bias
            false = matmul(x, look_up(weights, sampled), transpose_b=True) + sampled_bias
            if remove_accidental_hits:
                is_hit = reduce_any(equal(expand_dims(labels, 2), sampled), 1)
                false = where_v2(is_hit, x.dtype.min, false)
            targets = concat([ones_like(true) / num_true, zeros_like(false)], 1)
            return loss(labels=targets, logits=concat([true, false], 1))

    return sampled_loss


nce_loss = _sampled_loss(
    "nce_loss",
    lambda **pair: reduce_sum(sigmoid_cross_entropy_with_logits(**pair), 1),
    removes_hits=False,
)
sampled_softmax_loss = _sampled_loss(
    "sampled_softmax_loss", softmax_cross_entropy_with_logits, removes_hits=True
)
