"""Bringing values to a standard mean, variance or length."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import maximum, multiply, square, squared_difference
from minigrad.ops.constants import ones
from minigrad.ops.convolution import conv2d
from minigrad.ops.diagonals import matrix_band_part
from minigrad.ops.elementary import rsqrt
from minigrad.ops.reductions import reduce_mean, reduce_sum
from minigrad.ops.rules import either_keyword, with_rank
from minigrad.ops.shaping import cast, shape, squeeze

__all__ = ["batch_normalization", "l2_normalize", "local_response_normalization", "lrn", "moments"]


def moments(
    x: TensorLike,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the population variance along `axes`. No `shift` would change either."""
    keep = either_keyword("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "moments", [x]):
        given = convert_to_tensor(x, name="x")
        is_half = given.dtype.base_dtype is dtypes.float16  # its squares would overflow
        values = cast(given, dtypes.float32) if is_half else given
        mean = reduce_mean(values, axes, keepdims=True, name="mean")
        variance = reduce_mean(squared_difference(values, mean), axes, True, "variance")
        if not keep:  # checkpoints name a moving average of either after its Squeeze
            drop: Any = reduce_sum if isinstance(axes, Tensor) else squeeze
            mean, variance = drop(mean, axes), drop(variance, axes)
        return cast(mean, given.dtype), cast(variance, given.dtype)


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: TensorLike,
    name: str | None = None,
) -> Tensor:
    """`(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`; the last two may be None.

    The small tensors are combined first, so that `x` is only multiplied once and added to once.
    """
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x = convert_to_tensor(x, name="x")
        factor = rsqrt(convert_to_tensor(variance + variance_epsilon, preferred_dtype=x.dtype))
        if scale is not None:
            factor = factor * scale
        scaled, centre = x * cast(factor, x.dtype), factor * mean
        result: Tensor = scaled + cast(-centre if offset is None else offset - centre, x.dtype)
        return result


def l2_normalize(
    x: TensorLike,
    axis: Any = None,
    epsilon: TensorLike = 1e-12,
    name: str | None = None,
    dim: Any = None,
) -> Tensor:
    """`x` over its length along `axis`, where a squared length counts as at least `epsilon`."""
    axis = either_keyword("axis", axis, "dim", dim)
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squares = reduce_sum(square(x), axis, keepdims=True)
        return multiply(x, rsqrt(maximum(squares, epsilon)), scope)


def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """`x / (bias + alpha * s) ** beta`, with `s` the sum of squares over the nearby channels."""
    if depth_radius < 0:
        raise ValueError(f"depth_radius cannot be negative, but is {depth_radius}.")
    settings = {"bias": float(bias), "alpha": float(alpha), "beta": float(beta)}
    return apply("LRN", input, name=name, depth_radius=int(depth_radius), **settings)


lrn = local_response_normalization


def _lrn(x: Array, depth_radius: int, bias: float, alpha: float, beta: float) -> Any:
    channels = np.arange(x.shape[3])
    is_near = abs(channels[:, None] - channels) <= depth_radius
    sums = np.square(x).reshape(-1, x.shape[3]).dot(is_near.astype(x.dtype)).reshape(x.shape)
    return x * (bias + alpha * sums) ** -beta


def _lrn_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    x, y = op.inputs[0], op.outputs[0]
    radius, bias, alpha, beta = map(op.get_attr, ["depth_radius", "bias", "alpha", "beta"])
    depth = shape(x)[3]
    reach = depth - maximum(depth - radius, 0)
    is_near = matrix_band_part(ones([1, 1, depth, depth], x.dtype), reach, reach)

    def sum_nearby(images: Tensor) -> Tensor:
        return conv2d(images, is_near, 1, "VALID")

    base = bias + alpha * sum_nearby(square(x))
    return [grad * base**-beta - 2 * alpha * beta * x * sum_nearby(grad * y / base)]


define_op(
    "LRN",
    "input",
    kernel=_lrn,
    rule=lambda x, **_: Spec(x.dtype, with_rank(x, 4)),
    gradient=_lrn_gradient,
    dtypes=FLOATS,
)
