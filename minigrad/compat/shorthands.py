"""Names at the top of `tf` that are a line or two over other functions."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from minigrad.compat.namespaces import TENSORFLOW_VERSION
from minigrad.control.python_ops import py_func
from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import control_dependencies, name_scope
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.shapes import Dimension
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.eager.mode import disable_eager_execution
from minigrad.ops.arithmetic import add_n
from minigrad.ops.searching import argmax, argmin
from minigrad.ops.shaping import cast, identity
from minigrad.ops.state import no_op
from minigrad.variables.scopes import variable_scope

__all__ = [
    "VERSION",
    "AggregationMethod",
    "accumulate_n",
    "arg_max",
    "arg_min",
    "colocate_with",
    "dimension_value",
    "disable_control_flow_v2",
    "disable_resource_variables",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "is_tensor",
    "numpy_function",
    "op_scope",
    "tables_initializer",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
    "variable_op_scope",
    "with_dependencies",
]

VERSION = TENSORFLOW_VERSION


class AggregationMethod(enum.IntEnum):
    """Orders in which to add up a tensor's gradients. They trade memory, and give the same sum."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> Any:
    return name_scope(name, default_name, values)


def variable_op_scope(
    values: Any, name_or_scope: Any, default_name: str | None = None, *args: Any, **options: Any
) -> Any:
    return variable_scope(name_or_scope, default_name, values, *args, **options)


def to_float(x: TensorLike, name: str = "ToFloat") -> Tensor:
    return cast(x, dtypes.float32, name)


def to_double(x: TensorLike, name: str = "ToDouble") -> Tensor:
    return cast(x, dtypes.float64, name)


def to_int32(x: TensorLike, name: str = "ToInt32") -> Tensor:
    return cast(x, dtypes.int32, name)


def to_int64(x: TensorLike, name: str = "ToInt64") -> Tensor:
    return cast(x, dtypes.int64, name)


def arg_max(
    input: TensorLike, dimension: TensorLike, output_type: Any = "int64", name: str | None = None
) -> Tensor:
    return argmax(input, dimension, name, output_type=output_type)


def arg_min(
    input: TensorLike, dimension: TensorLike, output_type: Any = "int64", name: str | None = None
) -> Tensor:
    return argmin(input, dimension, name, output_type=output_type)


def accumulate_n(
    inputs: Sequence[TensorLike],
    shape: Any = None,
    tensor_dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """`add_n`, which checks the sum against a shape and a dtype if it is given them."""
    total = convert_to_tensor(add_n(inputs, name), tensor_dtype)
    total.set_shape(shape)
    return total


def numpy_function(
    func: Callable[..., Any], inp: Sequence[TensorLike], Tout: Any, name: str | None = None
) -> Any:
    return py_func(func, inp, Tout, name=name)


def with_dependencies(
    dependencies: Sequence[Any], output_tensor: TensorLike, name: str | None = None
) -> Tensor:
    with control_dependencies(dependencies):
        return identity(output_tensor, name or "control_dependency")


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand | IndexedSlices)


def dimension_value(dimension: Dimension | int | None) -> int | None:
    return dimension.value if isinstance(dimension, Dimension) else dimension


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that does nothing, as in any graph without lookup tables."""
    return no_op(name)


def colocate_with(op: Any, ignore_existing: bool = False) -> nullcontext[None]:
    """A block that changes nothing: minigrad has one device."""
    return nullcontext()


def _already_so() -> None:
    """minigrad has only TensorFlow 1's behaviour here, so there is nothing to turn off."""


disable_control_flow_v2 = disable_resource_variables = disable_v2_tensorshape = _already_so
disable_v2_behavior = disable_eager_execution
