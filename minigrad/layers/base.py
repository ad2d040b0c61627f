"""What all layers share: a scope, variables made at the first call, and their penalties."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from minigrad.control.subgraph import SubGraph
from minigrad.core import dtypes, nest
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import (
    GraphKeys,
    add_to_collection,
    get_default_graph,
    init_scope,
    name_scope,
)
from minigrad.core.shapes import TensorShape
from minigrad.core.tensor import Operand, Tensor, TensorLike
from minigrad.ops.shaping import cast, reshape, shape
from minigrad.variables.initializers import BY_NAME
from minigrad.variables.scopes import VariableScope, get_variable, variable_scope
from minigrad.variables.variable import Variable


class Layer:
    """A function with variables. A subclass makes them in `build`, and uses them in `call`.

    `build` runs at the first call, when the input's shape is known. Later calls share the result.
    """

    def __init__(
        self,
        trainable: bool = True,
        name: str | None = None,
        dtype: Any = None,
        *,
        activity_regularizer: Any = None,
        _scope: str | VariableScope | None = None,
        _reuse: Any = None,
    ) -> None:
        self.trainable, self.dtype, self.built = trainable, dtype, False
        self.name = name or _snake_case(type(self).__name__)
        self.activity_regularizer = activity_regularizer
        self._trained: list[Variable] = []
        self._untrained: list[Variable] = []
        self.updates: list[Tensor] = []
        self._losses: list[Tensor] = []
        #: In eager mode, the weights' penalties are computed anew whenever they are asked for.
        self._penalties: list[Callable[[], Tensor | None]] = []
        self._given_scope, self._reuse = _scope, _reuse
        self._scope: VariableScope | None = None

    def build(self, input_shape: TensorShape) -> None:
        """Make the variables, with `add_weight`."""

    def call(self, inputs: Tensor) -> Tensor:
        return inputs

    def __call__(self, inputs: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
        prefix = self._own_scope(inputs).original_name_scope
        with name_scope(prefix, values=[inputs]), self._variable_scope():
            # A list of tensors is several inputs, and any other list is one.
            items = inputs if isinstance(inputs, list | tuple) else ()
            several = any(isinstance(item, Operand) for item in items)
            x: Any = list(map(convert_to_tensor, inputs)) if several else convert_to_tensor(inputs)
            if not self.built:
                self.dtype = self.dtype or nest.flatten(x)[0].dtype.base_dtype
                self.build(nest.map_structure(Tensor.get_shape, x))
                self.built = True
            if get_default_graph().is_eager:
                self._losses.clear()  # they were the last call's
            outputs = self.call(x, *args, **kwargs)
            if self.activity_regularizer is not None:
                self._penalize_activity(outputs)
            return outputs

    def _own_scope(self, *inputs: TensorLike) -> VariableScope:
        """The layer's scope, which lies inside the one that was open when it was first needed."""
        if self._scope is None:
            # A name that is given, or reused, is taken as it stands. Others get `_1`, `_2`, ...
            exact = self._given_scope or (self.name if self._reuse else None)
            is_open = isinstance(exact, VariableScope)
            with variable_scope(exact, self.name, inputs, auxiliary_name_scope=not is_open) as s:
                self._scope = s
        return self._scope

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"The layer {self.name!r} has no scope until it is first called.")
        return self._scope.name

    def _variable_scope(self) -> Any:
        if self.built and get_default_graph().is_eager:
            return nullcontext()  # eager variables are held by objects, not found by name
        reuse = self.built or self._reuse
        return variable_scope(self._own_scope(), reuse=reuse, auxiliary_name_scope=False)

    def apply(self, inputs: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
        return self(inputs, *args, **kwargs)

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
    ) -> Variable:
        """A variable of the layer, from `get_variable`: new, or under `reuse` an existing one."""
        trainable = self.trainable and trainable is not False
        with init_scope() as graph:
            ops_before = graph.version
        dtype = dtype or self.dtype or dtypes.float32
        if isinstance(initializer, str):
            if initializer not in BY_NAME:
                raise ValueError(f"{initializer!r} is none of the initializers {list(BY_NAME)}.")
            initializer = BY_NAME[initializer]()
        if not (regularizer is None or callable(regularizer)):
            raise TypeError(f"A regularizer is a function like tf.nn.l2_loss, not {regularizer!r}.")
        with self._variable_scope():
            variable = get_variable(
                name, shape, dtype, initializer, trainable=trainable, constraint=constraint
            )
        (self._trained if trainable else self._untrained).append(variable)
        if regularizer is not None and variable.graph.is_eager:
            self._penalties.append(partial(regularizer, variable))
        elif regularizer is not None and variable.op.index >= ops_before:
            with init_scope(), name_scope(f"{name}/Regularizer"):
                self.add_loss(regularizer(variable))
        return variable

    add_variable = add_weight

    def _penalize_activity(self, outputs: Tensor) -> None:
        with name_scope("ActivityRegularizer"):
            total = self.activity_regularizer(outputs)
            if total is not None:
                self.add_loss(total / cast(shape(outputs)[0], total.dtype))

    def add_loss(self, loss: Tensor | None) -> None:
        """Add a penalty to `losses`, and to the collection REGULARIZATION_LOSSES."""
        if loss is not None:
            self._losses.append(loss)
            add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)

    def add_update(self, update: Tensor) -> None:
        """Add an op to `updates`, and to the collection UPDATE_OPS, to be run with each step."""
        if isinstance(update.graph, SubGraph):  # nothing outside could ask for it
            update.graph.effects.append(update.op)
        elif not update.graph.is_eager:
            self.updates.append(update)
            add_to_collection(GraphKeys.UPDATE_OPS, update)

    @property
    def losses(self) -> list[Tensor]:
        penalties = [compute() for compute in self._penalties]
        return [penalty for penalty in penalties if penalty is not None] + self._losses

    @property
    def weights(self) -> list[Variable]:
        return self._trained + self._untrained

    @property
    def trainable_weights(self) -> list[Variable]:
        return self._trained if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return self._untrained if self.trainable else self.weights

    variables = weights
    trainable_variables, non_trainable_variables = trainable_weights, non_trainable_weights


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def as_function(kind: Callable[..., Layer]) -> Callable[..., Tensor]:
    """`dense(x, 10, name="a")` for `Dense(10, name="a")(x)`, where `reuse` shares by name."""

    def function(inputs: TensorLike, *args: Any, reuse: Any = None, **options: Any) -> Tensor:
        return kind(*args, _scope=options.get("name"), _reuse=reuse, **options)(inputs)

    function.__name__ = function.__qualname__ = _snake_case(kind.__name__)
    function.__doc__ = (
        f"Make a `{kind.__name__}` from the other arguments, and call it on `inputs`."
    )
    return function


def as_flag(training: Any) -> Tensor | bool:
    """`training` as a Python bool if it is known now, and otherwise as a scalar bool tensor."""
    if not isinstance(training, Operand):
        return bool(training)
    flag = cast(training, dtypes.bool_)
    if flag.graph.is_eager:  # in a graph, even a constant can be fed
        return bool(flag)
    return flag if flag.dims == () else reshape(flag, [])


def size_along(input_shape: TensorShape, axis: int, layer: Layer) -> int:
    """A size of the input that a variable's shape depends on."""
    size: int | None = input_shape[axis].value if input_shape.rank else None
    if size is None:
        raise ValueError(
            f"The layer {layer.name!r} must know the size of axis {axis} of its input, whose shape "
            f"is {input_shape}. Give the placeholder that size, or use tf.reshape."
        )
    return size
