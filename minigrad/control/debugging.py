"""Ops that print, or stop a run when something is wrong."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.core.apply import apply, apply_op, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import define_op
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.ops import comparisons
from minigrad.ops.reductions import reduce_all
from minigrad.ops.rules import like_first

__all__ = [
    "Assert",
    "Print",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_less",
    "assert_less_equal",
    "check_numerics",
]


def _text(array: Array, most: int) -> str:
    """The first elements, as TensorFlow's Print and Assert show them."""
    shown = array.reshape(-1)[: None if most < 0 else most].tolist()
    words = [x.decode(errors="replace") if isinstance(x, bytes) else f"{x:.9g}" for x in shown]
    return f"[{' '.join(words)}{'...' if len(shown) < array.size else ''}]"


def Print(
    input_: TensorLike,
    data: Sequence[TensorLike],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_` itself, from an op that prints `data` to standard error whenever it runs."""
    limits: Any = {"first_n": -1 if first_n is None else first_n}
    limits["summarize"] = 3 if summarize is None else summarize
    return apply("Print", input_, list(data), name=name, message=message or "", **limits)


def _print(
    printed: list[int], x: Array, *data: Array, message: str, first_n: int, summarize: int
) -> Array:
    if printed[0] != first_n:
        printed[0] += 1
        print(message + "".join(_text(array, summarize) for array in data), file=sys.stderr)
    return x


define_op(
    "Print",
    "input data:any*",
    kernel=_print,
    rule=like_first,
    gradient=lambda op, grad: [grad, *[None for _ in op.inputs[1:]]],
    state=lambda op, session_state: [0],
    side_effects=True,
    trusted=False,
)


def print_(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation | None:
    """An op that prints tensors and other things, by default to standard error: `tf.print`."""
    tensors = [item for item in inputs if isinstance(item, Operand)]
    others = [None if isinstance(item, Operand) else str(item) for item in inputs]

    def show(*arrays: Any) -> None:
        edge, values = sys.maxsize if summarize < 0 else summarize, iter(arrays)
        words = [_array_text(next(values), edge) if text is None else text for text in others]
        print(*words, sep=sep, end=end, file=output_stream or sys.stderr)

    op = apply_op("PyFunc", tensors, name=name or "PrintV2", func=show, Tout=())
    return None if op.graph.is_eager else op


def _array_text(value: Any, edge: int) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    plain: Any = {
        "float_kind": lambda x: f"{x:.9g}",
        "int_kind": str,
        "bool": lambda x: str(int(x)),
    }
    return np.array2string(np.asarray(value), threshold=edge, edgeitems=edge, formatter=plain)


def Assert(
    condition: TensorLike,
    data: Sequence[Any],
    summarize: int | None = None,
    name: str | None = None,
) -> Operation:
    """An op that stops the run, and shows `data`, if `condition` is false."""
    most = 3 if summarize is None else summarize
    return apply_op("Assert", condition, list(data), name=name, summarize=most)


def _assert(condition: Array, *data: Array, summarize: int) -> tuple[()]:
    if not condition.item():
        raise ValueError("assertion failed: " + " ".join(_text(array, summarize) for array in data))
    return ()


define_op(
    "Assert",
    "condition:bool data:any*",
    kernel=_assert,
    rule=lambda *inputs, summarize: [],
    side_effects=True,
    trusted=False,
)


def _assertion(compare: Callable[..., Tensor], symbol: str) -> Callable[..., Operation]:
    def function(
        x: TensorLike,
        y: TensorLike,
        data: Sequence[Any] | None = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation:
        with name_scope(name, f"assert_{compare.__name__}", [x, y]):
            x, y = convert_alike(x=x, y=y)
            shown = [message or "", f"x {symbol} y does not hold", x, y] if data is None else data
            return Assert(reduce_all(compare(x, y)), shown, summarize)

    function.__doc__ = f"An op that stops the run unless `x {symbol} y` holds everywhere."
    return function


assert_equal = _assertion(comparisons.equal, "==")
assert_less = _assertion(comparisons.less, "<")
assert_less_equal = _assertion(comparisons.less_equal, "<=")
assert_greater = _assertion(comparisons.greater, ">")
assert_greater_equal = _assertion(comparisons.greater_equal, ">=")


def check_numerics(tensor: TensorLike, message: str, name: str | None = None) -> Tensor:
    """`tensor` itself, from an op that stops the run if it holds NaN or inf."""
    return apply("CheckNumerics", convert_to_tensor(tensor), name=name, message=message)


def _check_numerics(x: Array, message: str) -> Array:
    if not np.isfinite(x).all():
        raise ValueError(f"{message}: the tensor holds {'NaN' if np.isnan(x).any() else 'inf'}")
    return x


define_op(
    "CheckNumerics",
    "tensor",
    kernel=_check_numerics,
    rule=like_first,
    gradient=lambda op, grad: [check_numerics(grad, f"In the gradient of: {op.attrs['message']}")],
    dtypes=FLOATS,
    view=True,
    refuses_values=True,
)
