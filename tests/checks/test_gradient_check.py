import numpy as np
import pytest

import minigrad as tf

both_ways = pytest.mark.parametrize("tape", [False, True], ids=["graph", "tape"])


def product_with(gradient):
    """`x * y`, with `gradient(grad, x, y)` for its gradients."""
    return tf.custom_gradient(lambda x, y: (x * y, lambda grad: gradient(grad, x, y)))


X, Y = np.arange(1.0, 7).reshape(2, 3), np.full((2, 3), 0.5)


@both_ways
def test_right_gradients_pass_to_the_third_order(tape):
    tf.check_gradients(lambda x, y: tf.tanh(x * y), [X, [1, -1, 0.2]], order=3, tape=tape)
    tf.check_gradients(product_with(lambda grad, x, y: [grad * y, grad * x]), [X, Y], tape=tape)


@both_ways
def test_it_says_which_input_and_element_is_off(tape):
    off = np.array([[1, 1, 1], [1, 1, 1.001]])
    wrong = product_with(lambda grad, x, y: [grad * y, grad * x * off])
    with pytest.raises(tf.GradientMismatch, match=r"order 1 for input 1 .* element \(1, 2\)") as e:
        tf.check_gradients(wrong, [X, Y], tape=tape)
    assert (e.value.order, e.value.input, e.value.element) == (1, 1, (1, 2))
    assert "(1, 2) of output 0 a slope of 6.006, but finite differences give 6." in str(e.value)


def test_a_gradient_that_is_right_only_for_weights_of_one_is_reported_as_a_sum():
    wrong = tf.custom_gradient(lambda x: (2 * x, lambda grad: 2 * grad * grad))
    with pytest.raises(tf.GradientMismatch, match="a randomly weighted sum of the outputs"):
        tf.check_gradients(wrong, [X])


@both_ways
def test_a_gradient_that_is_right_only_to_the_first_order(tape):
    wrong = product_with(lambda grad, x, y: [grad * tf.stop_gradient(y), grad * x])
    tf.check_gradients(wrong, [X, Y], order=1, tape=tape)
    with pytest.raises(tf.GradientMismatch, match="order 2 for input 1"):
        tf.check_gradients(wrong, [X, Y], tape=tape)


@both_ways
@pytest.mark.parametrize(
    "gradient",
    [
        lambda grad, x, y: [y, x],
        lambda grad, x, y: [tf.reverse(grad, [0]) * y, grad * x],
        lambda grad, x, y: [None, grad * x],
        lambda grad, x, y: [grad * y * np.nan, grad * x],
    ],
    ids=["forgets grad", "misplaces grad", "gives None", "gives NaN"],
)
def test_common_slips_are_caught(gradient, tape):
    with pytest.raises(tf.GradientMismatch, match="for input 0"):
        tf.check_gradients(product_with(gradient), [X, Y], order=1, tape=tape)


def test_a_forgotten_sum_over_broadcast_axes_is_caught_under_unknown_shapes():
    wrong = product_with(lambda grad, x, y: [grad * y, grad * x])
    with pytest.raises(tf.GradientMismatch, match=r"input 1 has the shape \(2, 3\), not \(3,\)"):
        tf.check_gradients(wrong, [X, Y[0]], static_shapes=[None, None])


def test_an_overflow_passes_nothing():
    with pytest.raises(tf.GradientMismatch, match="finite differences give nan"):
        tf.check_gradients(lambda x: tf.exp(tf.stop_gradient(x)), [np.log(np.finfo(float).max)])


def test_large_values_get_a_step_that_moves_them():
    tf.check_gradients(tf.square, [1e12])
    with pytest.raises(tf.GradientMismatch):
        tf.check_gradients(lambda x: x * tf.stop_gradient(x), [1e12])


def test_outputs_may_be_nested_and_partly_integers():
    tf.check_gradients(lambda x: {"best": tf.nn.top_k(x, 2), "sum": tf.reduce_sum(x)}, [X])


def test_the_function_may_make_variables():
    tf.check_gradients(lambda x: tf.sin(x * tf.Variable(np.float64(3))), [X])


def test_the_inputs_and_the_default_graph_are_left_alone():
    given = X.copy()
    given.flags.writeable = False
    tf.check_gradients(tf.sin, [given])
    assert (given == X).all()
    assert not tf.get_default_graph().get_operations()


@pytest.mark.parametrize(
    ("function", "inputs", "options", "message"),
    [
        (tf.sin, X, {}, "a list with an array for each"),
        (tf.sin, [], {}, "a list with an array for each"),
        (tf.sin, [X], {"order": 0}, "must be positive"),
        (tf.sin, [X], {"step": 0}, "must be positive"),
        (tf.sin, [X], {"static_shapes": [None, None]}, "1 inputs, but 2 static_shapes"),
        (tf.argmax, [X], {}, "must return float64.*int64"),
        (lambda x: tf.cast(x, tf.float32), [X], {}, "must return float64.*float32"),
        (lambda x: x * tf.random_normal([], dtype=x.dtype), [X], {}, "other results each time"),
    ],
)
def test_what_cannot_be_checked_is_refused(function, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        tf.check_gradients(function, inputs, **options)
