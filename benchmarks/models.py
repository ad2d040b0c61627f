"""The models, each described once: first weights, batches, a loss and an optimizer.

A loss is written with TensorFlow's names, on whatever `tf` it is given. The peers of the step table
each supply the few names that its models use. All values are float32, and the same in each process.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

Optimizer = tuple[str, Sequence[float]]  # tf.train.<name>Optimizer, and its arguments
ADAM: Optimizer = ("Adam", [1e-3])


def sgd(rate: float) -> Optimizer:
    return "GradientDescent", [rate]


@dataclass
class Model:
    weights: list[Any]
    batches: list[tuple[Any, ...]]  # the steps take them in turn
    loss: Callable[..., Any]  # (tf, weights, *batch)
    optimizer: Optimizer


def floats(*arrays: Any) -> tuple[Any, ...]:
    return tuple(np.asarray(array, np.float32) for array in arrays)


def layers(rng: np.random.Generator, *shapes: Sequence[int]) -> list[Any]:
    """A kernel of each shape, and its biases."""
    kernels = [rng.normal(0, np.prod(shape[:-1]) ** -0.5, shape) for shape in shapes]
    return [array for kernel in kernels for array in floats(kernel, np.full(kernel.shape[-1], 0.1))]


def examples(rng: np.random.Generator, rows: int, features: int, classes: int) -> list[Any]:
    """Batches of inputs and one-hot labels.

    Most labels are 0 and the rest are random, so the loss falls at once. Each input comes with two
    sets of labels, so it never falls to nothing, which would leave no gradients to compute with.
    """
    inputs = [rng.random([rows, features], np.float32) - np.float32(0.5) for _ in range(4)]
    labels = rng.integers(0, classes, [8, rows]) * (rng.random([8, rows]) < 0.5)
    return [floats(x, np.eye(classes)[y]) for x, y in zip(inputs * 2, labels, strict=True)]


def cross_entropy(tf: Any, logits: Any, y: Any) -> Any:
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits))


def logistic(tf: Any, logits: Any, y: Any) -> Any:
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=logits))


def log_of_softmax(tf: Any, logits: Any, y: Any) -> Any:
    return tf.reduce_mean(-tf.reduce_sum(y * tf.log(tf.nn.softmax(logits)), axis=1))


def squared_error(tf: Any, prediction: Any, y: Any) -> Any:
    return tf.reduce_mean(tf.square(y - prediction))


def absolute_error(tf: Any, prediction: Any, y: Any) -> Any:
    return tf.reduce_mean(tf.abs(y - prediction))


def dense_layers(tf: Any, weights: Sequence[Any], x: Any, activation: str = "relu") -> Any:
    x = tf.nn.xw_plus_b(x, *weights[:2])
    for kernel, biases in zip(weights[2::2], weights[3::2], strict=True):
        x = tf.nn.xw_plus_b(getattr(tf.nn, activation)(x), kernel, biases)
    return x


def least_squares() -> Model:
    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        slope, intercept = weights
        return tf.reduce_sum(tf.pow(x * slope + intercept - y, 2)) / (2 * 17)

    rng = np.random.default_rng(0)
    points = [floats(x, 0.25 * x + rng.normal(0.8, 0.4)) for x in rng.uniform(2, 11, 17)]
    return Model([*floats(1.0, -0.5)], points, loss, sgd(0.01))


def linear_system() -> Model:
    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        return tf.reduce_sum(tf.square(y - tf.matmul(x, weights[0])))

    rng = np.random.default_rng(0)
    x, answer = rng.integers(0, 1000, [10, 5]), rng.integers(0, 1000, [5, 1])
    return Model([*floats(np.zeros([5, 1]))], [floats(x, x @ answer)], loss, sgd(1e-8))


def line_fit() -> Model:
    def loss(tf: Any, weights: Sequence[Any]) -> Any:
        return squared_error(tf, weights[0] * x + weights[1], 0.1 * x + 0.3)

    x = np.random.default_rng(0).random(100, np.float32)
    return Model([*floats([-0.5], [0.0])], [()], loss, sgd(0.5))


def boston() -> Model:
    """Random data of the Boston training set's shape."""

    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        return squared_error(tf, tf.matmul(x, weights[0]) + weights[1], y)

    rng = np.random.default_rng(0)
    x = rng.normal(size=[354, 13])
    y = x @ rng.normal(size=[13, 1]) + rng.normal(size=[354, 1])
    return Model(layers(rng, [13, 1]), [floats(x, y)], loss, sgd(0.01))


def quadratic() -> Model:
    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        hidden = tf.nn.relu(tf.matmul(x, weights[0]) + weights[1])
        prediction = tf.matmul(hidden, weights[2]) + weights[3]
        return tf.reduce_mean(tf.reduce_sum(tf.square(y - prediction), 1))

    rng = np.random.default_rng(0)
    x = np.linspace(-1, 1, 300)[:, None]
    y = np.square(x) - 0.5 + rng.normal(0, 0.05, x.shape)
    return Model(layers(rng, [1, 10], [10, 1]), [floats(x, y)], loss, sgd(0.1))


def mlp(
    widths: Sequence[int],
    rows: int,
    optimizer: Optimizer,
    activation: str = "relu",
    error: Callable[..., Any] = cross_entropy,
) -> Model:
    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        return error(tf, dense_layers(tf, weights, x, activation), y)

    rng = np.random.default_rng(0)
    weights = layers(rng, *pairwise(widths))
    return Model(weights, examples(rng, rows, widths[0], widths[-1]), loss, optimizer)


def cnn(window: int, channels: tuple[int, int], hidden: int, rows: int, rate: float) -> Model:
    """Two convolutions with pooling, then two dense layers, on 28x28 images."""
    first, second = channels

    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        x = tf.reshape(x, [-1, 28, 28, 1])
        for kernel, biases in [weights[:2], weights[2:4]]:
            x = tf.nn.relu(tf.nn.conv2d(x, kernel, [1, 1, 1, 1], "SAME") + biases)
            x = tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
        x = tf.reshape(x, [-1, 7 * 7 * second])
        return cross_entropy(tf, dense_layers(tf, weights[4:], x), y)

    rng = np.random.default_rng(0)
    filters = [window, window, 1, first], [window, window, first, second]
    weights = layers(rng, *filters, [7 * 7 * second, hidden], [hidden, 10])
    return Model(weights, examples(rng, rows, 784, 10), loss, ("Adam", [rate]))


def recurrent() -> Model:
    """A tanh cell of 16 units, unrolled over 10 steps of 4 features."""

    def loss(tf: Any, weights: Sequence[Any], x: Any, y: Any) -> Any:
        state = tf.zeros([32, 16])
        for piece in tf.split(x, 10, axis=1):
            state = tf.tanh(dense_layers(tf, weights[:2], tf.concat([piece, state], 1)))
        return cross_entropy(tf, dense_layers(tf, weights[2:], state), y)

    rng = np.random.default_rng(0)
    return Model(layers(rng, [20, 16], [16, 3]), examples(rng, 32, 40, 3), loss, ("Adam", [0.01]))


def embedding(optimizer: Optimizer) -> Model:
    """A step reads and updates 128 of the table's 50,000 rows."""

    def loss(tf: Any, weights: Sequence[Any], ids: Any, y: Any) -> Any:
        rows = tf.nn.embedding_lookup(weights[0], ids)
        return tf.reduce_mean(tf.reduce_sum(tf.square(y - rows), 1))

    rng = np.random.default_rng(0)
    table, targets = rng.random([50_000, 64], np.float32), rng.random([64, 128, 64], np.float32)
    batches = [(rng.integers(0, 50_000, 128, np.int32), y) for y in targets]
    return Model([table], batches, loss, optimizer)


@dataclass(frozen=True)
class Case:
    title: str
    make: Callable[[], Model]
    over_tensorflow: float | None = None  # the targets: how many times faster minigrad should be
    over_fastest: float | None = None


STEP_TABLE = {
    "least_squares": Case("Least squares, one sample", least_squares, 30, 2.8),
    "boston": Case("Boston, 354x13", boston, 10, 1.4),
    "quadratic": Case("Quadratic network", quadratic, 10, 1.25),
    "softmax": Case("Softmax 784-10, batch 100", partial(mlp, [784, 10], 100, sgd(0.5)), None, 1.3),
    "mlp": Case(
        "MLP 784-256-256-10, batch 128, SGD",
        partial(mlp, [784, 256, 256, 10], 128, sgd(0.05)),
        over_fastest=1,
    ),
    "mlp_adam": Case(
        "MLP 784-256-256-10, batch 128, Adam",
        partial(mlp, [784, 256, 256, 10], 128, ADAM),
        over_fastest=0.75,
    ),
    "wide_mlp": Case(
        "MLP 1024-1024-1024-10, batch 1,024, SGD",
        partial(mlp, [1024, 1024, 1024, 10], 1024, sgd(0.02)),
        over_fastest=0.8,
    ),
    "cnn": Case(
        "CNN 5x5x32, 5x5x64, 1024, batch 50, Adam",
        partial(cnn, 5, (32, 64), 1024, 50, 1e-4),
        over_fastest=0.5,
    ),
}

SMALL, SPARSE, LARGE = 4, 2, 0.6
OTHER_MODELS = {
    "linear_system": Case("Linear system, 10x5", linear_system, SMALL),
    "line_fit": Case("Line fit, no feeds", line_fit, SMALL),
    "logistic": Case(
        "Logistic 30-2, batch 64, Adagrad",
        partial(mlp, [30, 2], 64, ("Adagrad", [0.5]), error=logistic),
        SMALL,
    ),
    "sigmoid": Case(
        "Sigmoid 2-4-2, batch 4, squared error, SGD",
        partial(mlp, [2, 4, 2], 4, sgd(0.1), "sigmoid", squared_error),
        SMALL,
    ),
    "tanh": Case(
        "Tanh 4-16-3, batch 150, log of softmax, Momentum",
        partial(mlp, [4, 16, 3], 150, ("Momentum", [0.1, 0.9]), "tanh", log_of_softmax),
        SMALL,
    ),
    "elu": Case(
        "ELU 8-32-32-2, batch 32, absolute error, RMSProp",
        partial(mlp, [8, 32, 32, 2], 32, ("RMSProp", [0.01]), "elu", absolute_error),
        SMALL,
    ),
    "deep": Case(
        "ReLU, 6 layers of 20, batch 16, Adam", partial(mlp, [20] * 7, 16, ("Adam", [0.01])), SMALL
    ),
    "recurrent": Case("Unrolled RNN, 16 units, 10 steps, batch 32, Adam", recurrent, SMALL),
    "embedding": Case("Embedding 50,000x64, batch 128, SGD", partial(embedding, sgd(10)), SPARSE),
    "embedding_adagrad": Case(
        "Embedding 50,000x64, batch 128, Adagrad", partial(embedding, ("Adagrad", [3])), SPARSE
    ),
    "softplus": Case(
        "Softplus 100-200-50, batch 256, logistic, Adadelta",
        partial(mlp, [100, 200, 50], 256, ("Adadelta", [50]), "softplus", logistic),
        LARGE,
    ),
    "wide_sigmoid": Case(
        "Sigmoid 784-500-300-10, batch 64, RMSProp",
        partial(mlp, [784, 500, 300, 10], 64, ("RMSProp", [0.01]), "sigmoid"),
        LARGE,
    ),
    "long_batch": Case(
        "Tanh 50-64-64-5, batch 4,096, Momentum",
        partial(mlp, [50, 64, 64, 5], 4096, ("Momentum", [0.05, 0.9]), "tanh"),
        LARGE,
    ),
    "small_cnn": Case(
        "CNN 3x3x8, 3x3x16, 64, batch 32, Adam", partial(cnn, 3, (8, 16), 64, 32, 1e-3), LARGE
    ),
}

CASES = STEP_TABLE | OTHER_MODELS
