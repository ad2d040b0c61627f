"""Put the questions in `answers/` to TensorFlow or to minigrad, and write down what comes back.

A question is a line of Python, and the indented line below it is TensorFlow 1.15.5's answer: the
dtype, the static shape and the value, or else the exception. To add one, write the question and
run this file with a Python that has that TensorFlow (so it keeps to Python 3.7's syntax).
"""

import textwrap
from pathlib import Path

import numpy as np

FILES = sorted(Path(__file__).with_name("answers").glob("*.txt"))


def read(path):
    """The questions in a file, each with its answer."""
    pairs = []
    for line in path.read_text().splitlines():
        if line.startswith(" "):
            pairs[-1][1] += line.strip() + " "
        else:
            pairs.append([line, ""])
    return [(question, answer.strip()) for question, answer in pairs]


def is_question(line):
    return bool(line) and not line.startswith("#")


def vocabulary(tf, feeds):
    """The names that a question can use."""

    def ramp(*shape):
        """0, 1, 2, ... in the given shape."""
        return tf.constant(np.arange(np.prod(shape), dtype=np.float32).reshape(shape))

    def wave(*shape):
        """Small whole numbers of both signs, with ties."""
        return tf.constant((np.arange(np.prod(shape)) * 7 % 11 - 5).reshape(shape), tf.float32)

    def fed(value, shape=None):
        """A placeholder for the value, by default of unknown rank."""
        with tf.Session() as session:
            value = session.run(tf.convert_to_tensor(value))
        x = tf.placeholder(np.asarray(value).dtype, shape)
        feeds[x] = value
        return x

    def grad(function, *values):
        """The gradients of a weighted sum of the function's result."""
        xs = [tf.convert_to_tensor(value) for value in values]
        y = tf.reshape(function(*xs), [-1])
        grads = tf.gradients(y * tf.cast(tf.range(tf.size(y)) % 3 + 1, y.dtype), xs)
        return [None if g is None else Value(tf.convert_to_tensor(g)) for g in grads]

    def nodes(_):
        """The graph that building the argument left behind."""
        return " ".join(f"{op.name}={op.type}" for op in tf.get_default_graph().get_operations())

    def x(*shape, dtype="float32"):
        return tf.placeholder(dtype, shape or None, "x")

    def flat(y):
        """A few numbers that stand for a large result."""
        weights = tf.cast(tf.range(tf.size(y)) % 7 + 1, y.dtype)
        return [tf.shape(y), Value(tf.reduce_sum(tf.reshape(y, [-1]) * weights))]

    names = {f.__name__: f for f in (ramp, wave, fed, grad, nodes, x, flat)}
    odd = [-np.inf, -1.5, -0.0, 0.5, 1.0, 2.5, np.inf, np.nan]
    return dict(names, tf=tf, np=np, inf=np.inf, nan=np.nan, odd=odd, twice=Twice, value=Value)


class Value:
    """A tensor whose static shape is not part of the answer."""

    def __init__(self, tensor):
        self.tensor = tensor


class Twice(Value):
    """A tensor to run twice, as random ones give something new each time."""


def ask(tf, question, **session_options):
    feeds = {}
    with tf.Graph().as_default():
        try:
            result = eval(question, vocabulary(tf, feeds))
            with tf.Session(**session_options) as session:
                session.run(tf.global_variables_initializer())
                return _describe(tf, result, lambda tensor: session.run(tensor, feeds))
        except Exception as error:
            return type(error).__name__


def _describe(tf, result, run):
    if isinstance(result, (list, tuple)):
        return "; ".join(_describe(tf, item, run) for item in result)
    if isinstance(result, Value):
        runs = 2 if isinstance(result, Twice) else 1
        return " then ".join(_show(run(result.tensor)) for _ in range(runs))
    if isinstance(result, tf.Tensor):
        return f"{result.dtype.name} {result.shape} {_show(run(result))}"
    return str(result)


def _show(value):
    array = np.asarray(value)
    if array.size == 0:
        return f"empty{array.shape}"
    if array.ndim:
        return "[" + " ".join(map(_show, array)) + "]"
    return f"{array.item():.7g}" if array.dtype.kind == "f" else repr(array.item())


if __name__ == "__main__":
    import tensorflow

    for path in FILES:
        lines = []
        for question, _ in read(path):
            lines.append(question)
            if is_question(question):
                parts = textwrap.wrap(ask(tensorflow, question), 96, break_on_hyphens=False)
                lines += ["    " + part for part in parts]
        path.write_text("\n".join(lines) + "\n")
