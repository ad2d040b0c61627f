"""Arithmetic, element by element. The inputs share a dtype, and broadcast as in NumPy."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import NUMBERS, REALS, Array
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.registry import define_op, registered
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.broadcasting import broadcasting
from minigrad.ops.rules import STEPWISE, all_alike, elementwise
from minigrad.ops.shaping import cast, identity

__all__ = [
    "add",
    "add_n",
    "div",
    "div_no_nan",
    "divide",
    "floor_div",
    "floordiv",
    "floormod",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "realdiv",
    "scalar_mul",
    "square",
    "squared_difference",
    "subtract",
    "truediv",
    "truncatediv",
    "truncatemod",
]

define_elementwise = partial(define_op, rule=elementwise, dtypes=NUMBERS)


@registered
def add(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return apply("Add", x, y, name=name)


# TensorFlow has two types for one sum: `tf.add` makes an Add, and `+` an AddV2.
for add_type in ("Add", "AddV2"):
    define_elementwise(
        add_type,
        "x y",
        kernel=np.add,
        gradient=broadcasting(lambda grad, x, y: grad, lambda grad, x, y: grad),
        dtypes=NUMBERS | {dtypes.string},
    )


def subtract(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return apply("Sub", x, y, name=name)


define_elementwise(
    "Sub",
    "x y",
    kernel=np.subtract,
    gradient=broadcasting(lambda grad, x, y: grad, lambda grad, x, y: -grad),
)


def multiply(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return apply("Mul", x, y, name=name)


define_elementwise(
    "Mul",
    "x y",
    kernel=np.multiply,
    gradient=broadcasting(lambda grad, x, y: grad * y, lambda grad, x, y: grad * x),
)


def scalar_mul(scalar: TensorLike, x: TensorLike, name: str | None = None) -> Any:
    """`scalar * x`, which keeps a sparse gradient sparse."""
    scalar = convert_to_tensor(scalar, x.dtype, "scalar")
    if scalar.dims not in ((), None):
        raise ValueError(f"scalar_mul takes a scalar first, not {scalar!r}.")
    if isinstance(x, IndexedSlices):
        return x.with_values(multiply(scalar, x.values, name))
    return multiply(scalar, x, name)


def negative(x: TensorLike, name: str | None = None) -> Tensor:
    return apply("Neg", x, name=name)


define_elementwise("Neg", "x", kernel=np.negative, gradient=lambda op, grad: [-grad])


@registered
def square(x: TensorLike, name: str | None = None) -> Tensor:
    return apply("Square", x, name=name)


define_elementwise(
    "Square", "x", kernel=np.square, gradient=lambda op, grad: [grad * 2 * op.inputs[0]]
)


def squared_difference(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return apply("SquaredDifference", x, y, name=name)


define_elementwise(
    "SquaredDifference",
    "x y",
    kernel=lambda x, y: np.square(x - y),
    gradient=broadcasting(
        lambda grad, x, y: grad * 2 * (x - y), lambda grad, x, y: grad * -2 * (x - y)
    ),
)


def pow_(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x ** y`: `tf.pow`."""
    return apply("Pow", x, y, name=name)


def _log_or_zero(x: Tensor) -> Tensor:
    """The exponent's gradient is taken to be 0 where the base has no logarithm."""
    return apply("Log", apply("SelectV2", x > 0, x, 1))


define_elementwise(
    "Pow",
    "x y",
    kernel=np.power,
    gradient=broadcasting(
        lambda grad, x, y: grad * y * x ** (y - 1),
        lambda grad, x, y: grad * x**y * _log_or_zero(x),
    ),
)


def maximum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The larger of the two. In a tie, the gradient goes to `x`."""
    return apply("Maximum", x, y, name=name)


def _only_where(condition: Tensor, grad: Tensor) -> Tensor:
    return apply("SelectV2", condition, grad, 0)


define_elementwise(
    "Maximum",
    "x y",
    kernel=np.maximum,
    gradient=broadcasting(
        lambda grad, x, y: _only_where(x >= y, grad), lambda grad, x, y: _only_where(x < y, grad)
    ),
    dtypes=REALS,
)


def minimum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The smaller of the two. In a tie, the gradient goes to `x`."""
    return apply("Minimum", x, y, name=name)


define_elementwise(
    "Minimum",
    "x y",
    kernel=np.minimum,
    gradient=broadcasting(
        lambda grad, x, y: _only_where(x <= y, grad), lambda grad, x, y: _only_where(x > y, grad)
    ),
    dtypes=REALS,
)


def add_n(inputs: Sequence[TensorLike], name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("add_n takes a list of at least one tensor.")
    if len(inputs) == 1:
        return identity(inputs[0], name) if name else convert_to_tensor(inputs[0])
    return apply("AddN", inputs, name=name)


define_op(
    "AddN",
    "inputs:T*",
    kernel=lambda *inputs: reduce(operator.add, inputs),
    rule=all_alike,
    gradient=lambda op, grad: [grad] * len(op.inputs),
    dtypes=NUMBERS,
    view=True,
    strict_shapes=True,
)


def realdiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return apply("RealDiv", x, y, name=name)


define_elementwise(
    "RealDiv",
    "x y",
    kernel=np.divide,
    gradient=broadcasting(lambda grad, x, y: grad / y, lambda grad, x, y: -grad * (x / y / y)),
    dtypes=dtypes.INEXACT,
)


@registered
def truediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x / y`, as in Python 3: integers are made floats first."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = convert_alike(x=x, y=y)
        if x.dtype.is_integer:
            wide_enough = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
            x, y = cast(x, wide_enough), cast(y, wide_enough)
        return realdiv(x, y, scope)


divide = truediv


def div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x / y`, as in Python 2: integers are rounded down."""
    with name_scope(name, "div", [x, y]) as scope:
        x, y = convert_alike(x=x, y=y)
        return (floor_div if x.dtype.is_integer else realdiv)(x, y, scope)


def div_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x / y`, but 0 where `y` is 0."""
    with name_scope(name, "div_no_nan", [x, y]) as scope:
        x, y = convert_alike(x=x, y=y)
        return apply("DivNoNan", x, y, name=scope)


define_elementwise(
    "DivNoNan",
    "x y",
    kernel=lambda x, y: np.where(y == 0, y, x / y),
    gradient=broadcasting(
        lambda grad, x, y: div_no_nan(grad, y),
        lambda grad, x, y: -grad * div_no_nan(div_no_nan(x, y), y),
    ),
    dtypes=dtypes.FLOATS,
)


def _divisor(y: Array) -> Array:
    if y.dtype.kind != "f" and not np.all(y):
        raise ValueError("integer division by zero")
    return y


def floor_div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x // y`: the quotient, rounded down."""
    return apply("FloorDiv", x, y, name=name)


@registered
def floordiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return floor_div(x, y, name or "floordiv")


define_elementwise(
    "FloorDiv",
    "x y",
    kernel=lambda x, y: np.floor(x / y) if x.dtype.kind == "f" else x // _divisor(y),
    gradient=STEPWISE,
    dtypes=REALS,
)


def floormod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x % y`: the remainder, with the sign of `y`."""
    return apply("FloorMod", x, y, name=name)


mod = floormod

define_elementwise(
    "FloorMod",
    "x y",
    kernel=lambda x, y: x % _divisor(y),
    gradient=broadcasting(lambda grad, x, y: grad, lambda grad, x, y: -grad * (x // y)),
    dtypes=REALS,
)


def truncatediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The quotient of integers, rounded toward zero as in C."""
    return apply("TruncateDiv", x, y, name=name)


def divide_toward_zero(x: Array, y: Any) -> Any:
    if x.dtype.itemsize <= 4:  # float64 holds these exactly, and divides far more quickly
        return (x / y).astype(x.dtype)
    return (x - np.fmod(x, y)) // y


define_elementwise(
    "TruncateDiv",
    "x y",
    kernel=lambda x, y: divide_toward_zero(x, _divisor(y)),
    gradient=STEPWISE,
    dtypes=dtypes.INTEGERS,
)


def truncatemod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The remainder, with the sign of `x` as in C."""
    return apply("TruncateMod", x, y, name=name)


define_elementwise(
    "TruncateMod",
    "x y",
    kernel=lambda x, y: np.fmod(x, _divisor(y)),
    gradient="TensorFlow gives it none; use tf.mod",
    dtypes=REALS,
)
