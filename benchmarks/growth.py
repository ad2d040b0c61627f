"""Programs that could slow down as they go on: growing graphs, changing shapes and denormals."""

from functools import partial
from itertools import cycle, islice
from statistics import median
from typing import Any

import numpy as np

from benchmarks import sides
from benchmarks.harness import Settings, in_process, seconds_of, tf1
from benchmarks.models import ADAM, linear_system, mlp, quadratic
from benchmarks.sides.by_session import build
from benchmarks.steps import require_same_losses
from benchmarks.table import VERDICT, Table, at_least, at_most, duration, ratio


def new_op_on_every_pass(side: str, passes: int) -> list[float]:
    """The time of each pass of the loop in the linear system tutorial."""
    tf, model = tf1(side), linear_system()
    sess, inputs, loss, train_op = build(tf, model)
    feed = dict(zip(inputs, model.batches[0], strict=True))

    def one_pass() -> None:
        sess.run(train_op, feed)
        sess.run(loss < tf.constant(1e-5), feed)

    return [seconds_of(one_pass) for _ in range(passes)]


def changing_batch_size(side: str, calls: int) -> dict[str, Any]:
    """The mean time of a step, compiling included, when no two steps running have one shape."""
    model = quadratic()
    step, loss = sides.trainer(side, model)
    [(x, y)] = model.batches
    rng = np.random.default_rng(0)
    batches = [(x[rows], y[rows]) for rows in (rng.permutation(300)[:n] for n in range(50, 300))]

    def train() -> None:
        for call in range(calls):
            step(*batches[call % len(batches)])

    first = float(loss(x, y))
    seconds = seconds_of(train) / calls
    return {"seconds": seconds, "losses": [first, float(loss(x, y))]}


def chain(length: int) -> dict[str, float]:
    tf = tf1("minigrad")
    x = tf.placeholder(tf.float32, [4])
    made = [x]

    def lengthen() -> None:
        for _ in range(length // 2):
            made[0] = tf.sin(made[0]) + x

    return {
        "build": seconds_of(lengthen),
        "differentiate": seconds_of(lambda: made.extend(tf.gradients(made[0], x))),
        "compile and run": seconds_of(lambda: tf.Session().run(made, {x: [0.1, 0.2, 0.3, 0.4]})),
    }


def adam_with_dead_units(steps: int) -> list[float]:
    """The time of a step near the 100th, and near the last. Half the units die at step 10."""
    tf, model = tf1("minigrad"), mlp([784, 128, 10], 32, ADAM)
    sess, inputs, _, train_op = build(tf, model)
    feeds = cycle([dict(zip(inputs, batch, strict=True)) for batch in model.batches])
    biases = tf.trainable_variables()[1]
    for step, feed in enumerate(islice(feeds, steps - 50)):
        if step == 10:
            biases.load(np.where(np.arange(128) % 2, sess.run(biases), -100), sess)
        if step == 50:
            young = sess.fork()
        sess.run(train_op, feed)
    # The two take turns, so that a drift in the machine's speed meets both alike.
    times = [
        [seconds_of(partial(session.run, train_op, feed)) for session in (young, sess)]
        for feed in islice(feeds, 100)
    ]
    return [median(column) for column in zip(*times, strict=True)]


def section(settings: Settings) -> Table:
    table = Table("What", "minigrad", "Against", "Its time", *VERDICT)

    def against_tensorflow(title: str, ours: float, theirs: float | None, target: float) -> None:
        verdict = at_least(ratio(theirs, ours), target)
        table.add(title, duration(ours), "TensorFlow", duration(theirs), *verdict)

    def against_itself(title: str, late: float, when: str, early: float, target: float) -> None:
        table.add(title, duration(late), when, duration(early), *at_most(late / early, target))

    few, many = settings.scaled(300), settings.scaled(6000)
    ours, theirs = settings.beside_tensorflow(new_op_on_every_pass, few)
    title = f"A new op on every pass: the first {few} passes"
    against_tensorflow(title, median(ours), theirs and median(theirs), 5)
    times = in_process(new_op_on_every_pass, "minigrad", many)
    title = f"↳ the last {few} of {many:,} passes"
    against_itself(title, median(times[-few:]), f"the first {few}", median(times[:few]), 1.25)

    calls = settings.scaled(10_000)
    ours, theirs = settings.beside_tensorflow(changing_batch_size, calls)
    if theirs:
        losses = {"minigrad": ours["losses"], "tensorflow": theirs["losses"]}
        require_same_losses("quadratic", losses)
    title = f"A new batch size on each of {calls:,} steps"
    against_tensorflow(title, ours["seconds"], theirs and theirs["seconds"], 3)

    length = settings.scaled(100_000)
    long, short = in_process(chain, length), in_process(chain, length // 10)
    for stage in long:
        title = f"A chain of {length:,} ops: {stage}"
        against_itself(title, long[stage], f"{length // 10:,} ops", short[stage], 15)

    steps = settings.scaled(10_000)
    early, late = in_process(adam_with_dead_units, steps)
    title = f"Adam with dead ReLU units: step {steps:,}"
    against_itself(title, late, "step 100", early, 1.15)
    return table
