"""The initializers and regularizers of `tf.contrib.layers`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, add_to_collection, get_collection, name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.nn.regularization import l2_loss
from minigrad.ops.arithmetic import add_n, multiply
from minigrad.ops.constants import constant
from minigrad.ops.elementary import abs_
from minigrad.ops.reductions import reduce_sum
from minigrad.variables import initializers

__all__ = [
    "apply_regularization",
    "l1_l2_regularizer",
    "l1_regularizer",
    "l2_regularizer",
    "sum_regularizer",
    "variance_scaling_initializer",
    "xavier_initializer",
    "xavier_initializer_conv2d",
]

Regularizer = Callable[[Any], Tensor | None]


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> initializers.Initializer:
    """He's initializer by default. It makes up for truncation by a rounder factor than tf's."""
    scale = factor if uniform else factor * 1.3 * math.pow(initializers.TRUNCATED_DEVIATION, 2)
    distribution = "uniform" if uniform else "truncated_normal"
    return initializers.variance_scaling_initializer(scale, mode.lower(), distribution, seed, dtype)


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> initializers.Initializer:
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer


def _scaled(
    penalty: Callable[[Any], Tensor], scale: TensorLike, name: str | None, default_name: str
) -> Regularizer:
    if isinstance(scale, Integral) or (isinstance(scale, Real) and scale < 0):
        raise ValueError(f"A regularizer's scale is a float from 0.0 up, not {scale!r}.")

    def regularizer(weights: Any) -> Tensor | None:
        if isinstance(scale, Real) and scale == 0:
            return None
        with name_scope(name, default_name, [weights]) as scope:
            factor = convert_to_tensor(scale, weights.dtype, "scale")
            return multiply(factor, penalty(weights), scope)

    return regularizer


def l1_regularizer(scale: TensorLike, scope: str | None = None) -> Regularizer:
    """A function that gives `scale` times the sum of its argument's magnitudes."""
    return _scaled(lambda weights: reduce_sum(abs_(weights)), scale, scope, "l1_regularizer")


def l2_regularizer(scale: TensorLike, scope: str | None = None) -> Regularizer:
    """A function that gives `scale` times half the sum of its argument's squares."""
    return _scaled(l2_loss, scale, scope, "l2_regularizer")


def l1_l2_regularizer(
    scale_l1: TensorLike = 1.0, scale_l2: TensorLike = 1.0, scope: str | None = None
) -> Regularizer:
    both = [l1_regularizer(scale_l1), l2_regularizer(scale_l2)]
    return sum_regularizer(both, scope or "l1_l2_regularizer")


def sum_regularizer(regularizer_list: Sequence[Any], scope: str | None = None) -> Regularizer:
    def regularizer(weights: Any) -> Tensor | None:
        with name_scope(scope, "sum_regularizer", [weights]) as name:
            penalties = [each(weights) for each in regularizer_list if each is not None]
            present = [penalty for penalty in penalties if penalty is not None]
            return add_n(present, name) if present else None

    return regularizer


def apply_regularization(regularizer: Regularizer, weights_list: Any = None) -> Tensor:
    """The sum of the penalties, which also joins the collection REGULARIZATION_LOSSES."""
    weights_list = weights_list or get_collection(GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("There are no weights to regularize: pass them as weights_list.")
    with name_scope("get_regularization_penalty", values=weights_list) as scope:
        penalties = map(regularizer, weights_list)
        total = add_n([constant(0.0) if p is None else p for p in penalties], scope)
        add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
        return total
