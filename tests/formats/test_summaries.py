"""Summaries, event files, and `minigrad show`."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from formats.exchange import pixels_of

import minigrad as tf
from minigrad.formats.show import describe


def events_in(folder):
    files = sorted(Path(folder).iterdir())
    return [event for file in files for event in list(tf.train.summary_iterator(file))[1:]]


def computed(summary):
    return tf.Summary.FromString(tf.Session().run(summary)).value


def test_collections():
    assert tf.summary.merge_all() is None
    tf.summary.scalar("a", 1), tf.summary.scalar("b", 2, collections=["apart"])
    with tf.name_scope("inner"):
        tf.summary.scalar("c", 3)
    merges = [tf.summary.merge_all(*args) for args in [(), ("apart",), ("summaries", "inner")]]
    tags = [[value.tag for value in computed(merged)] for merged in merges]
    assert tags == [["a", "inner/c"], ["b"], ["inner/c"]]


def test_a_large_image_is_compressed_without_loss():
    pixels = (np.arange(40 * 50 * 3) % 200).astype(np.uint8).reshape(1, 40, 50, 3)
    data = computed(tf.summary.image("i", pixels))[0].image.encoded_image_string
    assert len(data) < pixels.size / 2
    assert (pixels_of(data, 40)[1:, 3:] == pixels.reshape(40, -1)).all()


def test_a_histogram_of_nothing():
    assert computed(tf.summary.histogram("h", tf.zeros([0])))[0].histo.bucket == [0]


@pytest.mark.parametrize(
    "summary, value, complaint",
    [
        (tf.summary.scalar, [1, 2], "use tf.reduce_mean"),
        (tf.summary.histogram, [1, np.nan], "NaN or infinity in summary histogram for: tag"),
        (tf.summary.histogram, [-np.inf, 1], "NaN or infinity"),
        (tf.summary.image, np.ones([1, 2, 2, 2]), "1, 3 or 4 channels"),
        (tf.summary.image, np.ones([2, 2]), "rank 4"),
    ],
)
def test_values_that_cannot_be_shown(summary, value, complaint):
    x = tf.placeholder(tf.float32)
    with pytest.raises(tf.errors.InvalidArgumentError, match=complaint):
        tf.Session().run(summary("tag", x), {x: value})


def test_a_script_that_dies_with_its_writer_open_loses_nothing(tmp_path):
    script = f"""import os, minigrad as tf
writer = tf.summary.FileWriter({str(tmp_path)!r})
for step in range(3):
    writer.add_summary(tf.Session().run(tf.summary.scalar("x", step)), step)
os._exit(0)"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(tf.__file__).parent.parent)
    assert [event.summary.value[0].simple_value for event in events_in(tmp_path)] == [0, 1, 2]


def test_writers_and_threads_share_a_folder(tmp_path):
    writers = [tf.summary.FileWriter(tmp_path) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: writers[step % 2].add_summary(b"", step), range(200)))
    assert sorted(event.step for event in events_in(tmp_path)) == list(range(200))


def test_training_outlives_a_closed_writer_and_a_deleted_folder(tmp_path):
    with tf.summary.FileWriter(tmp_path / "log") as writer:
        shutil.rmtree(tmp_path / "log")
    with pytest.warns(UserWarning, match="was closed"):
        writer.add_summary(tf.Summary(), np.int64(4))
    assert next(tf.train.summary_iterator(*(tmp_path / "log").iterdir())).step == 4


def test_eager_summaries(tmp_path):
    with tf.eager_mode():
        tf.summary.FileWriter(tmp_path).add_summary(tf.summary.scalar("x", 2.0), tf.constant(5))
    (event,) = events_in(tmp_path)
    assert (event.step, event.summary.value[0].tag) == (5, "x")


def test_what_a_writer_refuses(tmp_path):
    writer = tf.summary.FileWriter(tmp_path)
    for call, kind, hint in [
        (lambda: writer.add_summary(tf.summary.scalar("x", 1)), TypeError, "Session.run gives"),
        (lambda: writer.add_summary(b"not a summary"), ValueError, "not a Summary"),
        (lambda: writer.add_summary(b"", tf.Variable(0)), TypeError, "Fetch"),
        (lambda: writer.add_graph(tf.Session()), TypeError, "sess.graph"),
    ]:
        with pytest.raises(kind, match=hint):
            call()
    assert events_in(tmp_path) == []


def test_a_cut_event_file_reads_up_to_the_cut_and_a_damaged_one_says_so(tmp_path):
    writer = tf.summary.FileWriter(tmp_path)
    writer.add_summary(b"", 1), writer.add_summary(b"", 2)
    (file,) = tmp_path.iterdir()
    os.truncate(file, file.stat().st_size - 1)
    assert [event.step for event in events_in(tmp_path)] == [1]
    file.write_bytes(file.read_bytes().replace(b"brain", b"brawn"))
    with pytest.raises(tf.errors.DataLossError, match=file.name):
        events_in(tmp_path)


@pytest.mark.parametrize(
    "path, lines",
    [
        ("quadratic", ["15 variables, 96 elements", "global_step int64 () = 5"]),
        ("quadratic/model-5", ["w1/Adam_1 float32 (1, 10)"]),
        ("quadratic/checkpoint", ["latest quadratic/model-5"]),
        ("sharded/model.index", ["parted float32 (200, 2)"]),
        ("cnn/frozen.pb", ["images:0 float32 (?, 8, 8, 1)", "other node: out:0 float32 (?, 5)"]),
        ("quadratic/frozen.pbtxt", ["MatMul 2"]),
        ("branching.meta", ["Variables: w:0 float32 ()", "Enter, Exit"]),
        ("log", ["spread histogram 1 at steps 3 to 3", "é scalar 1 at steps 4 to 4 last 2"]),
    ],
)
def test_show(fixtures, path, lines):
    shown = " ".join(describe(path).replace(os.sep, "/").split())
    assert [line for line in lines if line not in shown] == []


def test_show_refuses_other_things(tmp_path):
    with pytest.raises(ValueError, match="holds no checkpoint"):
        describe(tmp_path)
    with pytest.raises(tf.errors.NotFoundError, match="missing"):
        describe(tmp_path / "missing")
    with pytest.raises(tf.errors.DataLossError, match="test_summaries"):
        describe(__file__)


def test_show_sends_no_commands_to_a_terminal(tmp_path):
    tf.summary.FileWriter(tmp_path).add_summary(tf.Summary(value=[tf.Summary.Value(tag="\x1b[2J")]))
    assert "?[2J" in describe(tmp_path)
