"""`get_variable` in eager mode. tests/library compares graph mode with TensorFlow."""

import gc
import weakref

import pytest

import minigrad as tf


@pytest.fixture(autouse=True)
def eager():
    with tf.eager_mode():
        yield


def test_without_reuse_each_call_makes_a_variable_that_can_be_freed():
    first, second = (tf.get_variable("fresh", initializer=value) for value in (1.0, 2.0))
    assert (first.numpy(), second.numpy()) == (1, 2)
    watcher = weakref.ref(first)
    del first
    gc.collect()
    assert watcher() is None


def test_auto_reuse_shares():
    with tf.variable_scope("eagerly_shared", reuse=tf.AUTO_REUSE):
        assert tf.get_variable("v", [2]) is tf.get_variable("v", [2])


def test_reuse_of_what_was_not_kept_is_refused():
    tf.get_variable("not_kept", [2])
    with tf.variable_scope("", reuse=True), pytest.raises(ValueError, match="AUTO_REUSE"):
        tf.get_variable("not_kept", [2])


def test_template_keeps_its_variables():
    count = tf.make_template("count", lambda: tf.get_variable("n", initializer=0).assign_add(1))
    assert [int(count()) for _ in range(3)] == [1, 2, 3]


def test_scatter_methods():
    v = tf.Variable([1, 2, 3])
    v.scatter_sub(tf.IndexedSlices(tf.constant([1, 1]), tf.constant([2, 2])))
    assert v.numpy().tolist() == [1, 2, 1]
