"""Each pass does its job, as the generated source shows. `test_executors` checks the numbers."""

import numpy as np

import minigrad as tf


def source_of(fetch, feeds, *skipped):
    sess = tf.Session(skip_passes=skipped)
    sess.run(tf.global_variables_initializer())
    return str(sess.plans.find([fetch], feeds).source)


def with_and_without(name, text, fetch, feeds):
    return source_of(fetch, feeds).count(text), source_of(fetch, feeds, name).count(text)


def fed(*shape):
    x = tf.placeholder(tf.float32, shape)
    return x, {x: np.ones(shape, np.float32)}


def test_fold_constants():
    x, feeds = fed(3)
    assert with_and_without("fold_constants", "np.exp", x + tf.exp([1.0]), feeds) == (0, 1)


def test_simplify():
    x, feeds = fed(3)
    assert with_and_without("simplify", "np.power", x**2, feeds) == (0, 1)


def test_share_subexpressions():
    x, feeds = fed(3)
    y = tf.tanh(x) * tf.tanh(x)
    assert with_and_without("share_subexpressions", "np.tanh", y, feeds) == (1, 2)


def test_drop_unused():
    x = tf.placeholder(tf.float32, [None])
    y = tf.shape(tf.tanh(x))
    assert with_and_without("drop_unused", "np.tanh", y, {x: np.ones(3)}) == (0, 1)


def test_gather_factors_leaves_the_users_arithmetic_as_written():
    x, feeds = fed(3)
    w = tf.Variable(tf.ones([3]))
    step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean(tf.square(w * x)) * 3)
    assert len(source_of(step, feeds)) < len(source_of(step, feeds, "gather_factors"))
    y = x * 3 * 5
    assert source_of(y, feeds) == source_of(y, feeds, "gather_factors")


def test_reuse_buffers():
    x, feeds = fed(3)
    assert with_and_without("reuse_buffers", "out=", tf.tanh(tf.exp(x)), feeds) == (1, 0)


def test_run_in_blocks():
    x, feeds = fed(1024, 512)
    assert with_and_without("run_in_blocks", "for rows", tf.tanh(x * x + 1), feeds) == (1, 0)
