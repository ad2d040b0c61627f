"""`tf.Variable`: three ops that together give a graph a memory."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from minigrad.core import shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import (
    GraphKeys,
    default_session,
    get_default_graph,
    init_scope,
    name_scope,
)
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.ops import scattering, state
from minigrad.ops.shaping import identity
from minigrad.variables.initial_values import safe_at_start


def _by_rows(scatter: Callable[..., Tensor]) -> Callable[..., Any]:
    def method(
        self: Variable, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """Update just the rows that the IndexedSlices `sparse_delta` holds."""
        new_value = scatter(self.ref, sparse_delta.indices, sparse_delta.values, name=name)
        return self._updated(new_value, read_value=True)

    return method


class Variable(Operand):
    """A tensor whose value lasts from one run to the next.

    `w` is the op that names the value, `w/Assign` gives it its first one, and `w/read` is what
    other ops use. The value itself lives in each Session, not here.
    """

    ref: Tensor
    initial_value: Tensor
    initializer: Operation

    def __new__(cls, *args: Any, **kwargs: Any) -> Variable:
        kind: type[Variable] = get_default_graph().variable_class() or cls
        return super().__new__(kind if cls is Variable else cls)

    def __init__(
        self,
        initial_value: TensorLike = None,
        trainable: Any = None,
        collections: Sequence[str] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        *,
        dtype: Any = None,
        expected_shape: Any = None,  # TensorFlow does not read it either
        constraint: Callable[[Tensor], Tensor] | None = None,
        use_resource: bool | None = None,
        shape: Any = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("A Variable needs an initial value, such as tf.zeros([3]).")
        if isinstance(collections, str):
            raise ValueError(f"collections is a list of keys, such as [{collections!r}].")
        self.trainable = trainable is None or bool(trainable)
        self.constraint = constraint
        with name_scope(name, "Variable", [initial_value]) as scope, init_scope() as graph:
            if callable(initial_value):
                with name_scope("Initializer"):
                    first = convert_to_tensor(initial_value(), dtype, "initial_value")
            else:
                first = convert_to_tensor(initial_value, dtype, "initial_value")
            if validate_shape and not shapes.is_full(first.dims):
                raise ValueError(f"A Variable's initial value needs a known shape: {first!r}.")
            dims = first.dims if validate_shape else None
            if shape is not None:
                dims = shapes.as_dims(shape)
            self.ref = apply("VariableV2", name=scope, dtype=first.dtype.base_dtype, shape=dims)
            self.initial_value = first
            fixed = validate_shape and shapes.is_full(dims)
            assigned = state.assign(self.ref, safe_at_start(first), validate_shape=fixed)
            self.ref.owner = weakref.ref(self)
            if not graph.is_eager:  # there the assignment is done, and each use reads afresh
                self.initializer, self._read = assigned.op, identity(self.ref, name="read")
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        graph.add_to_collections(keys + [GraphKeys.TRAINABLE_VARIABLES] * self.trainable, self)

    @classmethod
    def from_ops(cls, initializer: Operation, read: Tensor, trainable: bool) -> Variable:
        """The Variable for ops that are already in a graph, as they are after an import."""
        self = object.__new__(cls)
        self.ref, self.initial_value = initializer.inputs
        self.initializer, self._read = initializer, read
        self.trainable, self.constraint, self.ref.owner = trainable, None, weakref.ref(self)
        return self

    name = property(lambda self: self.ref.name)
    dtype = property(lambda self: self.ref.dtype)
    shape = property(lambda self: self.ref.shape)
    graph = property(lambda self: self.ref.graph)
    op = property(lambda self: self.ref.op)
    device = ""

    def get_shape(self) -> shapes.TensorShape:
        return self.ref.shape

    def set_shape(self, shape: Any) -> None:
        self.ref.set_shape(shape)
        self.as_tensor().set_shape(shape)

    def as_tensor(self) -> Tensor:
        return self._read

    def value(self) -> Tensor:
        return self.as_tensor()

    def read_value(self) -> Tensor:
        """A new read of the variable, which obeys the control dependencies now in force."""
        return identity(self.ref, name="read")

    def initialized_value(self) -> Tensor:
        """The value if there is one yet, or else the initial value: for other initializers."""
        with name_scope(self.op.name + "/", values=[self]), init_scope():
            return apply("InitializedValue", self.ref, safe_at_start(self.initial_value))

    def assign(
        self,
        value: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        keeps_shape = shapes.is_full(self.ref.dims)
        return self._updated(state.assign(self.ref, value, keeps_shape, name=name), read_value)

    def assign_add(
        self,
        delta: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        return self._updated(state.assign_add(self.ref, delta, name=name), read_value)

    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        return self._updated(state.assign_sub(self.ref, delta, name=name), read_value)

    scatter_add, scatter_sub = _by_rows(scattering.scatter_add), _by_rows(scattering.scatter_sub)
    scatter_update = _by_rows(scattering.scatter_update)

    def _updated(self, new_value: Tensor, read_value: bool) -> Any:
        return new_value if read_value else new_value.op

    def eval(self, session: Any = None) -> Any:
        return self.ref.eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        """Give the variable a value in `session` at once, without adding an op to the graph."""
        (session or default_session(self)).load({self: value})

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"
