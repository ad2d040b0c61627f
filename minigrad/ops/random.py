"""Random tensors. With a graph seed or an op seed, they are TensorFlow 1.15's very numbers."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import get_default_graph, name_scope
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.arithmetic import add, maximum
from minigrad.ops.philox import Stream
from minigrad.ops.rules import as_ints, known_count, known_shape, like_first, with_rank
from minigrad.ops.shaping import shape as shape_of
from minigrad.ops.slicing import slice_

__all__ = [
    "get_seed",
    "multinomial",
    "random_crop",
    "random_normal",
    "random_shuffle",
    "random_uniform",
    "set_random_seed",
    "truncated_normal",
]

_DEFAULT_GRAPH_SEED = 87654321
_LARGEST_SEED = 2**31 - 1

_define_random = partial(
    define_op,
    state=lambda op, session_state: Stream(op.attrs["seed"], op.attrs["seed2"]),
    gradient="it draws random numbers",
)


def set_random_seed(seed: int | None) -> None:
    """Make the random ops built in the default graph from now on repeatable."""
    get_default_graph().seed = seed


def get_seed(op_seed: int | None) -> tuple[int | None, int | None]:
    """The pair of seeds for the next random op: the graph's, and its own."""
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    first = _DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed
    second = graph.op_seed() if op_seed is None else op_seed
    seeds = int(first) % _LARGEST_SEED, int(second) % _LARGEST_SEED
    return (0, _LARGEST_SEED) if seeds == (0, 0) else seeds


def _seeds(op_seed: int | None) -> dict[str, Any]:
    seed, seed2 = get_seed(op_seed)
    return {"seed": seed or 0, "seed2": seed2 or 0}


def _shape_tensor(shape: TensorLike) -> Tensor:
    return convert_to_tensor(shape, name="shape", preferred_dtype=dtypes.int32)


def _draw_rule(shape: Spec, dtype: DType, **_: int) -> Spec:
    if not dtype.is_floating:
        raise TypeError(f"These random numbers are floats, not {dtype.name}.")
    return Spec(dtype, known_shape(shape))


def _define_draw(op_type: str, draw: Any) -> None:
    def kernel(stream: Stream, shape: Array, dtype: Any, seed: int, seed2: int) -> Any:
        sizes = as_ints(shape)
        return draw(stream, math.prod(sizes), np.dtype(dtype)).reshape(sizes)

    _define_random(op_type, "shape:#T", kernel=kernel, rule=_draw_rule, dtypes=dtypes.INDICES)


def _scaled(
    op_type: str, shape: Any, mean: Any, stddev: Any, dtype: Any, seed: int | None, name: str
) -> Tensor:
    with name_scope(name, values=[shape, mean, stddev]) as scope:
        shape, dtype = _shape_tensor(shape), as_dtype(dtype).base_dtype
        mean = convert_to_tensor(mean, dtype, "mean")
        stddev = convert_to_tensor(stddev, dtype, "stddev")
        return add(apply(op_type, shape, dtype=dtype, **_seeds(seed)) * stddev, mean, scope)


def random_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers, drawn anew in each run."""
    name = name or "random_normal"
    return _scaled("RandomStandardNormal", shape, mean, stddev, dtype, seed, name)


_define_draw("RandomStandardNormal", Stream.normal)


def truncated_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers, none further than two deviations from the mean."""
    return _scaled("TruncatedNormal", shape, mean, stddev, dtype, seed, name or "truncated_normal")


_define_draw("TruncatedNormal", Stream.truncated_normal)


def random_uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers spread evenly from `minval` up to, but without, `maxval`: 1 by default for floats."""
    dtype = as_dtype(dtype).base_dtype
    if maxval is None and dtype.is_integer:
        raise ValueError("Random integers need a maxval.")
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        shape = _shape_tensor(shape)
        low = convert_to_tensor(minval, dtype, "min")
        high = convert_to_tensor(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return apply("RandomUniformInt", shape, low, high, name=scope, **_seeds(seed))
        unit = apply("RandomUniform", shape, dtype=dtype, **_seeds(seed))
        return add(unit * (high - low), low, scope)


_define_draw("RandomUniform", Stream.uniform)


def _uniform_ints(
    stream: Stream, shape: Array, low: Array, high: Array, seed: int, seed2: int
) -> Any:
    sizes = as_ints(shape)
    count = math.prod(sizes)
    if count and low >= high:
        raise ValueError(f"minval ({low}) must be less than maxval ({high})")
    offsets = stream.integers(count, low.dtype) % max(1, int(high) - int(low))
    return (low + offsets.astype(low.dtype)).reshape(sizes)


def _uniform_ints_rule(shape: Spec, low: Spec, high: Spec, **_: int) -> Spec:
    if low.dtype.base_dtype not in dtypes.INDICES:
        raise ValueError("random integers are int32 or int64")
    for bound in (low, high):
        with_rank(bound, 0, "each bound")
    return Spec(low.dtype, known_shape(shape))


_define_random(
    "RandomUniformInt",
    "shape:#T minval:Tout maxval:Tout",
    kernel=_uniform_ints,
    rule=_uniform_ints_rule,
    dtypes=dtypes.INDICES,
)


def random_shuffle(value: TensorLike, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order."""
    return apply("RandomShuffle", value, name=name, **_seeds(seed))


def _shuffle(stream: Stream, value: Array, seed: int, seed2: int) -> Array:
    if value.size <= 1 or len(value) <= 1:
        return value.copy()
    return value.take(stream.permutation(len(value)), axis=0)


_define_random("RandomShuffle", "value", kernel=_shuffle, rule=like_first)


def random_crop(
    value: TensorLike, size: TensorLike, seed: int | None = None, name: str | None = None
) -> Tensor:
    """A box of shape `size`, from a random place in `value`."""
    with name_scope(name, "random_crop", [value, size]) as scope:
        value, size = convert_to_tensor(value), convert_to_tensor(size, dtypes.int32)
        places = maximum(shape_of(value) - size + 1, 1)  # the slice refuses a box that is too large
        draws = random_uniform(shape_of(places), 0, dtypes.int32.max, dtypes.int32, seed)
        return slice_(value, draws % places, size, scope)


def multinomial(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    """For each row of `logits`, `num_samples` classes drawn with the odds `softmax(logits)`."""
    with name_scope(name, "multinomial", [logits]):
        logits, dtype = convert_to_tensor(logits, name="logits"), output_dtype or dtypes.int64
        return apply(
            "Multinomial", logits, num_samples, output_dtype=as_dtype(dtype), **_seeds(seed)
        )


def _multinomial(
    stream: Stream, logits: Array, num_samples: Array, output_dtype: Any, seed: int, seed2: int
) -> Array:
    rows, samples = len(logits), int(num_samples)
    if not np.isfinite(logits).all():  # a class with such a logit is never drawn
        logits = np.where(np.isfinite(logits), logits, -np.inf)
    totals = np.subtract(logits, logits.max(axis=1, keepdims=True), dtype=np.float64)
    np.cumsum(np.exp(totals, out=totals), axis=1, out=totals)
    # TensorFlow rounds each row's share of the stream up to a whole block, and doubles it.
    reserved = 2 * rows * (samples + -samples % 4)
    draws = stream.uniform(rows * samples, np.dtype(np.float64), reserved).reshape(rows, samples)
    classes = np.empty((rows, samples), output_dtype)
    for row in range(rows):
        classes[row] = np.searchsorted(totals[row], draws[row] * totals[row, -1], side="right")
    return classes


def _multinomial_rule(logits: Spec, num_samples: Spec, output_dtype: DType, **_: int) -> Spec:
    return Spec(
        output_dtype, (with_rank(logits, 2, "logits")[0], known_count(num_samples, "num_samples"))
    )


_define_random(
    "Multinomial",
    "logits num_samples:int32",
    kernel=_multinomial,
    rule=_multinomial_rule,
    dtypes=dtypes.REALS,
)
