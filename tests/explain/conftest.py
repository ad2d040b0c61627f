import json
import runpy
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest

import minigrad as tf
from minigrad.explain.command import main


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


@pytest.fixture
def quadratic():
    tf.set_random_seed(0)
    x_data = np.linspace(-1, 1, 300)[:, None]
    xs = tf.placeholder(tf.float32, [None, 1], name="xs")
    ys = tf.placeholder(tf.float32, [None, 1], name="ys")
    w1, b1 = tf.Variable(tf.random_normal([1, 10]), name="w1"), tf.Variable([[0.1] * 10], name="b1")
    w2, b2 = tf.Variable(tf.random_normal([10, 1]), name="w2"), tf.Variable([[0.1]], name="b2")
    hidden = tf.nn.relu(tf.matmul(xs, w1) + b1, name="hidden")
    prediction = tf.matmul(hidden, w2) + b2
    loss = tf.reduce_mean(tf.reduce_sum(tf.square(ys - prediction), [1]), name="loss")
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    feed = {xs: x_data, ys: x_data**2 - 0.5}
    return SimpleNamespace(hidden=hidden, loss=loss, train=train, feed=feed, session=started())


@pytest.fixture
def cnn():
    """With unseeded dropout, and Adam."""
    images, labels = tf.placeholder(tf.float32, [None, 8, 8, 1]), tf.placeholder(tf.int32, [None])
    x = images
    for _ in range(2):
        x = tf.layers.conv2d(x, 6, 3, padding="same", activation=tf.nn.relu)
        x = tf.nn.dropout(tf.layers.max_pooling2d(x, 2, 2), rate=0.25)
    logits = tf.layers.dense(tf.layers.flatten(x), 3)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train = tf.train.AdamOptimizer(0.01).minimize(loss, tf.train.get_or_create_global_step())
    feed = {images: np.random.default_rng(0).random((6, 8, 8, 1)), labels: [0, 1, 2] * 2}
    return SimpleNamespace(loss=loss, train=train, feed=feed, session=started())


@pytest.fixture
def explained(tmp_path, monkeypatch, capfd):
    """Runs the command on a script's text, in this process but without the tensorflow alias."""

    def explain(text, *options, name="script.py"):
        script = tmp_path / name
        text = "import numpy as np\nimport minigrad as tf\n" + textwrap.dedent(text).lstrip("\n")
        script.write_text(text, encoding="utf-8")
        status = main([*options, name], lambda path, args: runpy.run_path(path, None, "__main__"))
        page, data = script.with_suffix(".explained.html"), None
        if page.exists():
            html = page.read_text(encoding="utf-8")
            data = json.loads(html.split('"application/json">')[1].split("</script>")[0])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, page=page, data=data, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    return explain
