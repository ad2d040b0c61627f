"""Finding a graph's variables, and initialising them together."""

from __future__ import annotations

from collections.abc import Sequence

from minigrad.core.context import GraphKeys, get_collection
from minigrad.core.tensor import Operation, Tensor
from minigrad.ops.comparisons import logical_not
from minigrad.ops.constants import constant
from minigrad.ops.gathering import boolean_mask
from minigrad.ops.joining import stack
from minigrad.ops.state import group, is_variable_initialized
from minigrad.variables.variable import Variable

__all__ = [
    "global_variables",
    "global_variables_initializer",
    "local_variables",
    "local_variables_initializer",
    "model_variables",
    "moving_average_variables",
    "report_uninitialized_variables",
    "trainable_variables",
    "variables_initializer",
]


def global_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Sequence[Variable], name: str = "init") -> Operation:
    """One op that gives each of `var_list` its initial value."""
    return group([v.initializer for v in var_list if not v.graph.is_eager], name=name)


def global_variables_initializer() -> Operation:
    """One op that initialises the variables made so far: build it after `minimize`."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())


def report_uninitialized_variables(
    var_list: Sequence[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables that have no value in the session that runs this."""
    variables = global_variables() + local_variables() if var_list is None else var_list
    names = constant([v.op.name for v in variables], "string")
    if not variables:
        return names
    return boolean_mask(
        names, logical_not(stack(list(map(is_variable_initialized, variables)))), name
    )
