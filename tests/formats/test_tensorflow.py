"""Files go both ways between minigrad and TensorFlow."""

import glob
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from formats import exchange

import minigrad as tf


def check_sharded(tf):
    assert len(glob.glob("sharded/model.data-*")) >= 3
    on_devices = [(f"on_{shard}", [2]) for shard in range(3)]
    assert tf.train.list_variables("sharded") == [*on_devices, ("parted", [200, 2])]
    last, parted = tf.Variable([0, 0], name="on_2"), tf.Variable(tf.zeros([200, 2]), name="parted")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, "sharded/model")
        assert sess.run(last).tolist() == [2, 2]
        np.testing.assert_array_equal(sess.run(parted), np.arange(400).reshape(200, 2))


def check_absent_ops_fail_only_when_run(tf):
    saver = tf.train.import_meta_graph("branching.meta")
    with tf.Session() as sess:
        saver.restore(sess, "branching")
        for fetch, culprit in [
            ("chosen:0", "Switch"),
            ("python:0", "PyFunc"),
            ("loop/Exit", "Enter"),
        ]:
            with pytest.raises(tf.errors.UnimplementedError, match=f"lacks the op {culprit}"):
                sess.run(fetch, {"flag:0": True})
        assert sess.run(["w:0", "python:0"], {"PyFunc:0": 1.5}) == [3, 1.5]


CHECKS = [*exchange.CHECKS, check_sharded, check_absent_ops_fail_only_when_run]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modèle 模型")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exchange.write(tf)
    return folder


@pytest.fixture(scope="module")
def theirs(tensorflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    tensorflow("write", folder)
    return folder


@pytest.mark.parametrize("check", CHECKS)
def test_reading_the_files_kept_from_tensorflow(check, fixtures):
    check(tf)


@pytest.mark.parametrize("check", [*exchange.CHECKS, exchange.check_own_cond])
def test_reading_our_own_files(check, ours, monkeypatch):
    monkeypatch.chdir(ours)
    check(tf)


@pytest.mark.parametrize("check", CHECKS)
def test_reading_what_the_installed_tensorflow_writes(check, theirs, monkeypatch):
    monkeypatch.chdir(theirs)
    check(tf)


def test_the_installed_tensorflow_reads_our_files(tensorflow, ours):
    tensorflow("check", ours)


def test_the_boston_demos_checkpoint_goes_there_and_back(tensorflow, tmp_path):
    root = Path(__file__).parent.parent.parent
    demo = [sys.executable, root / "demos" / "boston_multivariate.py", "--steps", "100"]
    environment = {**os.environ, "PYTHONPATH": str(root)}
    subprocess.run([*demo, "--checkpoints", "model"], cwd=tmp_path, env=environment, check=True)
    before = tf.train.load_variable(tmp_path / "model", "weight")
    tensorflow("boston", tmp_path / "model")
    weight = tf.Variable(tf.zeros([13, 1]), name="weight")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, tmp_path / "model")
        assert before.all() and (sess.run(weight) == 2 * before).all()


def test_a_loop_is_written_back_as_it_was_read(fixtures):
    with open("branching.meta", "rb") as file:
        theirs = tf.MetaGraphDef.FromString(file.read()).graph_def
    tf.import_graph_def(theirs, name="")
    ours = {node.name: node for node in tf.get_default_graph().as_graph_def().node}
    loop = [node for node in theirs.node if node.name.startswith("loop/")]
    assert "NextIteration" in {node.op for node in loop}
    assert all((ours[n.name].op, ours[n.name].input) == (n.op, n.input) for n in loop)


def test_the_forward_graph_has_tensorflows_attributes(fixtures):
    with open("cnn/model-5.meta", "rb") as file:
        theirs = {
            node.name: node for node in tf.MetaGraphDef.FromString(file.read()).graph_def.node
        }
    exchange.cnn(tf)
    ours = tf.get_default_graph().as_graph_def().node
    forward = ours[: [node.name for node in ours].index("out") + 1]
    assert len(forward) > 30
    for node in forward:
        public = {k: v for k, v in theirs[node.name].attr.items() if not k.startswith("_")}
        assert (node.op, node.attr) == (theirs[node.name].op, public), node.name


def test_the_text_form_is_tensorflows(fixtures):
    with open("quadratic/frozen.pbtxt") as file:
        text = file.read()
    fractions = r"\d\.\d+"  # which protobuf's versions show to more or fewer digits
    assert re.sub(fractions, "", str(tf.GraphDef.FromText(text))) == re.sub(fractions, "", text)
