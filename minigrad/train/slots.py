"""Slots: the variables in which an optimizer or a moving average remembers things."""

from __future__ import annotations

from typing import Any

from minigrad.core import shapes
from minigrad.core.context import get_default_graph, init_scope, name_scope
from minigrad.core.graph import Graph
from minigrad.core.tensor import Tensor
from minigrad.ops.constants import constant, fill, zeros
from minigrad.ops.shaping import shape
from minigrad.variables.scopes import variable_scope
from minigrad.variables.variable import Variable


def slot_variable(primary: Variable | Tensor, suffix: str, initial_value: Any) -> Variable:
    """A variable that is not trained, named after `primary` as TensorFlow's checkpoints expect."""
    stem = f"{primary.name.partition(':')[0]}/{suffix}"
    with (
        init_scope() as graph,
        variable_scope(None, stem, [primary], auxiliary_name_scope=False) as scope,
    ):
        is_full = primary.shape.is_fully_defined()
        with name_scope(None):
            return Variable(
                initial_value,
                False,
                validate_shape=is_full,
                name=stem if graph.is_eager else scope.name,
            )


def filled_like(primary: Variable, value: float) -> Any:
    """The initial value of a slot that has `value` for each element of `primary`."""

    def initial_value() -> Tensor:
        dims: Any = primary.ref.dims
        sizes = list(dims) if shapes.is_full(dims) else shape(primary.initialized_value())
        return (
            zeros(sizes, primary.dtype)
            if value == 0
            else fill(sizes, constant(value, primary.dtype))
        )

    return initial_value


class Slots:
    """An optimizer's variables: some for each variable that it trains, and some for itself."""

    def __init__(self) -> None:
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._shared: dict[tuple[str, Any], Variable] = {}

    def create(self, var: Variable, name: str, suffix: str, initial_value: Any) -> Variable:
        slots = self._slots.setdefault(name, {})
        if var not in slots:
            slots[var] = slot_variable(var, suffix, initial_value)
        return slots[var]

    def get(self, var: Variable, name: str) -> Variable | None:
        return self._slots.get(name, {}).get(var)

    def shared(self, name: str, beside: Variable, initial_value: Any) -> Variable:
        """The one variable called `name` for the graph of `beside`."""
        key = (name, beside.graph)
        if key not in self._shared:
            self._shared[key] = Variable(initial_value, trainable=False, name=name)
        return self._shared[key]

    def names(self) -> list[str]:
        return sorted(self._slots)

    def get_shared(self, name: str, graph: Graph) -> Variable | None:
        return self._shared.get((name, graph))

    def variables(self, graph: Graph) -> list[Variable]:
        per_variable = [slot for slots in self._slots.values() for slot in slots.values()]
        found = [v for v in [*per_variable, *self._shared.values()] if v.graph is graph]
        return sorted(found, key=lambda variable: variable.name)


class HasSlots:
    """An optimizer's ways to its slots, under the names that subclasses know from TensorFlow."""

    _slots: Slots

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        return self._slots.get(var, name)

    def get_slot_names(self) -> list[str]:
        return self._slots.names()

    def variables(self) -> list[Variable]:
        """The optimizer's own variables in the default graph. They need initialising too."""
        return self._slots.variables(_outermost(get_default_graph()))

    def _get_or_make_slot(self, var: Variable, val: Any, slot_name: str, op_name: str) -> Variable:
        return self._slots.create(var, slot_name, op_name, val)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._slots.create(var, slot_name, op_name, filled_like(var, 0))

    def _create_non_slot_variable(
        self, initial_value: Any, name: str, colocate_with: Variable
    ) -> Variable:
        return self._slots.shared(name, colocate_with, initial_value)

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Variable | None:
        return self._slots.get_shared(name, _outermost(graph or get_default_graph()))


def _outermost(graph: Graph) -> Graph:
    return graph if graph.outer is None else _outermost(graph.outer)
