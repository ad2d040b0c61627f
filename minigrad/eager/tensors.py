"""Tensors and variables that have their values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from minigrad.core.context import get_default_graph
from minigrad.core.dtypes import Array, DType
from minigrad.core.errors import OperatorNotAllowedInGraphError
from minigrad.core.graph import Graph, defaults
from minigrad.core.registry import OPS
from minigrad.core.tensor import Operand, Operation, Tensor
from minigrad.runtime.interpreter import own_copy
from minigrad.variables.variable import Variable


class _HasValue(Operand):
    """What Python and NumPy may ask of something that has a value."""

    def _array(self) -> Array:
        raise NotImplementedError

    def numpy(self) -> Any:
        """The value, as the caller's own array, or as a scalar for rank 0."""
        return own_copy(self._array())

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self._array(), dtype, order="C")

    def __bool__(self) -> bool:
        return bool(self._array())

    def __int__(self) -> int:
        return int(self._array().item())

    def __float__(self) -> float:
        return float(self._array().item())

    def __index__(self) -> int:
        return self._array().__index__()

    def __len__(self) -> int:
        return len(self._array())

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __format__(self, spec: str) -> str:
        array = self._array()
        return format(array if array.ndim else array[()], spec)


def _text(array: Array, as_repr: bool) -> str:
    text = repr(array) if as_repr and array.ndim else str(own_copy(array))
    return f"\n{text}" if "\n" in text else text


class EagerTensor(_HasValue, Tensor):
    """A value. It never changes, and does not remember the op that made it: a tape does that."""

    known: Array

    def __init__(self, graph: Graph, dtype: DType, value: Array) -> None:
        self.graph, self.dtype, self.dims, self.known = graph, dtype, value.shape, value

    def _array(self) -> Array:
        return self.known

    as_tensor = Tensor.as_tensor

    @property
    def ndim(self) -> int:
        return self.known.ndim

    @property
    def name(self) -> str:
        raise AttributeError("An eager tensor is just a value: it has no name and no op.")

    op = name  # type: ignore[assignment]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        raise NotImplementedError("An eager tensor has its value already: use .numpy().")

    def __repr__(self) -> str:
        description = f"shape={self.dims}, dtype={self.dtype.name}"
        return f"<tf.Tensor: {description}, numpy={_text(self.known, True)}>"

    def __str__(self) -> str:
        return f"tf.Tensor({_text(self.known, False)}, shape={self.dims}, dtype={self.dtype.name})"


class EagerRef(Tensor):
    """A variable's own tensor in eager mode. The value is kept under its op's unique name."""

    def __init__(self, op: Operation, display_name: str) -> None:
        self.op, self.value_index, self.graph = op, 0, op.graph
        self.dtype, self.dims, self.known = op.attrs["dtype"].ref, op.attrs["shape"], None
        self._display_name = display_name

    @property
    def name(self) -> str:
        return f"{self._display_name}:0"


class EagerVariable(_HasValue, Variable):
    """A variable made in eager mode. It takes new values at once, and needs no initializer."""

    dtype = property(lambda self: self.ref.dtype.base_dtype)

    def _array(self) -> Array:
        if get_default_graph().outer is not None:  # today's value would be baked into the trace
            raise OperatorNotAllowedInGraphError(
                f"While a tf.function is traced, Python cannot look at the variable {self.name!r}. "
                "Use tf.cond to branch on it, or tf.print to see it."
            )
        return self._current()

    def _current(self) -> Array:
        graph: Any = self.graph
        value: Array = graph.read(self.ref).known
        return value

    def as_tensor(self) -> Tensor:
        """Each use is an Identity op on the variable, by which a tape sees it."""
        graph: Any = get_default_graph()
        if not graph.is_eager:
            return self.read_value()
        op = Operation(graph, OPS["Identity"], (self.ref,), {})
        op.outputs = [graph.read(self.ref)]
        for tape in defaults.tapes:
            tape.record(op)
        return op.outputs[0]

    initialized_value = as_tensor

    def _updated(self, new_value: Tensor, read_value: bool) -> Any:
        return self if read_value else None

    initializer = None  # type: ignore[assignment]

    def _refuse_in_place(self, other: Any) -> Any:
        raise RuntimeError(
            "`v -= x` and its like would make the name stand for a new tensor, and leave the "
            "variable as it is. Use v.assign_sub(x), v.assign_add(x) or v.assign(x)."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def eval(self, session: Any = None) -> Any:
        return self.as_tensor().eval()

    def load(self, value: Any, session: Any = None) -> None:
        self.assign(value)

    def __repr__(self) -> str:
        description = f"'{self.name}' shape={self.shape} dtype={self.dtype.name}"
        return f"<tf.Variable {description}, numpy={_text(self._current(), True)}>"
