import re
import shutil
from xml.etree import ElementTree

import pytest

import minigrad as tf
from minigrad import explain

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def test_roles_are_told_apart(quadratic):
    picture = explain.draw(quadratic.train)
    roles = {node.name: node.role for node in picture.nodes}
    wanted = {"xs": "input", "w1": "variable", "hidden": "forward", "loss": "pruned"}
    assert (wanted | {"∇ hidden": "gradient", "update w1": "update"}).items() <= roles.items()
    assert len(set(re.findall(r'fillcolor="(#\w+)"', picture.dot))) == 6


def test_a_cnn_is_folded_and_can_be_unfolded(cnn):
    folded, whole = explain.draw(cnn.train), explain.draw(cnn.train, fold="nothing")
    assert len(folded.nodes) < 50 < len(whole.nodes)
    assert {"conv2d", "∇ conv2d", "update conv2d"} <= {node.name for node in folded.nodes}
    assert all(len(node.ops) == 1 for node in whole.nodes)
    with pytest.raises(ValueError, match="fold is"):
        explain.draw(cnn.train, fold=-1)


def test_a_large_graph_is_folded_or_refused(tmp_path):
    x = tf.placeholder(tf.float32, [2])
    for _ in range(500):
        x = tf.tanh(x)
    assert len(explain.draw(x).nodes) == 2
    with pytest.raises(ValueError, match="501 boxes"):
        explain.draw(x, fold="nothing").save(tmp_path / "graph.svg")


def test_without_graphviz_there_is_still_dot(quadratic, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    picture = explain.draw(quadratic.train)
    picture.save(tmp_path / "graph.dot")
    assert (tmp_path / "graph.dot").read_text(encoding="utf-8").startswith("digraph")
    assert "install graphviz" in picture._repr_html_()
    with pytest.raises(ValueError, match="install graphviz"):
        picture.save(tmp_path / "graph.png")


@needs_graphviz
@pytest.mark.parametrize("file", ['<b>&amp;"\\N\\.py', "a]; x [.py", "\udcff\x01é.py"])
def test_a_label_stays_text(file):
    names = {"tf": tf}
    exec(compile("x = tf.placeholder(tf.float32)", file, "exec"), names)
    svg = ElementTree.fromstring(explain.draw(names["x"], fold="lines").svg)
    shown = file.replace("\udcff\x01", r"\udcff\x01")
    assert next(svg.iterfind(".//{*}text")).text == f"{shown}:1"
