"""Two guards against overfitting: dropout, and a penalty on large weights."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operand, Tensor, TensorLike
from minigrad.ops.random import random_uniform
from minigrad.ops.shaping import cast, shape

__all__ = ["dropout", "l2_loss"]


def dropout(
    x: TensorLike,
    keep_prob: TensorLike = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: TensorLike = None,
) -> Tensor:
    """Zero each element with probability `rate`, and scale up the rest to keep the mean.

    `keep_prob` is `1 - rate`. Along an axis where `noise_shape` is 1, elements drop together.
    """
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes either keep_prob or rate, which is 1 - keep_prob.")
    rate = 1.0 - keep_prob if rate is None else rate
    check_rate(rate)
    with name_scope(name, "dropout", [x]):
        values = convert_to_tensor(x, name="x")
        if not values.dtype.is_floating:
            raise ValueError(f"dropout scales what it keeps, so it needs floats, not {values!r}.")
        if isinstance(rate, Real) and rate == 0:
            return values
        rate = convert_to_tensor(rate, values.dtype, "rate")
        if rate.dims:
            raise ValueError(f"The rate of dropout is one number, not {rate!r}.")
        noise = random_uniform(_noise_shape(values, noise_shape), dtype=values.dtype, seed=seed)
        scale, is_kept = 1 / (1 - rate), noise >= rate
        result: Tensor = values * scale * cast(is_kept, values.dtype)
        result.set_shape(values.shape)
        return result


def check_rate(rate: Any) -> None:
    if isinstance(rate, Real) and not 0 <= float(rate) < 1:
        raise ValueError(f"The rate of dropout, 1 - keep_prob, must be in [0, 1), not {rate}.")


def _noise_shape(x: Tensor, noise_shape: Any) -> Any:
    """None, for the whole or for one size, stands for what `x` has."""
    if noise_shape is None or isinstance(noise_shape, Operand):
        return shape(x) if noise_shape is None else noise_shape
    if isinstance(noise_shape, shapes.TensorShape):
        noise_shape = noise_shape.as_list()
    return [shape(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]


def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    """Half the sum of the squares."""
    return apply("L2Loss", t, name=name)


define_op(
    "L2Loss",
    "t",
    kernel=lambda t: np.vdot(t, t) / 2,
    rule=lambda t: Spec(t.dtype, ()),
    gradient=lambda op, grad: [op.inputs[0] * grad],
    dtypes=FLOATS,
)
