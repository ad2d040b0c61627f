"""Slots: the variables in which an optimizer or a moving average remembers things."""

from __future__ import annotations

from typing import Any

from minigrad.core import shapes
from minigrad.core.context import init_scope, name_scope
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

    def create(self, var: Variable, name: str, suffix: str, value: float) -> Variable:
        slots = self._slots.setdefault(name, {})
        if var not in slots:
            slots[var] = slot_variable(var, suffix, filled_like(var, value))
        return slots[var]

    def get(self, var: Variable, name: str) -> Variable | None:
        return self._slots.get(name, {}).get(var)

    def of(self, var: Variable) -> list[Variable]:
        """The slots of `var`, in the order they were made."""
        return [slots[var] for slots in self._slots.values()]

    def shared(self, name: str, beside: Variable, initial_value: Any) -> Variable:
        """The one variable called `name` for the graph of `beside`."""
        key = (name, beside.graph)
        if key not in self._shared:
            self._shared[key] = Variable(initial_value, trainable=False, name=name)
        return self._shared[key]

    def names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        per_variable = [slot for slots in self._slots.values() for slot in slots.values()]
        return sorted([*per_variable, *self._shared.values()], key=lambda variable: variable.name)
