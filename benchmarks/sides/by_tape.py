"""minigrad and TensorFlow, by one program: eager mode and a tape, traced or not."""

from importlib import import_module
from typing import Any

from benchmarks.models import Model
from benchmarks.sides import Trainer
from benchmarks.sides.by_session import optimizer_of


def trainer(model: Model, side: str, traced: bool = False) -> Trainer:
    tf = import_module("minigrad" if side == "minigrad" else "tensorflow.compat.v1")
    tf.enable_eager_execution()
    variables = [tf.Variable(value) for value in model.weights]
    optimizer = optimizer_of(tf, model)

    def loss(x: Any, y: Any) -> Any:
        return model.loss(tf, variables, tf.convert_to_tensor(x), tf.convert_to_tensor(y))

    def step(x: Any, y: Any) -> None:
        with tf.GradientTape() as tape:
            value = loss(x, y)
        optimizer.apply_gradients(zip(tape.gradient(value, variables), variables, strict=True))

    return Trainer(tf.function(step) if traced else step, loss)
