"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, add_to_collection, get_default_graph, name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.arithmetic import minimum
from minigrad.ops.constants import zeros, zeros_like
from minigrad.ops.shaping import cast
from minigrad.ops.state import assign, assign_add, assign_sub, group
from minigrad.train.slots import slot_variable
from minigrad.variables.collections import (
    global_variables,
    moving_average_variables,
    trainable_variables,
)
from minigrad.variables.variable import Variable

__all__ = ["ExponentialMovingAverage"]


def assign_moving_average(
    variable: Variable,
    value: TensorLike,
    decay: TensorLike,
    zero_debias: bool = True,
    name: str | None = None,
) -> Tensor:
    """An op that moves `variable` toward `value`, keeping the share `decay` of the old average.

    An average that starts at zero is too small at first; `zero_debias` corrects for that.
    """
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        rate = cast(convert_to_tensor(1.0 - decay, name="decay"), variable.dtype)
        if not zero_debias:
            return assign_sub(variable, (variable - value) * rate, name=scope)
        biased = slot_variable(variable, "biased", lambda: zeros(variable.shape, variable.dtype))
        steps = slot_variable(variable, "local_step", lambda: zeros([], variable.dtype))
        average = assign_sub(biased, (biased - value) * rate)
        return assign(variable, average / (1 - (1 - rate) ** assign_add(steps, 1)), name=scope)


def _stem(item: Any) -> str:
    """A name without its `:0`."""
    return str(item.name).partition(":")[0]


class ExponentialMovingAverage:
    """Keeps a shadow of each variable given to `apply`, which follows it slowly.

    With `num_updates`, the decay is at most `(1 + n) / (10 + n)`, so early steps count for more.
    """

    def __init__(
        self,
        decay: TensorLike,
        num_updates: TensorLike = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates, self._zero_debias = decay, num_updates, zero_debias
        self.name = name
        self._averages: dict[Any, Variable] = {}

    def apply(self, var_list: Sequence[Any] | None = None) -> Any:
        """An op that updates the shadows of `var_list`, by default the trainable variables."""
        tracked = trainable_variables() if var_list is None else list(var_list)
        for item in tracked:
            if not item.dtype.is_floating:
                raise TypeError(f"Only floats have a moving average, not {item!r}.")
            if item not in self._averages:
                self._averages[item] = self._shadow(item)
        with name_scope(self.name, values=tracked) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = cast(self._num_updates, decay.dtype)
                decay = minimum(decay, (1 + count) / (10 + count))
            updates = [
                assign_moving_average(
                    self._averages[x], x, decay, self._zero_debias and not isinstance(x, Variable)
                )
                for x in tracked
            ]
            step = group(updates, name=scope)
        return None if get_default_graph().is_eager else step

    def _shadow(self, item: Any) -> Variable:
        """A variable's shadow starts at its value, and a tensor's at zero."""
        if isinstance(item, Variable):
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, item)
            return slot_variable(item, self.name, item.initialized_value)
        return slot_variable(item, self.name, lambda: zeros_like(item))

    def average(self, var: Any) -> Variable | None:
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the shadow of `var` has in a checkpoint, or would have."""
        if var in self._averages:
            return _stem(self._averages[var])
        return str(var.graph.unique_name(f"{_stem(var)}/{self.name}", mark_as_used=False))

    def variables_to_restore(
        self, moving_avg_variables: Sequence[Any] | None = None
    ) -> dict[str, Any]:
        """A `var_list` for a Saver that restores each variable from its shadow's saved value."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        names = {self.average_name(var): var for var in moving_avg_variables}
        averaged = set(moving_avg_variables)
        return {_stem(v): v for v in global_variables() if v not in averaged} | names
