"""The ops behind a variable: its value, updates to it, and grouping updates together.

A kernel here takes the variable's value and returns its new one. The session does the keeping.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, nest, shapes
from minigrad.core.apply import apply, apply_op
from minigrad.core.context import graph_for, name_scope
from minigrad.core.dtypes import NUMBERS
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.constants import supplied_by_the_session
from minigrad.ops.rules import TRUE_OR_FALSE, all_alike
from minigrad.ops.shaping import identity

__all__ = ["assign", "assign_add", "assign_sub", "group", "is_variable_initialized", "no_op"]

UPDATES_STATE = "it updates a variable"

define_op(
    "VariableV2", "", kernel=supplied_by_the_session, rule=lambda dtype, shape: Spec(dtype, shape)
)


def assign(
    ref: Any,
    value: TensorLike,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """An op that gives the variable `ref` a new value when run, and yields that value.

    `use_locking` changes nothing here or elsewhere: every update is atomic.
    """
    if isinstance(ref, Tensor) and ref.op.type == "StridedSlice" and hasattr(ref, "assign"):
        updated: Tensor = ref.assign(value, name)  # a slice of a variable
        return updated
    if not (hasattr(ref, "dtype") and getattr(ref, "ref", ref).dtype.is_ref):
        raise AttributeError(f"Only a tf.Variable can be assigned to, and {ref!r} is not one.")
    return apply("Assign", ref, value, name=name, validate_shape=validate_shape is not False)


def _assign_rule(ref: Spec, value: Spec, validate_shape: bool) -> Spec:
    return all_alike(ref, value) if validate_shape else Spec(value.dtype, value.dims)


define_op(
    "Assign",
    "ref:&T value",
    kernel=lambda old, value, validate_shape: value,
    rule=_assign_rule,
    gradient=UPDATES_STATE,
    view=True,
    strict_shapes=True,
    takes_uninitialized=1,
)


def assign_add(
    ref: Any, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """An op that adds `value` to the variable `ref` when run, and yields the sum."""
    return apply("AssignAdd", ref, value, name=name)


def assign_sub(
    ref: Any, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """An op that subtracts `value` from the variable `ref` when run, and yields what is left."""
    return apply("AssignSub", ref, value, name=name)


for update_type, ufunc in {"AssignAdd": np.add, "AssignSub": np.subtract}.items():
    define_op(
        update_type,
        "ref:&T value",
        kernel=ufunc,
        rule=all_alike,
        gradient=UPDATES_STATE,
        dtypes=NUMBERS,
        strict_shapes=True,
    )


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether the variable has a value in the session that runs this."""
    return apply("IsVariableInitialized", variable.ref)


define_op(
    "IsVariableInitialized",
    "ref:dtype",
    kernel=lambda value: np.bool_(value is not None),
    rule=lambda ref: Spec(dtypes.bool_, ()),
    gradient=TRUE_OR_FALSE,
    takes_uninitialized=1,
)

# The variable's value if it has one, or else the value that it will start from.
define_op(
    "InitializedValue",
    "ref initial_value",
    kernel=lambda value, initial_value: initial_value if value is None else value,
    rule=lambda ref, initial_value: Spec(ref.dtype, shapes.common(ref.dims, initial_value.dims)),
    gradient="it is meant for initialising other variables",
    view=True,
    takes_uninitialized=1,
)


def no_op(name: str | None = None) -> Operation:
    """An op that does nothing but wait for its control dependencies."""
    return apply_op("NoOp", name=name)


define_op("NoOp", "", kernel=lambda: (), rule=lambda: [])


def group(*inputs: Any, name: str | None = None) -> Operation:
    """One op that makes all of `inputs` run."""
    items = nest.flatten(inputs)
    graph = graph_for(items)
    with graph.as_default(), graph.control_dependencies(items):
        return no_op(name or "group_deps")


def tuple_(
    tensors: Sequence[Any], name: str | None = None, control_inputs: Sequence[Any] | None = None
) -> list[Any]:
    """The same tensors, none of which is ready until all are: `tf.tuple`."""
    with name_scope(name, "tuple", tensors):
        gate = group([x for x in tensors if x is not None], control_inputs or [])
        with gate.graph.control_dependencies([gate]):
            return [
                None if x is None else gate if isinstance(x, Operation) else identity(x)
                for x in tensors
            ]
