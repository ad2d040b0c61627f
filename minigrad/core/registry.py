"""The table of op types: for each, its inputs, kernel, shape rule, gradient and effects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.shapes import Dims, size_of

# Shapes and axes are themselves tensors. Up to this size, their values are worked out early.
_LARGEST_SHAPE_VECTOR = 64


class Spec:
    """What is known about a value: its dtype, its shape, and perhaps the value itself.

    A partly known value, such as the shape `[?, 3]`, is an object array with None in its gaps.
    In a run all is known, so the interpreter passes values about as Specs too.
    """

    def __init__(self, dtype: DType, dims: Dims, known: Array | None = None) -> None:
        self.dtype, self.dims, self.known = dtype, dims, known

    @staticmethod
    def of(value: Array) -> Spec:
        return Spec(as_dtype(value.dtype), value.shape, value)

    @property
    def constant(self) -> Array | None:
        """The value, if the whole of it is known."""
        known = self.known
        return known if known is not None and known.dtype == self.dtype.numpy else None


class Input(NamedTuple):
    """One input of an op, written `name:type`.

    The type is a dtype's name, `any`, or a variable such as `T`; inputs that share a variable
    must share a dtype. `ref:&T` is a variable that the op updates, `axis:#Tidx` holds int32 or
    int64 shapes or axes, and `values:T*` is a list.
    """

    name: str
    type: str
    is_ref: bool
    is_index: bool
    is_list: bool
    dtype: DType | None

    @staticmethod
    def parse(text: str) -> Input:
        name, _, kind = text.partition(":")
        type = kind.strip("&#*") or "T"
        dtype = as_dtype(type) if type in ("bool", "string", "int32", "int64", "float32") else None
        return Input(name, type, "&" in kind, "#" in kind, "*" in kind, dtype)


@dataclass(eq=False)
class OpDef:
    """Everything that minigrad knows about one type of op.

    The kernel, the rule and the gradient are what matter. The fields after them tell the compiler
    what it may do, and can wait for a second reading.
    """

    type: str
    signature: str
    #: `(*arrays, **attrs) -> array`, or a sequence of arrays for several outputs. It may write
    #: only to its `&` inputs, whose new values are its first outputs.
    kernel: Callable[..., Any]
    #: `(*specs, **attrs) -> Spec`, or a list of them. Raises ValueError for shapes that do not fit.
    rule: Callable[..., Any]
    #: `(op, *output_grads) -> input_grads`, each a tensor, None, or a function that builds one if
    #: it is wanted. In place of a function, a sentence on why the op has no gradient.
    gradient: Callable[..., Sequence[Any]] | str | None = None
    #: The dtypes that `T` may be; None for all.
    dtypes: Collection[DType] | None = None
    #: The kernel may return one of its inputs, or a view of one.
    view: bool = False
    #: `(op, State) -> object` that a session keeps for the op, and passes first to the kernel.
    state: Callable[..., Any] | None = None
    #: The op acts on the world outside: it is never folded, merged or dropped.
    side_effects: bool = False
    #: The rule refuses shapes that the kernel would broadcast, so it must see the real ones.
    strict_shapes: bool = False
    #: The kernel raises for some values, such as an index out of range, so it is never skipped.
    refuses_values: bool = False
    #: So many of the first inputs may be variables with no value yet, which arrive as None.
    takes_uninitialized: int = 0
    #: The kernel only moves elements about, so it also works on partly known values.
    rearranges: bool = False
    #: Positions of the inputs for which `f(c * x) == c * f(x)`.
    linear_in: tuple[int, ...] = ()
    #: The kernel is known to keep to this record, so compiled code calls it unchecked.
    trusted: bool = True
    inputs: list[Input] = field(init=False)
    num_updated: int = field(init=False)

    def __post_init__(self) -> None:
        self.inputs = [Input.parse(text) for text in self.signature.split()]
        self.num_updated = sum(entry.is_ref for entry in self.inputs)

    @property
    def pure(self) -> bool:
        return not (self.state or self.side_effects or self.num_updated)

    def slots(self, count: int) -> list[Input]:
        """The input that each of an op's `count` tensors belongs to. Lists are equally long."""
        lists = sum(slot.is_list for slot in self.inputs)
        each = max(0, count - len(self.inputs) + lists) // max(1, lists)
        return [slot for slot in self.inputs for _ in range(each if slot.is_list else 1)]

    def infer(self, inputs: Sequence[Spec], attrs: dict[str, Any]) -> list[Spec]:
        """The dtype and shape of each output."""
        outputs = self.rule(*inputs, **attrs)
        return outputs if isinstance(outputs, list) else [outputs]

    def foresee(self, inputs: Sequence[Spec], attrs: dict[str, Any]) -> list[Spec]:
        """Like `infer`, and also the outputs' values where they may be shapes or axes.

        That is how `reshape(x, [tf.shape(x)[0], 3])` comes to know that it has the shape `(?, 3)`.
        """
        outputs = self.infer(inputs, attrs)
        is_fixed = self.pure and self.trusted and inputs and self.type != "PlaceholderWithDefault"
        if not (is_fixed and all(map(_may_be_shape, outputs))):
            return outputs
        values = [_partly_known(x) if self.rearranges else x.constant for x in inputs]
        if any(value is None for value in values):
            return outputs
        try:
            with np.errstate(all="ignore"):
                results = self.kernel(*values, **attrs)
        except (ValueError, TypeError, IndexError):
            return outputs  # an index is unknown, or is wrong: the run will say so
        results = results if isinstance(results, list | tuple) else [results]
        return [
            partly_known(spec.dtype, result) for spec, result in zip(outputs, results, strict=True)
        ]


def partly_known(dtype: DType, value: Any) -> Spec:
    """The Spec of a value that may have None in its gaps."""
    known = np.asarray(value)
    return Spec(dtype, known.shape, known if None in known else known.astype(dtype.numpy))


def _may_be_shape(spec: Spec) -> bool:
    size = size_of(spec.dims)
    is_small = size is not None and size <= _LARGEST_SHAPE_VECTOR
    return spec.dtype.is_integer and spec.known is None and is_small


def _partly_known(spec: Spec) -> Array | None:
    return np.full(spec.dims, None) if _may_be_shape(spec) else spec.known  # type: ignore[arg-type]


OPS: dict[str, OpDef] = {}


def define_op(type: str, signature: str, **record: Any) -> OpDef:
    """Add a type of op to the table. `OpDef` describes the fields."""
    if type in OPS:
        raise ValueError(f"There is already an op of type {type!r}; choose another name.")
    OPS[type] = OpDef(type, signature, **record)
    return OPS[type]


# Functions from later packages that core's classes call by name: `x / y` is FUNCTIONS["truediv"].
FUNCTIONS: dict[str, Callable[..., Any]] = {}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def registered(function: _Function) -> _Function:
    FUNCTIONS[function.__name__] = function
    return function
