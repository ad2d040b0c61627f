"""Saving and restoring a checkpoint, and logging summaries, beside TensorFlow.

The checkpoint holds 200 MB of float32 in four variables. Each save goes to a new prefix, with its
.meta file, and the times are the best of five; a restore reads from the file cache. minigrad's save
waits until the data is on the disk and TensorFlow's does not, so the save is also timed with that
wait added to TensorFlow's. Extra memory is the rise in peak memory, in copies of the weights.

A logging step fetches a merged summary and adds it to a FileWriter: five scalars, a histogram of
7,840 weights and three 28 x 28 images, and then ten times as much of each.
"""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Settings, megabytes, seconds_of, seconds_per_call, tf1
from benchmarks.table import VERDICT, Table, at_least, at_most, duration, figure, ratio


def measure_checkpoint(side: str, size: float) -> dict[str, float]:
    tf = tf1(side)
    variables = [tf.Variable(tf.random_uniform([int(size * 1e6) // 16])) for _ in range(4)]
    saver, sess = tf.train.Saver(max_to_keep=None), tf.Session()
    for variable in variables:
        sess.run(variable.initializer)
    before = megabytes("VmRSS")
    saves, waits, restores = [], [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            prefix = os.path.join(folder, "model")
            saves.append(seconds_of(partial(saver.save, sess, prefix)))
            waits.append(saves[-1] + seconds_of(partial(_wait_for_disk, folder)))
            restores.append(seconds_of(partial(saver.restore, sess, prefix)))
    copies = (megabytes() - before) / size
    return {"save": min(saves), "on disk": min(waits), "restore": min(restores), "copies": copies}


def _wait_for_disk(folder: str) -> None:
    for path in Path(folder).iterdir():
        with open(path, "rb+") as file:
            os.fsync(file.fileno())


def measure_summaries(side: str, seconds: float) -> dict[str, float]:
    tf = tf1(side)
    times = {}
    for scale in 1, 10:
        weights = tf.Variable(tf.random_normal([7840 * scale]))
        images = tf.Variable(tf.random_uniform([3 * scale, 28, 28, 1]))
        scalars = [tf.summary.scalar("scalar", tf.Variable(0.5)) for _ in range(5 * scale)]
        summaries = {
            f"Log {5 * scale} scalars": tf.summary.merge(scalars),
            f"Log a histogram of {7840 * scale:,}": tf.summary.histogram("weights", weights),
            f"Log {3 * scale} images": tf.summary.image("images", images, 3 * scale),
        }
        with tempfile.TemporaryDirectory() as folder, tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            with tf.summary.FileWriter(folder) as writer:
                for name, summary in summaries.items():
                    times[name] = seconds_per_call(_log, seconds, [(sess, writer, summary)])
    return times


def _log(sess: Any, writer: Any, summary: Any) -> None:
    writer.add_summary(sess.run(summary), 1)


def section(settings: Settings) -> Table:
    table, size = Table("What", "minigrad", "TensorFlow", *VERDICT), 20 if settings.quick else 200
    ours, theirs = settings.beside_tensorflow(measure_checkpoint, size)
    for key, name in [("save", "Save"), ("on disk", "Save to the disk"), ("restore", "Restore")]:
        a, b = ours[key], theirs and theirs[key]
        table.add(f"{name}, {size} MB", duration(a), duration(b), *at_most(ratio(a, b), 2))
    a, b = ours["copies"], theirs and theirs["copies"]
    table.add("Extra copies in memory", figure(a), figure(b), *at_most(round(a, 1), 1, ""))
    ours, theirs = settings.beside_tensorflow(measure_summaries, settings.seconds / 2)
    for name, a in ours.items():
        b = theirs and theirs[name]
        table.add(name, duration(a), duration(b), *at_least(ratio(b, a), 1))
    table.notes.append(
        "The ratio is time over TensorFlow's for checkpoints, and speed for logging."
    )
    return table
