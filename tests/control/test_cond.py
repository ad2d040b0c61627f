import numpy as np
import pytest

import minigrad as tf


@pytest.fixture
def flag():
    return tf.placeholder(tf.bool, [])


def both(fetches, flag, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return [sess.run(fetches, {flag: taken, **(feeds or {})}) for taken in (True, False)]


def test_only_the_branch_taken_runs(flag):
    v = tf.Variable(0)
    result = tf.cond(flag, lambda: tf.assign_add(v, 1), lambda: tf.gather([7], v - 1))
    assert both([result, v], flag) == [[1, 1], [7, 1]]


def test_branches_may_return_nests_and_ops(flag):
    v = tf.Variable(0)
    nested = tf.cond(flag, lambda: {"a": 1, "b": [2, 3]}, lambda: {"b": [5, 6], "a": 4})
    op = tf.cond(flag, lambda: tf.assign(v, 9).op, tf.no_op)
    assert both(nested, flag) == [{"a": 1, "b": [2, 3]}, {"a": 4, "b": [5, 6]}]
    assert both([op, v], flag)[0][1] == 9


def test_gradients_of_nested_branches_to_second_order(flag):
    x = tf.Variable(2.0)
    y = tf.cond(flag, lambda: tf.cond(x > 0, lambda: x**3, lambda: x), lambda: 5 * x * x)
    (first,) = tf.gradients(y, x)
    assert both([first, *tf.gradients(first, x)], flag) == [[12, 12], [20, 10]]


def test_the_branch_not_taken_cannot_spoil_a_gradient(flag):
    x = tf.constant(0.0)
    assert both(tf.gradients(tf.cond(flag, lambda: x * 2, lambda: tf.sqrt(x)), x), flag)[0] == [2]


def test_the_gradient_sees_the_same_random_numbers(flag):
    x = tf.ones([50])
    y = tf.cond(flag, lambda: x * tf.random_uniform([50]), lambda: x)
    for value, grad in both([y, *tf.gradients(y, x)], flag):
        np.testing.assert_array_equal(value, grad)


def test_a_variable_made_in_a_branch_trains(flag):
    loss = tf.cond(flag, lambda: tf.Variable(tf.ones([])) ** 2, lambda: tf.constant(0.0))
    step = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    assert [value for _, value in both([step, *tf.trainable_variables()], flag)] == [0.5, 0.5]


def test_case(flag):
    x = tf.placeholder(tf.int32, [])
    pairs = [(flag, lambda: 1), (x > 0, lambda: 2)]
    assert both(tf.case(pairs, lambda: 3), flag, {x: 1}) == [1, 2]
    assert both(tf.case(pairs, lambda: 3), flag, {x: 0}) == [1, 3]
    with pytest.raises(tf.errors.InvalidArgumentError, match="More than one"):
        both(tf.case(pairs, lambda: 3, exclusive=True), flag, {x: 1})


def test_mistakes_are_explained(flag):
    with pytest.raises(ValueError, match="same structure and dtypes"):
        tf.cond(flag, lambda: 1, lambda: 1.0)
    with pytest.raises(TypeError, match="two functions"):
        tf.cond(flag, tf.constant(1), tf.constant(2))
    leaked = []
    tf.cond(flag, lambda: leaked.append(tf.constant(1)) or 1, lambda: 2)
    with pytest.raises(ValueError, match="Return it from that function"):
        leaked[0] + 1


def test_gradients_taken_in_a_branch_go_on_outside_it(flag):
    w = tf.Variable(2.0)
    square = w * w

    def slope():
        return tf.gradients(square * w, w)[0]

    assert both(tf.cond(flag, slope, lambda: tf.cond(~flag, slope, lambda: w)), flag) == [12, 12]


def test_only_the_branch_taken_needs_its_variables_initialized(flag):
    v, sess = tf.Variable(1.0), tf.Session()
    value = tf.cond(tf.is_variable_initialized(v), v.read_value, lambda: tf.constant(7.0))
    assignment = tf.cond(flag, lambda: tf.assign(v, 3.0), lambda: 0.0)
    with pytest.raises(tf.errors.FailedPreconditionError):
        sess.run(tf.cond(flag, lambda: v * 2, lambda: 0.0), {flag: True})
    for taken, expected in [(False, 7), (True, 3)]:
        sess.run(assignment, {flag: taken})
        assert sess.run(value) == expected


def test_a_cond_on_variables_can_be_an_initial_value(flag):
    a = tf.Variable(2.0)
    assert both(tf.Variable(tf.cond(a > 0, lambda: a * 3, lambda: a)), flag) == [6, 6]


def test_a_branch_can_update_what_an_update_yields(flag):
    once = tf.assign_add(tf.Variable(1.0), 1.0)
    assert both(tf.cond(flag, lambda: tf.assign_add(once, 2.0), lambda: once * 3), flag) == [4, 15]


def test_many_cases(flag):
    x = tf.placeholder(tf.int32, [])
    result = tf.case([(x <= i, lambda i=i: 10 * i) for i in range(200)], lambda: -1)
    sess = tf.Session()
    assert [sess.run(result, {x: i}) for i in (0, 137, 199, 200)] == [0, 1370, 1990, -1]
