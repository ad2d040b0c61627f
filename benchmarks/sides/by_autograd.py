"""HIPS autograd, which like a tape traces the loss anew on every step."""

from functools import partial
from typing import Any

import autograd
import autograd.numpy as anp

from benchmarks.models import Model
from benchmarks.sides import Trainer
from benchmarks.sides.formulas import as_tensorflow, first_state, next_state


def trainer(model: Model) -> Trainer:
    state, count = first_state(model), len(model.weights)
    loss = partial(model.loss, as_tensorflow(anp))
    gradient = autograd.grad(loss)

    def step(x: Any, y: Any) -> None:
        nonlocal state
        state = next_state(anp, model, state, gradient(state[:count], x, y))

    return Trainer(step, lambda x, y: loss(state[:count], x, y))
