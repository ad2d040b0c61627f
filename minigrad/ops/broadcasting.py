"""Broadcasting, and its mirror image in the backward pass.

When an op uses one element many times, that element's gradient is the sum over all its uses.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.rules import as_ints, known_shape
from minigrad.ops.shaping import shape as shape_of
from minigrad.ops.summing import sum_over

__all__ = ["broadcast_to", "sum_to_shape_of"]


def broadcast_to(input: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """`input`, repeated to fill `shape`."""
    return apply("BroadcastTo", input, shape, name=name)


def _broadcast_to_rule(x: Spec, shape: Spec) -> Spec:
    dims = known_shape(shape)
    if not shapes.compatible(shapes.broadcast(x.dims, dims), dims):
        raise ValueError(f"it does not broadcast to {shapes.show(dims)}")
    return Spec(x.dtype, dims)


define_op(
    "BroadcastTo",
    "input shape:#Tidx",
    kernel=lambda x, shape: np.broadcast_to(x, as_ints(shape)),
    rule=_broadcast_to_rule,
    gradient=lambda op, grad: [sum_to_shape_of(op.inputs[0], grad), None],
    view=True,
)


def sum_to_shape_of(x: Tensor, grad: Tensor) -> Tensor:
    """Sum `grad` over the axes along which `x` was broadcast."""
    return apply("SumToShape", grad, shape_of(x))


def _sum_to_shape(x: Array, shape: Array) -> Any:
    wanted, found = as_ints(shape), x.shape
    if found == wanted:
        return x
    padded = (1,) * (len(found) - len(wanted)) + wanted
    axes = tuple([axis for axis, size in enumerate(padded) if size == 1])
    return sum_over(x, axes, keep_dims=False).reshape(wanted)


define_op(
    "SumToShape",
    "input shape:#Tidx",
    kernel=_sum_to_shape,
    rule=lambda x, shape: Spec(x.dtype, known_shape(shape)),
    gradient=lambda op, grad: [broadcast_to(grad, shape_of(op.inputs[0])), None],
    view=True,
)


def broadcasting(*rules: Callable[..., Tensor] | None) -> Callable[..., list[Any]]:
    """The gradient of a broadcasting op, from a rule per input: `(grad, *inputs) -> tensor`."""

    def for_input(op: Operation, grad: Tensor, position: int) -> Tensor | None:
        rule, x = rules[position], op.inputs[position]
        if rule is None:
            return None
        spread = rule(grad, *op.inputs)
        is_stretched = any(shapes.may_stretch(x.dims, y.dims) for y in op.inputs if y is not x)
        return sum_to_shape_of(x, spread) if is_stretched else spread

    return lambda op, grad: [partial(for_input, op, grad, i) for i in range(len(rules))]
