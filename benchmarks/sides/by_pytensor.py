"""PyTensor: shared variables, and one compiled function that updates them and trusts its input."""

import pytensor
import pytensor.tensor as pt

from benchmarks.models import Model
from benchmarks.sides import Trainer
from benchmarks.sides.formulas import as_tensorflow, first_state, next_state

pytensor.config.floatX = "float32"


def trainer(model: Model, mode: str) -> Trainer:
    state = [pytensor.shared(value, shape=value.shape) for value in first_state(model)]
    weights = state[: len(model.weights)]
    inputs = [pt.tensor(dtype="float32", shape=x.shape) for x in model.batches[0]]
    loss = model.loss(as_tensorflow(pt, pt.special.log_softmax), weights, *inputs)
    updates = list(zip(state, next_state(pt, model, state, pt.grad(loss, weights)), strict=True))
    step = pytensor.function(inputs, [], updates=updates, mode=mode, trust_input=True)
    return Trainer(step, lambda *batch: loss.eval(dict(zip(inputs, batch, strict=True)), mode=mode))
