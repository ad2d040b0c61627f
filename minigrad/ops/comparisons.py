"""Comparisons, logic, and choosing between values by a condition."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, REALS, Array
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import maximum, minimum, multiply
from minigrad.ops.broadcasting import broadcasting
from minigrad.ops.constants import zeros_like
from minigrad.ops.elementary import Unary, log
from minigrad.ops.rules import TRUE_OR_FALSE, all_alike, elementwise, predicate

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
    "multiply_no_nan",
    "not_equal",
    "where",
    "where_v2",
    "xdivy",
    "xlogy",
]

_WORTH_NOT_BRANCHING = 1 << 12


class Binary(Protocol):
    def __call__(self, x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor: ...


def _test(op_type: str, signature: str, kernel: np.ufunc, allowed: Any = None) -> Any:
    """Define an op that answers a question about each element; return its function."""

    def of_one(x: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, name=name)

    def of_two(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, y, name=name)

    define_op(
        op_type, signature, kernel=kernel, rule=predicate, gradient=TRUE_OR_FALSE, dtypes=allowed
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


def _choose(condition: Array, x: Array, y: Array) -> Any:
    """`np.where`. That branches on each element, and a processor mispredicts half of a random
    condition. Arithmetic on the elements' bits has no branches, and keeps inf and NaN apart.
    """
    if condition.size < _WORTH_NOT_BRANCHING or x.dtype.kind not in "fiu":
        return np.where(condition, x, y)
    x_bits, y_bits = x.view(f"u{x.itemsize}"), y.view(f"u{y.itemsize}")
    bits = (x_bits ^ y_bits) * condition
    bits ^= y_bits
    return bits.view(x.dtype)


def _select(condition: Array, x: Array, y: Array) -> Any:
    if 0 < condition.ndim < x.ndim:
        condition = condition.reshape(condition.shape + (1,) * (x.ndim - 1))
    return _choose(condition, x, y)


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
    kernel=lambda x: np.argwhere(x).astype(np.int64, copy=False),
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
    kernel=_choose,
    rule=lambda condition, x, y: elementwise(x, y, condition),
    gradient=broadcasting(
        None,
        lambda grad, condition, x, y: where_v2(condition, grad, 0),
        lambda grad, condition, x, y: where_v2(condition, 0, grad),
    ),
)


def multiply_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x * y`, but 0 where `y` is 0, even if `x` is inf or NaN."""
    with name_scope(name, "multiply_no_nan", [x, y]) as scope:
        x, y = convert_alike(x=x, y=y)
        return multiply(where_v2(equal(y, 0) & ~is_finite(x), 0, x), y, scope)


def xlogy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x * log(y)`, but 0 where `x` is 0."""
    return _unless_zero(lambda x, y: x * log(y), x, y, name or "Xlogy")


def xdivy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """`x / y`, but 0 where `x` is 0."""
    return _unless_zero(lambda x, y: x / y, x, y, name or "Xdivy")


def _unless_zero(function: Any, x: TensorLike, y: TensorLike, name: str) -> Tensor:
    with name_scope(name, values=[x, y]) as scope:
        x, y = convert_alike(x=x, y=y)
        is_zero = equal(x, 0)
        # The inner choice keeps a NaN that is not chosen out of the gradient.
        return where_v2(is_zero, 0, function(x, where_v2(is_zero, 1, y)), scope)


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Any:
    """`t`, held between two bounds."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        is_sparse = isinstance(t, IndexedSlices)
        values = convert_to_tensor(t.values if is_sparse else t, name="t")
        clipped = maximum(minimum(values, clip_value_max), clip_value_min, scope)
        if not shapes.compatible(values.dims, clipped.dims):
            raise ValueError(f"The bounds must broadcast to the shape of {values!r}.")
        return t.with_values(clipped) if is_sparse else clipped
