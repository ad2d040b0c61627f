import numpy as np
import pytest

import minigrad as tf


def test_a_users_op_trains_in_every_mode():
    cube = tf.register_op("Cube", lambda x: x**3, lambda op, grad: [3 * op.inputs[0] ** 2 * grad])
    tf.check_gradients(cube, [np.array([0.5, -2.0])])
    x = tf.placeholder(tf.float32, [None])
    assert cube(x).shape.as_list() == [None]
    assert tf.Session().run(tf.gradients(cube(x), x), {x: [2]}) == [[12]]
    with tf.eager_mode():
        assert float(cube(2.0)) == float(tf.function(cube)(tf.constant(2.0))) == 8


@pytest.mark.parametrize(
    ("kernel", "words"),
    [(lambda x: x[:1], "shape rule promised"), (lambda x: np.negative(x, out=x), "read-only")],
)
def test_a_faulty_kernel_is_stopped(kernel, words):
    with pytest.raises(tf.errors.InvalidArgumentError, match=words):
        tf.Session().run(tf.register_op("Faulty", kernel)([1.0, 2.0]))


def test_built_in_ops_cannot_be_replaced():
    with pytest.raises(ValueError, match="already an op"):
        tf.register_op("MatMul", np.dot, signature="a b")


def test_an_op_with_no_gradient_says_so():
    x = tf.constant(1.0)
    with pytest.raises(LookupError, match="No gradient is defined for Plain"):
        tf.gradients(tf.register_op("Plain", np.cbrt)(x), x)


def test_py_func_runs_every_time_on_its_own_copy():
    calls = []

    def spoil(x):
        calls.append(x.tolist())
        x += 1
        return x, "done"

    fetches = tf.py_func(spoil, [tf.constant([1.0])], [tf.float32, tf.string])
    sess = tf.Session()
    assert [sess.run(fetches) for _ in range(4)] == [[[2], b"done"]] * 4
    assert calls == [[1]] * 4
    with pytest.raises(tf.errors.InvalidArgumentError, match="Tout says float32"):
        sess.run(tf.py_func(lambda: 1.0, [], tf.float32))


def test_print_and_assertions(capsys):
    x = tf.placeholder(tf.float32)
    with tf.control_dependencies([tf.assert_greater(x, 0.0)]):
        y = tf.check_numerics(tf.Print(x, [x], "x is ", first_n=1) * 2, "doubling")
    sess = tf.Session()
    assert [sess.run(y, {x: 1.5}) for _ in range(4)] == [3] * 4
    assert capsys.readouterr().err == "x is [1.5]\n"
    for value, words in [(-1, "x > y does not hold"), (3e38, "doubling")]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=words):
            sess.run(y, {x: value})


def test_py_func_keeps_the_callers_settings():
    text, sess = tf.py_func(str, [tf.constant([1.23456])], tf.string), tf.Session()
    with np.printoptions(precision=2):
        assert [sess.run(text) for _ in range(4)] == [b"[1.23]"] * 4
