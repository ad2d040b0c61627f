"""The backward walk. Each op's own rule is checked in tests/ops."""

import numpy as np
import pytest

import minigrad as tf


def run(fetches, feeds=None):
    return tf.Session().run(fetches, feeds)


def test_a_shared_node_sums_its_uses_in_linear_size():
    y = x = tf.constant(1.0, tf.float64)
    for _ in range(50):
        y = y + y
    assert run(tf.gradients(y, x)) == [2.0**50]
    assert len(x.graph.get_operations()) < 200


def test_broadcasting_under_unknown_shapes():
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    for_a, for_b = run(tf.gradients(a * b, [a, b]), {a: [[1], [2]], b: [1, 10, 100]})
    assert (for_a.tolist(), for_b.tolist()) == ([[111], [111]], [3, 3, 3])


def test_grad_ys_weigh_several_ys():
    x = tf.constant([1.0, 2.0])
    (grad,) = tf.gradients([x * x, tf.reduce_sum(x)], x, [[10.0, 100.0], None])
    assert run(grad).tolist() == [21, 401]
    with pytest.raises(ValueError, match="2 ys, but 1 grad_ys"):
        tf.gradients([x, x], x, [x])


def test_stopping_and_unconnected():
    a, other = tf.constant(1.0), tf.constant([1.0])
    b = 2 * a
    assert run(tf.gradients(a + b, [a, b])) == [3, 1]
    assert run(tf.gradients(a + b, [a, b], stop_gradients=[a, b])) == [1, 1]
    assert tf.gradients(tf.stop_gradient(b), [a, other]) == [None, None]
    assert tf.gradients(tf.cast(tf.cast(b, tf.int32), tf.float32), a) == [None]
    assert run(tf.gradients(b, other, unconnected_gradients="zero")) == [[0]]


def test_higher_orders():
    x = tf.constant(2.0)
    derivatives = [x**4]
    for _ in range(4):
        derivatives += tf.gradients(derivatives[-1], x)
    assert run(derivatives) == [16, 32, 48, 48, 24]
    y = tf.constant([1.0, 2.0])
    assert run(tf.hessians(y[0] * y[0] * y[1], y))[0].tolist() == [[4, 2], [2, 0]]


def test_gradient_nodes_know_their_forward_op():
    x = tf.constant(1.0)
    y = tf.sin(x)
    (grad,) = tf.gradients(y, x)
    assert grad.op.forward is y.op
    assert grad.gradient_of is x
    assert grad.name.startswith("gradients/Sin_grad/")


def test_custom_gradient_in_a_graph():
    @tf.custom_gradient
    def reversed_gradient(x):
        return x * 2, lambda dy: -dy

    v = tf.Variable(3.0)
    y = reversed_gradient(v) ** 2
    sess = tf.Session()
    sess.run(v.initializer)
    assert sess.run([y, *tf.gradients(y, v)]) == [36, -12]


def test_a_tape_works_in_a_graph():
    x = tf.placeholder(tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.exp(2 * x)
    np.testing.assert_allclose(run(tape.gradient(y, x), {x: [0, 1]}), [2, 2 * np.e**2], 1e-6)


@pytest.mark.parametrize("executor", ["compiler", "interpreter"])
def test_a_gradient_sees_the_variable_that_its_forward_op_saw(executor):
    v, x = tf.Variable(1.0), tf.constant(2.0)
    early = x * v
    with tf.control_dependencies([tf.assign(v, 5.0)]):
        late, scaled = x * v, early * v
        branch = tf.cond(x > 0, lambda: v * v, lambda: x)
    sess = tf.Session(executor=executor)
    for y, source, expected in [(late, x, [10, 5]), (scaled, x, [10, 5]), (branch, v, [25, 10])]:
        sess.run(v.initializer)
        assert sess.run([y, *tf.gradients(y, source)]) == expected
