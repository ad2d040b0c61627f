"""Putting your own NumPy code in a graph: once with `py_func`, or as a new type of op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, errors
from minigrad.core.apply import apply_op
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.literals import to_strings
from minigrad.core.registry import OPS, Spec, define_op
from minigrad.core.tensor import TensorLike
from minigrad.ops.rules import elementwise

__all__ = ["py_func", "register_op"]

_USERS_OPS: set[str] = set()


def register_op(
    op_type: str,
    kernel: Callable[..., Any],
    gradient: Callable[..., Any] | str | None = None,
    rule: Callable[..., Any] = elementwise,
    signature: str | None = None,
) -> Callable[..., Any]:
    """Add a type of op, and return the function that applies it.

    `kernel(*arrays, **attrs)` computes it with NumPy. `gradient(op, grad)` builds a gradient for
    each input out of other ops. `rule(*specs, **attrs)` gives the result's `Spec`, if it is not
    that of the inputs broadcast together. `signature` names the inputs, as in "x indices:int32";
    by default they are the kernel's positional parameters, and share a dtype.

    The kernel's inputs are read-only, and its results are copied and checked against the rule.
    Registering one of your own types again replaces it for the ops built from then on.
    """
    if not (op_type.isascii() and op_type.isidentifier()):
        raise ValueError(f"An op's type is one word, such as 'Cube', not {op_type!r}.")
    if op_type in _USERS_OPS:
        del OPS[op_type]
    inputs = _positional_names(kernel) if signature is None else signature
    define_op(op_type, inputs, kernel=kernel, rule=rule, gradient=gradient, trusted=False)
    _USERS_OPS.add(op_type)

    def function(*args: TensorLike, name: str | None = None, **attrs: Any) -> Any:
        if len(args) != len(inputs.split()):
            raise TypeError(
                f"{op_type} takes the inputs ({inputs}), but got {len(args)}. "
                "Attributes are passed by keyword."
            )
        outputs = apply_op(op_type, *args, name=name, **attrs).outputs
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    function.__name__ = function.__qualname__ = op_type
    return function


def _positional_names(kernel: Callable[..., Any]) -> str:
    if isinstance(kernel, np.ufunc):
        return " ".join(f"x{i}" for i in range(kernel.nin))
    return " ".join(
        name
        for name, p in inspect.signature(kernel).parameters.items()
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) and p.default is p.empty
    )


def py_func(
    func: Callable[..., Any],
    inp: Sequence[TensorLike],
    Tout: Any,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """An op that calls `func` on the values of `inp`. `Tout` gives the dtypes of what it returns.

    The results have unknown shapes and no gradient; `register_op` gives an op both. `func` is
    called in every run that needs it, whatever `stateful` says.
    """
    several = isinstance(Tout, list | tuple)
    kinds = tuple(map(as_dtype, Tout if several else [Tout]))
    op = apply_op("PyFunc", list(inp), name=name, func=func, Tout=kinds)
    return op if not kinds else list(op.outputs) if several else op.outputs[0]


def _call_python(*arrays: Array, func: Callable[..., Any], Tout: tuple[DType, ...]) -> list[Any]:
    try:
        returned = func(*(x.copy() if x.ndim else x[()] for x in arrays))
    except StopIteration as stop:
        raise errors.OutOfRangeError(None, None, f"StopIteration: {stop}") from stop
    values = returned if isinstance(returned, list | tuple) else [returned] if Tout else []
    if len(values) != len(Tout):
        raise ValueError(f"the function returned {len(values)} values, but Tout has {len(Tout)}")
    results = []
    for value, dtype in zip(values, Tout, strict=True):
        results.append(to_strings(value) if dtype is dtypes.string else np.asarray(value))
        if results[-1].dtype != dtype.numpy:
            raise TypeError(
                f"the function returned {results[-1].dtype}, but Tout says {dtype.name}"
            )
    return results


define_op(
    "PyFunc",
    "input:any*",
    kernel=_call_python,
    rule=lambda *inputs, func, Tout: [Spec(dtype, None) for dtype in Tout],
    gradient="minigrad cannot see inside a Python function; use tf.register_op",
    side_effects=True,
    trusted=False,
)
