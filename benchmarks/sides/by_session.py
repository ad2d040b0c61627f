"""minigrad and TensorFlow, by one program: placeholders, `minimize` and `Session.run`."""

from typing import Any

from benchmarks.harness import tf1
from benchmarks.models import Model
from benchmarks.sides import Trainer


def optimizer_of(tf: Any, model: Model) -> Any:
    name, arguments = model.optimizer
    return getattr(tf.train, f"{name}Optimizer")(*arguments)


def build(tf: Any, model: Model) -> tuple[Any, list[Any], Any, Any]:
    """A session with its variables initialized, the placeholders, the loss and the training op."""
    shapes = [[None, *x.shape[1:]] if x.ndim else None for x in model.batches[0]]
    inputs = [tf.placeholder(x.dtype, s) for x, s in zip(model.batches[0], shapes, strict=True)]
    loss = model.loss(tf, [tf.Variable(value) for value in model.weights], *inputs)
    train_op = optimizer_of(tf, model).minimize(loss)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess, inputs, loss, train_op


def trainer(model: Model, side: str, fetch_loss: bool = False) -> Trainer:
    sess, inputs, loss, train_op = build(tf1(side), model)

    def runner(fetches: Any) -> Any:
        if not inputs:
            return lambda: sess.run(fetches)
        xs, ys = inputs
        return lambda x, y: sess.run(fetches, feed_dict={xs: x, ys: y})

    return Trainer(runner([train_op, loss] if fetch_loss else train_op), runner(loss))
