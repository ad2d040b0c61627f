"""Optimizers that remember past gradients. Each is a formula, and a class that supplies it.

The formulas, slot names and defaults are TensorFlow 1.15's, so checkpoints carry over.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigrad.core.apply import apply
from minigrad.core.context import control_dependencies
from minigrad.core.dtypes import Array
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.registry import OPS
from minigrad.core.tensor import Tensor
from minigrad.ops.state import assign, group
from minigrad.train.optimizer import Optimizer
from minigrad.train.slots import filled_like
from minigrad.train.update_ops import define_update
from minigrad.variables.variable import Variable

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "MomentumOptimizer",
    "RMSPropOptimizer",
]


class _WithSlots(Optimizer):
    """An optimizer whose step is one op on a variable, its slots, settings and the gradient."""

    def __init__(
        self,
        use_locking: bool,
        name: str,
        op_type: str,
        slots: dict[str, float],
        settings: dict[str, Any],
        **attrs: Any,
    ) -> None:
        super().__init__(use_locking, name)
        self._op_type, self._attrs = op_type, attrs
        self._first_values, self._settings = slots, settings

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            for name, value in self._first_values.items():
                self._get_or_make_slot(var, filled_like(var, value), name, self._name)

    def _inputs(self, var: Variable) -> dict[str, Any]:
        """The op's inputs by name."""
        slots = {name: self.get_slot(var, name) for name in self._first_values}
        settings = {name: self._setting(value, var, name) for name, value in self._settings.items()}
        return {"var": var, **slots, **settings}

    def _apply(self, op_type: str, inputs: dict[str, Any]) -> Tensor:
        return apply(op_type, *(inputs[slot.name] for slot in OPS[op_type].inputs), **self._attrs)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Tensor:
        return self._apply(self._op_type, self._inputs(var) | {"grad": grad})

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Tensor:
        rows = {"grad": grad.values, "indices": grad.indices}
        return self._apply(f"Sparse{self._op_type}", self._inputs(var) | rows)


class MomentumOptimizer(_WithSlots):
    """Gradient descent that keeps some of its speed from step to step."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        settings = {"lr": learning_rate, "keep": momentum}
        slots, nesterov = {"momentum": 0.0}, bool(use_nesterov)
        super().__init__(use_locking, name, "ApplyMomentum", slots, settings, use_nesterov=nesterov)


def _momentum(
    var: Array, speed: Array, lr: Array, grad: Array, keep: Array, use_nesterov: bool
) -> Any:
    speed = speed * keep + grad
    return var - lr * (grad + speed * keep if use_nesterov else speed), speed


define_update("ApplyMomentum", "var momentum", "lr grad keep", _momentum, sparse=True)


class AdagradOptimizer(_WithSlots):
    """Each element's rate shrinks with the sum of its squared gradients."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"The accumulator must start above 0, not at {initial_accumulator_value}."
            )
        slots = {"accumulator": initial_accumulator_value}
        super().__init__(use_locking, name, "ApplyAdagrad", slots, {"lr": learning_rate})


def _adagrad(var: Array, total: Array, lr: Array, grad: Array) -> Any:
    total = total + np.square(grad)
    return var - grad * lr / np.sqrt(total), total


define_update("ApplyAdagrad", "var accumulator", "lr grad", _adagrad, sparse=True)


class AdadeltaOptimizer(_WithSlots):
    """Each element's rate is the recent size of its steps over that of its gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        settings = {"lr": learning_rate, "rho": rho, "epsilon": epsilon}
        super().__init__(
            use_locking, name, "ApplyAdadelta", {"accum": 0, "accum_update": 0}, settings
        )


def _adadelta(
    var: Array, grads: Array, steps: Array, lr: Array, rho: Array, epsilon: Array, grad: Array
) -> Any:
    grads = grads * rho + np.square(grad) * (1 - rho)
    step = np.sqrt((steps + epsilon) / (grads + epsilon)) * grad
    steps = steps * rho + np.square(step) * (1 - rho)
    return var - step * lr, grads, steps


define_update(
    "ApplyAdadelta", "var accum accum_update", "lr rho epsilon grad", _adadelta, sparse=True
)


class RMSPropOptimizer(_WithSlots):
    """Each gradient is divided by its recent size. That size starts at 1, not at 0."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        settings = {"lr": learning_rate, "rho": decay, "keep": momentum, "epsilon": epsilon}
        slots = (
            {"rms": 1.0, "mg": 0.0, "momentum": 0.0} if centered else {"rms": 1.0, "momentum": 0.0}
        )
        op_type = "ApplyCenteredRMSProp" if centered else "ApplyRMSProp"
        super().__init__(use_locking, name, op_type, slots, settings)


def _rms_prop(
    var: Array,
    square: Array,
    speed: Array,
    lr: Array,
    rho: Array,
    keep: Array,
    epsilon: Array,
    grad: Array,
    mean: Array | None = None,
) -> Any:
    square = square + (np.square(grad) - square) * (1 - rho)
    variance = square if mean is None else square - np.square(mean)
    speed = speed * keep + grad * lr / np.sqrt(variance + epsilon)
    return var - speed, square, speed


def _centered_rms_prop(var: Array, mean: Array, *others: Array) -> Any:
    _, _, _, rho, _, _, grad = others
    mean = mean + (grad - mean) * (1 - rho)
    var, square, speed = _rms_prop(var, *others, mean=mean)  # type: ignore[misc]
    return var, mean, square, speed


_RMS_SETTINGS = "lr rho keep epsilon grad"
define_update("ApplyRMSProp", "var rms momentum", _RMS_SETTINGS, _rms_prop, sparse=True)
define_update(
    "ApplyCenteredRMSProp", "var mg rms momentum", _RMS_SETTINGS, _centered_rms_prop, sparse=True
)


class AdamOptimizer(_WithSlots):
    """Each step is the recent mean of the gradient over its recent size.

    With a sparse gradient it still moves every row, as TensorFlow's does.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        settings = {"lr": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(use_locking, name, "ApplyAdam", {"m": 0.0, "v": 0.0}, settings)
        self._powers: dict[str, Variable] = {}

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for beta in ("beta1", "beta2"):  # each to the power of the number of steps
            first, name = self._settings[beta], f"{beta}_power"
            self._powers[beta] = self._create_non_slot_variable(first, name, var_list[0])
        super()._create_slots(var_list)

    def _inputs(self, var: Variable) -> dict[str, Any]:
        powers = {
            f"{beta}_power": self._setting(power, var, beta) for beta, power in self._powers.items()
        }
        return super()._inputs(var) | powers

    _apply_sparse_duplicate_indices = Optimizer._apply_sparse

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        with control_dependencies(update_ops):
            advanced = [
                assign(power, power * self._setting(self._settings[beta], power, beta))
                for beta, power in self._powers.items()
            ]
        return group(update_ops, advanced, name=name_scope)


def _adam(
    var: Array,
    m: Array,
    v: Array,
    beta1_power: Array,
    beta2_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    grad: Array,
) -> Any:
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)  # m and v start at 0, and so too low
    m = m + (grad - m) * (1 - beta1)
    v = v + (np.square(grad) - v) * (1 - beta2)
    return var - m * rate / (np.sqrt(v) + epsilon), m, v


define_update("ApplyAdam", "var m v", "beta1_power beta2_power lr beta1 beta2 epsilon grad", _adam)
