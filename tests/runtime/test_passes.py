"""Each pass does its job, as the generated source shows. `test_executors` checks the numbers."""

import numpy as np
import pytest

import minigrad as tf
from minigrad.runtime.compiler.denormals import RUNS_BETWEEN_SWEEPS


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


def test_use_scalars():
    x, feeds = fed(1, 1)
    assert with_and_without("use_scalars", "[0, 0]", tf.exp(x) + x, feeds) == (1, 0)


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


def test_pack_updates():
    x, feeds = fed(3)
    loss = tf.add_n([tf.reduce_sum(x * tf.Variable(tf.ones([n, 3]))) for n in range(1, 6)])
    step = tf.train.AdagradOptimizer(0.1).minimize(loss)
    assert with_and_without("pack_updates", "np.sqrt", step, feeds) == (1, 5)


def test_packed_variables_can_still_be_set_and_trained_apart():
    vs = [tf.Variable(np.arange(n, dtype=np.float64)) for n in (2, 2, 2, 2, 3)]
    loss = tf.add_n([tf.reduce_sum(tf.square(v - i)) for i, v in enumerate(vs)])
    groups = [vs[:3], vs[1:4], vs[::-1], vs[:2] + vs[3:4]]
    steps = [tf.train.AdamOptimizer(0.1).minimize(loss, var_list=group) for group in groups]
    swap = tf.group(vs[0].assign(vs[1]), vs[1].assign(vs[0]))

    def history(sess):
        sess.run(tf.global_variables_initializer())
        for step in [*steps, swap, steps[0], *steps[::-1]] * 2:
            for _ in range(3):
                yield np.concatenate(sess.run([step, [tf.identity(vs[0]), *vs]])[1])
            vs[2].load([5.0, 6.0], sess)
            sess = sess.fork() if step is swap else sess

    compiled, reference = tf.Session(), tf.Session(executor="interpreter")
    np.testing.assert_allclose(list(history(compiled)), list(history(reference)), 1e-12)


def test_decaying_slots_do_not_stay_denormal():
    x, feeds = fed(300)
    w, optimizer = tf.Variable(tf.ones([300])), tf.train.AdamOptimizer(beta1=0.8)
    step, sess = optimizer.minimize(tf.reduce_sum(w * x)), tf.Session()
    sess.run(tf.global_variables_initializer())
    sess.run(step, feeds)
    for _ in range(5 * RUNS_BETWEEN_SWEEPS):
        sess.run(step, {x: np.arange(300) % 2})
    assert sess.run(optimizer.get_slot(w, "m"))[:2].tolist() == [0, pytest.approx(1)]


def test_a_large_transpose_is_copied_whole():
    x, value = tf.placeholder(tf.int32, [700, 501]), np.arange(700 * 501).reshape(700, 501)
    result = tf.Session().run(tf.transpose(x), {x: value})
    assert result.flags.c_contiguous
    np.testing.assert_array_equal(result, value.T)
