"""Comparisons, logic, and choosing between values by a condition."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, REALS, Array
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import maximum, minimum
from minigrad.ops.broadcasting import broadcasting
from minigrad.ops.constants import zeros_like
from minigrad.ops.elementary import Unary
from minigrad.ops.rules import all_alike, elementwise, predicate

__all__ = [
    "clip_by_value",
    "equal",
    "greater",
    "greater_equal",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
    "where",
    "where_v2",
]

_TRUE_OR_FALSE = "its result is true or false"


class Binary(Protocol):
    def __call__(self, x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor: ...


def _test(op_type: str, signature: str, kernel: np.ufunc, allowed: Any = None) -> Any:
    """Define an op that answers a question about each element; return its function."""

    def of_one(x: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, name=name)

    def of_two(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, y, name=name)

    define_op(
        op_type, signature, kernel=kernel, rule=predicate, gradient=_TRUE_OR_FALSE, dtypes=allowed
    )
    function = of_one if kernel.nin == 1 else of_two
    function.__name__ = function.__qualname__ = kernel.__name__
    function.__doc__ = f"The {op_type} op, element by element."
    return function


equal: Binary = _test("Equal", "x y", np.equal)
not_equal: Binary = _test("NotEqual", "x y", np.not_equal)
less: Binary = _test("Less", "x y", np.less, REALS)
less_equal: Binary = _test("LessEqual", "x y", np.less_equal, REALS)
greater: Binary = _test("Greater", "x y", np.greater, REALS)
greater_equal: Binary = _test("GreaterEqual", "x y", np.greater_equal, REALS)
logical_and: Binary = _test("LogicalAnd", "x:bool y:bool", np.logical_and)
logical_or: Binary = _test("LogicalOr", "x:bool y:bool", np.logical_or)
logical_not: Unary = _test("LogicalNot", "x:bool", np.logical_not)
is_nan: Unary = _test("IsNan", "x", np.isnan, FLOATS)
is_inf: Unary = _test("IsInf", "x", np.isinf, FLOATS)
is_finite: Unary = _test("IsFinite", "x", np.isfinite, FLOATS)


@registered
def logical_xor(x: TensorLike, y: TensorLike, name: str | None = "LogicalXor") -> Tensor:
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)


def where(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None
) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; alone, the coordinates where it holds.

    Nothing broadcasts, but a vector `condition` chooses whole rows. `where_v2` broadcasts.
    """
    if x is None and y is None:
        return apply("Where", condition, name=name)
    if x is None or y is None:
        raise ValueError("where takes both x and y, or neither.")
    return apply("Select", condition, x, y, name=name)


def _select(condition: Array, x: Array, y: Array) -> Array:
    if 0 < condition.ndim < x.ndim:
        condition = condition.reshape(condition.shape + (1,) * (x.ndim - 1))
    return np.where(condition, x, y)


def _select_rule(condition: Spec, x: Spec, y: Spec) -> Spec:
    dims = all_alike(x, y).dims
    if condition.dims is not None and len(condition.dims) == 1 and dims != ():
        dims = dims and shapes.merge(dims, condition.dims + (None,) * (len(dims) - 1))
    elif condition.dims:
        dims = shapes.merge(dims, condition.dims)
    return Spec(x.dtype, dims)


def _select_gradient(op: Operation, grad: Tensor) -> list[Any]:
    condition, zeros = op.inputs[0], zeros_like(grad)
    return [None, lambda: where(condition, grad, zeros), lambda: where(condition, zeros, grad)]


define_op(
    "Select",
    "condition:bool t e",
    kernel=_select,
    rule=_select_rule,
    gradient=_select_gradient,
    strict_shapes=True,
)

define_op(
    "Where",
    "input",
    kernel=lambda x: np.argwhere(x).astype(np.int64),
    rule=lambda x: Spec(dtypes.int64, (None, None if x.dims is None else len(x.dims))),
    gradient="its result is coordinates",
)


def where_v2(
    condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None
) -> Tensor:
    """Like `where`, but the three inputs broadcast."""
    if x is None or y is None:
        return where(condition, x, y, name)
    return apply("SelectV2", condition, x, y, name=name)


define_op(
    "SelectV2",
    "condition:bool t e",
    kernel=lambda condition, x, y: np.where(condition, x, y),
    rule=lambda condition, x, y: elementwise(x, y, condition),
    gradient=broadcasting(
        None,
        lambda grad, condition, x, y: where_v2(condition, grad, 0),
        lambda grad, condition, x, y: where_v2(condition, 0, grad),
    ),
)


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Any:
    """`t`, held between two bounds."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        is_sparse = hasattr(t, "with_values")
        values = convert_to_tensor(t.values if is_sparse else t, name="t")
        clipped = maximum(minimum(values, clip_value_max), clip_value_min, scope)
        shapes.merge(values.dims, clipped.dims)
        return t.with_values(clipped) if is_sparse else clipped
