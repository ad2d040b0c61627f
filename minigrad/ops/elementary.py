"""Roots, exponentials, trigonometry and rounding, element by element."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.dtypes import FLOATS, INEXACT, NUMBERS, REALS, Array
from minigrad.core.registry import define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import define_elementwise
from minigrad.ops.broadcasting import broadcasting
from minigrad.ops.constants import zeros_like
from minigrad.ops.rules import STEPWISE, like_first

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "cos",
    "cosh",
    "erf",
    "exp",
    "expm1",
    "floor",
    "log",
    "log1p",
    "reciprocal",
    "rint",
    "rsqrt",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "tan",
]


class Unary(Protocol):
    def __call__(self, x: TensorLike, name: str | None = None) -> Tensor: ...


def unary(
    op_type: str,
    kernel: Callable[..., Any],
    rule: Callable[[Tensor, Tensor, Tensor], Tensor] | str,
    dtypes: Any = INEXACT,
) -> Unary:
    """Define the op `y = kernel(x)` with the gradient `rule(grad, x, y)`; return its function."""

    def gradient(op: Operation, grad: Tensor) -> list[Tensor]:
        assert callable(rule)
        return [rule(grad, op.inputs[0], op.outputs[0])]

    def function(x: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, name=name)

    gradient.__wrapped__ = rule  # type: ignore[attr-defined]  # so that `inspect` shows the rule
    function.__name__ = function.__qualname__ = op_type.lower()
    function.__doc__ = f"The {op_type} op, element by element."
    differentiate = gradient if callable(rule) else rule
    define_op(op_type, "x", kernel=kernel, rule=like_first, gradient=differentiate, dtypes=dtypes)
    return function


abs_ = unary("Abs", np.abs, lambda grad, x, y: grad * sign(x), REALS)
sign: Unary = unary("Sign", np.sign, lambda grad, x, y: zeros_like(x), NUMBERS)
reciprocal = unary("Reciprocal", np.reciprocal, lambda grad, x, y: -grad * y * y)

sqrt = unary("Sqrt", np.sqrt, lambda grad, x, y: apply("SqrtGrad", y, grad))
rsqrt = unary("Rsqrt", lambda x: 1 / np.sqrt(x), lambda grad, x, y: grad * -0.5 * y * y * y)

# A zero gradient stays zero even at sqrt(0), so `where(x > 0, sqrt(x), x)` leaks no NaN.
define_elementwise(
    "SqrtGrad",
    "y dy",
    kernel=lambda y, dy: np.where(dy == 0, dy, 0.5 * dy / y),
    gradient=lambda op, grad: [
        lambda: -grad * op.outputs[0] / op.inputs[0],
        lambda: apply("SqrtGrad", op.inputs[0], grad),
    ],
    dtypes=INEXACT,
)

exp = unary("Exp", np.exp, lambda grad, x, y: grad * y)
expm1 = unary("Expm1", np.expm1, lambda grad, x, y: grad * exp(x))
log = unary("Log", np.log, lambda grad, x, y: grad / x)
log1p = unary("Log1p", np.log1p, lambda grad, x, y: grad / (1 + x))

sin: Unary = unary("Sin", np.sin, lambda grad, x, y: grad * cos(x))
cos: Unary = unary("Cos", np.cos, lambda grad, x, y: -grad * sin(x))
tan = unary("Tan", np.tan, lambda grad, x, y: grad * (1 + y * y))
asin = unary("Asin", np.arcsin, lambda grad, x, y: grad * rsqrt(1 - x * x))
acos = unary("Acos", np.arccos, lambda grad, x, y: -grad * rsqrt(1 - x * x))
atan = unary("Atan", np.arctan, lambda grad, x, y: grad / (1 + x * x))
sinh: Unary = unary("Sinh", np.sinh, lambda grad, x, y: grad * cosh(x))
cosh: Unary = unary("Cosh", np.cosh, lambda grad, x, y: grad * sinh(x))
asinh = unary("Asinh", np.arcsinh, lambda grad, x, y: grad / cosh(y))
acosh = unary("Acosh", np.arccosh, lambda grad, x, y: grad / sinh(y))
atanh = unary("Atanh", np.arctanh, lambda grad, x, y: grad / (1 - x * x))


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The angle of the point (x, y)."""
    return apply("Atan2", y, x, name=name)


define_elementwise(
    "Atan2",
    "y x",
    kernel=np.arctan2,
    gradient=broadcasting(
        lambda grad, y, x: grad * x / (x * x + y * y),
        lambda grad, y, x: -grad * y / (x * x + y * y),
    ),
    dtypes=FLOATS,
)


# erf(x) is tanh(x P(x²)) to within float32's rounding, for this minimax fit of P over [0, 4].
_ERF_POLYNOMIAL = (
    1.4185229e-07,
    -5.6684764e-06,
    8.76373294e-05,
    -6.19784656e-04,
    -1.91830818e-04,
    0.102769056,
    1.12837927,
)


def _erf(x: Array) -> Any:
    """NumPy has no error function. Python's is exact, but slow."""
    if x.dtype != np.float32:
        return np.fromiter(map(math.erf, np.ravel(x).tolist()), x.dtype, x.size).reshape(x.shape)
    square, total = x * x, _ERF_POLYNOMIAL[0]
    for coefficient in _ERF_POLYNOMIAL[1:]:
        total = total * square + coefficient
    return np.tanh(x * total)


erf = unary("Erf", _erf, lambda grad, x, y: grad * (2 / math.sqrt(math.pi)) * exp(-x * x), FLOATS)

floor = unary("Floor", np.floor, STEPWISE, FLOATS)
ceil = unary("Ceil", np.ceil, STEPWISE, FLOATS)
rint = unary("Rint", np.rint, STEPWISE, FLOATS)
round_ = unary("Round", lambda x: np.rint(x) if x.dtype.kind == "f" else +x, STEPWISE, REALS)
