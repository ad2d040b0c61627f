"""The global step, and learning rates that change with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, get_default_graph, name_scope
from minigrad.core.graph import Graph
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.arithmetic import maximum, minimum
from minigrad.ops.comparisons import equal, where_v2
from minigrad.ops.elementary import ceil, cos, exp, floor, log
from minigrad.ops.shaping import cast, identity
from minigrad.variables.initializers import zeros_initializer
from minigrad.variables.scopes import get_variable
from minigrad.variables.variable import Variable

__all__ = [
    "cosine_decay",
    "cosine_decay_restarts",
    "create_global_step",
    "exponential_decay",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
    "inverse_time_decay",
    "natural_exp_decay",
    "piecewise_constant",
    "piecewise_constant_decay",
    "polynomial_decay",
]


def get_global_step(graph: Graph | None = None) -> Variable | None:
    """The variable that counts training steps: the one in its collection, or of that name."""
    graph = graph or get_default_graph()
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    found = found or graph.get_collection(GraphKeys.GLOBAL_VARIABLES, "global_step:0")
    return found[0] if found else None


def create_global_step(graph: Graph | None = None) -> Variable:
    if get_global_step(graph) is not None:
        raise ValueError("The graph already has a global step.")
    keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
    with (graph or get_default_graph()).as_default():
        return get_variable("global_step", [], dtypes.int64, zeros_initializer(), None, False, keys)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    found = get_global_step(graph)
    return create_global_step(graph) if found is None else found


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The step's value in a session."""
    return int(global_step_tensor if sess is None else sess.run(global_step_tensor))


def _schedule(
    name: str, rate: TensorLike, step: Any, formula: Callable[..., Tensor], *settings: Any
) -> Any:
    """Build `formula(rate, step, *settings)`, all in the rate's dtype."""
    if step is None:
        raise ValueError(f"{name} needs a global_step.")

    def build() -> Tensor:
        with name_scope(name, values=[rate, step]) as scope:
            first = convert_to_tensor(rate, name="learning_rate")
            return identity(
                formula(first, *(cast(x, first.dtype) for x in (step, *settings))), scope
            )

    # An eager tensor would never change, so there the result is a function that optimizers call.
    return build if get_default_graph().is_eager else build()


def _periods(step: Tensor, decay_steps: Tensor, staircase: bool) -> Any:
    return floor(step / decay_steps) if staircase else step / decay_steps


def _by_periods(default_name: str, formula: Callable[..., Tensor]) -> Callable[..., Any]:
    def schedule(
        learning_rate: TensorLike,
        global_step: Any,
        decay_steps: TensorLike,
        decay_rate: TensorLike,
        staircase: bool = False,
        name: str | None = None,
    ) -> Any:
        """A rate that falls with each `decay_steps`: smoothly or, with `staircase`, in steps."""

        def decayed(rate: Tensor, step: Tensor, period: Tensor, decay: Tensor) -> Tensor:
            return formula(rate, decay, _periods(step, period, staircase))

        return _schedule(
            name or default_name, learning_rate, global_step, decayed, decay_steps, decay_rate
        )

    return schedule


exponential_decay = _by_periods("ExponentialDecay", lambda rate, decay, n: rate * decay**n)
natural_exp_decay = _by_periods("NaturalExpDecay", lambda rate, decay, n: rate * exp(-decay * n))
inverse_time_decay = _by_periods("InverseTimeDecay", lambda rate, decay, n: rate / (1 + decay * n))


def polynomial_decay(
    learning_rate: TensorLike,
    global_step: Any,
    decay_steps: TensorLike,
    end_learning_rate: TensorLike = 0.0001,
    power: TensorLike = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """From `learning_rate` to `end_learning_rate` in `decay_steps`; with `cycle`, then again."""

    def decayed(rate: Tensor, step: Tensor, period: Tensor, end: Tensor, exponent: Tensor) -> Any:
        length = period * maximum(ceil(step / period), 1) if cycle else period
        return (rate - end) * (1 - minimum(step, length) / length) ** exponent + end

    settings = decay_steps, end_learning_rate, power
    return _schedule(name or "PolynomialDecay", learning_rate, global_step, decayed, *settings)


def cosine_decay(
    learning_rate: TensorLike,
    global_step: Any,
    decay_steps: TensorLike,
    alpha: TensorLike = 0.0,
    name: str | None = None,
) -> Any:
    """Half a cosine wave, from `learning_rate` down to `alpha` times that."""

    def decayed(rate: Tensor, step: Tensor, period: Tensor, least: Tensor) -> Any:
        return rate * ((1 - least) * _half_wave(minimum(step, period) / period) + least)

    return _schedule(name or "CosineDecay", learning_rate, global_step, decayed, decay_steps, alpha)


def _half_wave(share: Tensor) -> Any:
    return 0.5 * (1 + cos(math.pi * share))


def cosine_decay_restarts(
    learning_rate: TensorLike,
    global_step: Any,
    first_decay_steps: TensorLike,
    t_mul: TensorLike = 2.0,
    m_mul: TensorLike = 1.0,
    alpha: TensorLike = 0.0,
    name: str | None = None,
) -> Any:
    """`cosine_decay` over and over, each time `t_mul` times as long and `m_mul` times as high."""

    def decayed(rate: Tensor, step: Tensor, first: Tensor, t: Any, m: Any, least: Any) -> Any:
        elapsed, is_even = step / first, equal(t, 1)
        # The lengths are a geometric series, whose formulas fail when they are all alike.
        t = where_v2(is_even, 2, t)
        restarts = floor(where_v2(is_even, elapsed, log(1 - elapsed * (1 - t)) / log(t)))
        since = (elapsed - (1 - t**restarts) / (1 - t)) / t**restarts
        share = where_v2(is_even, elapsed - restarts, since)
        return rate * ((1 - least) * m**restarts * _half_wave(share) + least)

    settings = first_decay_steps, t_mul, m_mul, alpha
    return _schedule(name or "SGDRDecay", learning_rate, global_step, decayed, *settings)


def piecewise_constant(
    x: Any, boundaries: Sequence[TensorLike], values: Sequence[TensorLike], name: str | None = None
) -> Any:
    """`values[i]` while `x` is at most `boundaries[i]`, and the last value after them all."""
    if len(values) != len(boundaries) + 1:
        raise ValueError("piecewise_constant needs one more value than boundaries.")

    def build() -> Tensor:
        with name_scope(name, "PiecewiseConstant", [x]):
            step, result = convert_to_tensor(x), convert_to_tensor(values[-1])
            for boundary, value in reversed(list(zip(boundaries, values, strict=False))):
                result = where_v2(step <= boundary, value, result)
            return result

    return build if get_default_graph().is_eager else build()


piecewise_constant_decay = piecewise_constant
