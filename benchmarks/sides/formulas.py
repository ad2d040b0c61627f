"""What the peers with NumPy's API share: TensorFlow's names on that API, and the optimizers."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.models import Model


def as_tensorflow(xp: Any, log_softmax: Callable[..., Any] | None = None, **nn: Any) -> Any:
    """The names that the models use, from the NumPy-like module `xp`, and from `nn`."""

    def cross_entropy(labels: Any, logits: Any) -> Any:
        assert log_softmax is not None
        return -xp.sum(labels * log_softmax(logits, axis=1), axis=1)

    usual = {
        "relu": lambda x: xp.maximum(x, 0),
        "xw_plus_b": lambda x, w, b: xp.dot(x, w) + b,
        "softmax_cross_entropy_with_logits_v2": cross_entropy,
    }
    return SimpleNamespace(
        matmul=xp.dot,
        pow=lambda x, exponent: x**exponent,
        square=xp.square,
        reshape=xp.reshape,
        reduce_sum=xp.sum,
        reduce_mean=xp.mean,
        nn=SimpleNamespace(**usual | nn),
    )


def first_state(model: Model) -> list[Any]:
    """The weights. For Adam, its two averages of each and its count of steps follow them."""
    if model.optimizer[0] == "GradientDescent":
        return model.weights
    return [*model.weights, *map(np.zeros_like, model.weights * 2), np.zeros([], np.float32)]


def next_state(xp: Any, model: Model, state: Sequence[Any], grads: Sequence[Any]) -> list[Any]:
    name, [rate] = model.optimizer
    if name == "GradientDescent":
        return [w - rate * g for w, g in zip(state, grads, strict=True)]
    assert name == "Adam"
    n, count = len(grads), state[-1] + 1
    means = [0.9 * m + 0.1 * g for m, g in zip(state[n : 2 * n], grads, strict=True)]
    squares = [0.999 * v + 0.001 * g * g for v, g in zip(state[2 * n : -1], grads, strict=True)]
    size = rate * xp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    moves = [size * m / (xp.sqrt(v) + 1e-8) for m, v in zip(means, squares, strict=True)]
    return [*(w - move for w, move in zip(state[:n], moves, strict=True)), *means, *squares, count]
