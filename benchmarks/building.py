"""What surrounds training: building a graph, differentiating it, and serving batches."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Settings, seconds_of, seconds_per_call, tf1
from benchmarks.table import VERDICT, Table, at_least, duration, ratio

IMAGES = 10_000


def build_and_differentiate(tf: Any, layers: int) -> tuple[float, float]:
    with tf.Graph().as_default():
        losses = []

        def build() -> None:
            x = tf.placeholder(tf.float32, [None, 32])
            for _ in range(layers):
                weights = tf.Variable(tf.truncated_normal([32, 32], stddev=0.1))
                x = tf.nn.relu(tf.matmul(x, weights) + tf.Variable(tf.zeros([32])))
            losses.append(tf.reduce_mean(tf.square(x)))

        return seconds_of(build), seconds_of(lambda: tf.gradients(losses, tf.trainable_variables()))


def seconds_per_batch(side: str, rows: int, budget: float) -> float:
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, [IMAGES, 28, 28, 1], np.uint8)
    labels = np.eye(10)[rng.integers(0, 10, IMAGES)]
    next_batch: Any
    if side == "minigrad":
        from minigrad.compat.mnist import DataSet

        next_batch = partial(DataSet(images, labels).next_batch, rows)
    else:
        tf = tf1(side)
        scaled = images.reshape(IMAGES, 784) / np.float32(255)
        data = tf.data.Dataset.from_tensor_slices((scaled, labels)).shuffle(IMAGES).repeat()
        batches = tf.data.make_one_shot_iterator(data.batch(rows).prefetch(1))
        next_batch = partial(tf.Session().run, batches.get_next())

    def epoch() -> None:
        for _ in range(IMAGES // rows):
            next_batch()

    return seconds_per_call(epoch, budget) / (IMAGES // rows)


def measure(side: str, repeats: int, budget: float) -> dict[str, float]:
    tf, times = tf1(side), {}
    for layers in [10, 100]:
        runs = [build_and_differentiate(tf, layers) for _ in range(1 + repeats)]
        times[f"Build {layers} layers"], times[f"`gradients` of {layers} layers"] = np.min(runs, 0)
    for rows in [100, 1000]:
        times[f"`next_batch({rows})`"] = seconds_per_batch(side, rows, budget)
    return times


def section(settings: Settings) -> Table:
    table = Table("What", "minigrad", "TensorFlow", *VERDICT)
    ours, theirs = settings.beside_tensorflow(measure, settings.repeats, settings.seconds)
    for title, seconds in ours.items():
        other = theirs and theirs[title]
        table.add(title, duration(seconds), duration(other), *at_least(ratio(other, seconds), 1))
    return table
