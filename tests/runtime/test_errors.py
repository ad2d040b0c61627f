"""Each mistake raises TensorFlow's class, with the op, the line that built it, and a fix."""

import numpy as np
import pytest

import minigrad as tf


def message_of(error, function, *args):
    with pytest.raises(error) as caught:
        function(*args)
    return str(caught.value)


def test_missing_feed(sess):
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    message = message_of(tf.errors.InvalidArgumentError, sess.run, x + 1)
    for words in ("'x'", "float32", "(?, 2)", "feed_dict", "test_errors.py", "x = tf.placeholder"):
        assert words in message


def test_a_refused_feed_changes_no_variable(sess):
    x, v = tf.placeholder(tf.float32, [None, 1], name="x"), tf.Variable(0.0)
    step = tf.group(tf.assign_add(v, 1.0), tf.reduce_sum(x))
    sess.run(v.initializer)
    for _ in range(4):
        sess.run(step, {x: [[1], [2]]})
    message = message_of(ValueError, sess.run, step, {x: [1, 2]})
    for words in ("(2,)", "(?, 1)", "value[..., None]", "test_errors.py"):
        assert words in message
    assert "float32" in message_of(ValueError, sess.run, step, {x: [["a"], ["b"]]})
    assert "fetch that tensor first" in message_of(TypeError, sess.run, step, {x: x + 1})
    assert "key of feed_dict" in message_of(TypeError, sess.run, step, {x: [[1], [2]], 3: 1})
    assert sess.run(v) == 4


@pytest.mark.parametrize("value", [{}, object(), 1j])
def test_what_is_no_real_number_cannot_be_fed(sess, value):
    x = tf.placeholder(tf.float32)
    y = x + 1
    for _ in range(4):
        sess.run(y, {x: 1.0})
    assert "float32" in message_of(TypeError, sess.run, y, {x: value})


def test_shapes_that_clash_only_in_the_run(sess):
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    v = tf.Variable(0.0)
    step = tf.group(tf.assign_add(v, 1.0), tf.matmul(a, b, name="product"))
    sess.run(v.initializer)
    feeds = {a: np.ones((2, 3)), b: np.ones((4, 5))}
    message = message_of(tf.errors.InvalidArgumentError, sess.run, step, feeds)
    for words in ("'product'", "(2, 3)", "(4, 5)", "tf.matmul(a, b"):
        assert words in message
    assert sess.run(v) == 0


def test_a_bad_value_in_mid_run(sess):
    index = tf.placeholder(tf.int32, [])
    picked = tf.gather([1.0, 2.0], index, name="pick")
    for _ in range(4):
        sess.run(picked, {index: 0})
    with pytest.raises(tf.errors.InvalidArgumentError, match="pick") as caught:
        sess.run(picked, {index: 2})
    assert caught.value.op is picked.op
    assert sess.run(picked, {index: 1}) == 2


def test_uninitialized_variable(sess):
    weights = tf.Variable(1.0, name="weights")
    message = message_of(tf.errors.FailedPreconditionError, sess.run, weights * 2)
    for words in ("uninitialized value weights", "global_variables_initializer", "test_errors.py"):
        assert words in message


def test_closed_session(sess):
    one = tf.constant(1)
    for _ in range(4):
        sess.run(one)
    sess.close()
    assert "closed Session" in message_of(RuntimeError, sess.run, one)


def test_what_cannot_be_fetched(sess):
    tf.constant(1, name="one")
    assert "name reused" in message_of(TypeError, sess.run, np.float32(0.5))
    assert "not connected" in message_of(TypeError, sess.run, [None])
    assert "no op named 'two'" in message_of(ValueError, sess.run, "two:0")
    with tf.Graph().as_default():
        foreign = tf.constant(1)
    assert "another graph" in message_of(ValueError, sess.run, foreign)
