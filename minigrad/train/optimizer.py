"""The optimizers' common part, and plain gradient descent."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, ValuesView
from typing import Any

from minigrad.autodiff.gradients import gradients
from minigrad.core import nest
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import (
    GraphKeys,
    control_dependencies,
    get_default_graph,
    graph_for,
    init_scope,
    name_scope,
)
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.tensor import Operand, Tensor, TensorLike
from minigrad.eager.tape import GradientTape
from minigrad.ops.gathering import unsorted_segment_sum
from minigrad.ops.scattering import scatter_sub
from minigrad.ops.searching import unique
from minigrad.ops.shaping import cast, identity, size
from minigrad.ops.state import assign, assign_add, group
from minigrad.train.slots import HasSlots, Slots
from minigrad.train.update_ops import define_update
from minigrad.variables.variable import Variable


class Optimizer(HasSlots):
    """Builds the op that takes one training step.

    `minimize` is `compute_gradients` and then `apply_gradients`. A subclass says how one variable
    moves, in `_apply_dense`, and keeps what it must remember in slots: variables of its own.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("An optimizer needs a name.")
        self._use_locking, self._name, self._slots = use_locking, name, Slots()
        self._converted: dict[Any, Tensor] = {}  # the settings of the step being built
        self._last_variables: list[Variable] = []

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: TensorLike = None,
    ) -> Any:
        """An op that moves `var_list`, by default all trainable variables, to lower `loss`."""
        pairs = self.compute_gradients(loss, var_list=var_list, grad_loss=grad_loss)
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: TensorLike = None,
    ) -> list[tuple[Any, Variable]]:
        """Pairs of a gradient and its variable. `loss` is a tensor, or a function giving one."""
        var_list = list(var_list) if isinstance(var_list, ValuesView) else var_list
        variables = None if var_list is None else nest.flatten(var_list)
        if not all(isinstance(v, Operand) for v in variables or ()):
            raise TypeError(f"var_list is a list of variables, not {var_list!r}.")
        if callable(loss):
            with GradientTape() as tape:
                tape.watch(variables or [])
                value = loss()
            variables = list(tape.watched_variables()) if variables is None else variables
            return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))
        loss = convert_to_tensor(loss)
        if loss.graph.is_eager:
            raise RuntimeError("In eager mode the loss must be a function that computes it.")
        if not loss.dtype.is_floating:
            raise ValueError(f"The loss must be a float, but is {loss!r}.")
        if variables is None:
            variables = loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        if not variables:
            raise ValueError("No variables to optimize: the model needs a trainable tf.Variable.")
        # Two variables may get the very same gradient. Each has its own, so that it can be fed.
        grads = [_own(grad) for grad in gradients(loss, variables, grad_loss)]
        return list(zip(grads, variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Any:
        """An op that moves each variable by its gradient, and then adds 1 to `global_step`."""
        offered = list(grads_and_vars)
        pairs = [(grad, variable) for grad, variable in offered if grad is not None]
        if not pairs:
            raise ValueError(
                f"No gradients provided for any variable of {[v.name for _, v in offered]}. "
                "minigrad.explain.why_none(loss, variable) says where the path breaks."
            )
        variables = [variable for _, variable in pairs]
        graph = graph_for(variables)
        if variables != self._last_variables:  # in eager mode, every step comes this way
            if strays := [v for v in variables if not isinstance(v, Variable)]:
                raise TypeError(f"Each pair is (gradient, variable); {strays[0]!r} is no variable.")
            with graph.as_default(), init_scope():
                self._create_slots(variables)
            self._last_variables = variables
        with name_scope(name, self._name, variables) as scope:
            self._scope, self._converted = scope, {}
            self._prepare()
            updates = [self._update_variable(grad, variable) for grad, variable in pairs]
            if global_step is None:
                step = self._finish(updates, scope)
            else:
                with control_dependencies([self._finish(updates, "update")]):
                    step = assign_add(global_step, 1, name=scope)
        if graph.is_eager:
            return None
        step = step.op if isinstance(step, Tensor) else step
        graph.add_to_collection(GraphKeys.TRAIN_OP, step)
        return step

    def _update_variable(self, grad: Any, variable: Variable) -> Any:
        with name_scope(f"update_{variable.name.partition(':')[0]}"):
            if isinstance(grad, IndexedSlices):
                if variable.constraint is not None:
                    raise RuntimeError("A variable with a constraint cannot take sparse updates.")
                return self._apply_sparse_duplicate_indices(grad, variable)
            update = self._apply_dense(convert_to_tensor(grad, variable.dtype), variable)
            if variable.constraint is None:
                return update
            with control_dependencies([update]):
                return assign(variable, variable.constraint(variable.read_value()))

    def _setting(self, value: Any, var: Variable, name: str) -> Tensor:
        """A rate or the like, given as a number, tensor or function, in the variable's dtype."""
        dtype = var.ref.dtype.base_dtype
        key = (name, id(value), dtype)
        if key not in self._converted:
            given = self._call_if_callable(value)
            with name_scope(self._scope):
                tensor = convert_to_tensor(given, None, name, dtype)
                self._converted[key] = tensor if tensor.dtype is dtype else cast(tensor, dtype)
        return self._converted[key]

    def _call_if_callable(self, setting: Any) -> Any:
        return setting() if callable(setting) else setting

    # What a subclass fills in

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        """Make the variables that the optimizer needs for itself."""

    def _prepare(self) -> None:
        """Build what all the variables' updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _apply_dense.")

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        """Update the rows in `grad`, of which none is there twice."""
        return self._apply_dense(grad.as_tensor(), var)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        rows, places = unique(grad.indices)
        summed = unsorted_segment_sum(grad.values, places, size(rows))
        return self._apply_sparse(IndexedSlices(summed, rows, grad.dense_shape), var)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        return None if get_default_graph().is_eager else group(update_ops, name=name_scope)


def _own(grad: Any) -> Any:
    if not isinstance(grad, Tensor):
        return grad
    with grad.graph.setting("forward", grad.op.forward), grad.graph.name_scope(grad.op.name + "/"):
        return identity(grad, "gradient")


class GradientDescentOptimizer(Optimizer):
    """`variable -= learning_rate * gradient`."""

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _apply_dense(self, grad: Tensor, var: Variable) -> Tensor:
        rate = self._setting(self._learning_rate, var, "learning_rate")
        return apply("ApplyGradientDescent", var, rate, grad)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Tensor:
        rate = self._setting(self._learning_rate, var, "learning_rate")
        return scatter_sub(var, grad.indices, rate * grad.values)


define_update(
    "ApplyGradientDescent", "var", "alpha grad", lambda var, rate, grad: var - rate * grad
)
