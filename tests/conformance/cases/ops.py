"""Arithmetic, reductions and indexing at their edges."""

import warnings

import numpy as np
from conformance.probes import dims, fed, outcomes, run


def case_int_division(tf):
    """On int32, / gives float64 while tf.div and // round toward minus infinity."""
    return fed(
        tf,
        lambda a, b: [a / b, tf.divide(a, b), tf.div(a, b), a // b, tf.truncatediv(a, b)],
        np.int32([7, -7, 7]),
        np.int32([2, 2, -2]),
    )


def case_int_division_by_zero(tf):
    """Integer division by zero is a run-time error."""
    return fed(tf, lambda a, b: a // b, np.int32(1), np.int32(0))


def case_int_power(tf):
    """A negative integer exponent is a run-time error."""
    return outcomes(
        lambda: fed(tf, tf.pow, np.int32(2), np.int32(10)),
        lambda: fed(tf, tf.pow, np.int32(2), np.int32(-1)),
    )


def case_int_reductions(tf):
    """Integer reductions keep their dtype: the mean truncates toward zero and the sum wraps."""
    return [
        fed(tf, tf.reduce_mean, np.int32([1, 2])),
        fed(tf, tf.reduce_mean, np.int32([-1, -2])),
        fed(tf, tf.reduce_sum, np.int32([2**31 - 1, 1])),
        fed(tf, tf.reduce_sum, np.uint8([200, 100])),
        fed(tf, tf.cumsum, np.int32([1, 2])),
        fed(tf, tf.reduce_prod, np.int32([3, 4])),
    ]


def case_reduction_keywords(tf):
    """reduction_indices and keep_dims still work, axis=[] reduces nothing, argmax
    defaults to axis 0.
    """
    x = tf.constant([[1.0, 5.0], [3.0, 5.0]])
    return run(
        tf,
        [
            tf.reduce_sum(x, reduction_indices=[1]),
            tf.reduce_sum(x, 0, keep_dims=True),
            tf.reduce_sum(x, []),
            tf.argmax(x),
            tf.argmax(x, dimension=1),
            tf.arg_max(x, 1),
        ],
    )


def case_matmul_needs_rank_two(tf):
    """matmul refuses vectors, at build time when the rank is known and at run time otherwise."""
    return outcomes(
        lambda: tf.matmul(tf.ones([2]), tf.ones([2, 2])),
        lambda: tf.matmul(tf.ones([2, 3]), tf.ones([2, 3])),
        lambda: fed(tf, tf.matmul, [1, 1], [[1], [1]]),
        lambda: dims(tf.matmul(tf.ones([5, 2, 3]), tf.ones([3, 4]))),
    )


def case_equality_is_identity(tf):
    """== compares tensor objects, not values, so tensors can be dict keys."""
    a = tf.constant(1)
    return a == a, a == tf.constant(1), a == 1, a != 1, {a: "ok"}[a], run(tf, tf.equal(a, 1))


def case_nan_inf_are_silent(tf):
    """Overflow, division by zero and invalid operations give inf or NaN with no Python warning."""
    x = tf.placeholder(tf.float32)
    outs = [1.0 / x, x / x, tf.log(x), tf.sqrt(x), tf.exp(x), x * 1e38, tf.pow(x, 0.5), tf.rsqrt(x)]
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        got = run(tf, outs, {x: [0.0, -1.0, 100.0]})
    return got, [w.category.__name__ for w in seen if issubclass(w.category, RuntimeWarning)]


def case_saturating_activations(tf):
    """sigmoid, tanh, softplus and elu stay finite for huge inputs."""
    return fed(
        tf,
        lambda x: [tf.sigmoid(x), tf.tanh(x), tf.nn.softplus(x), tf.nn.elu(x), tf.nn.leaky_relu(x)],
        [-1000.0, -20.0, 0.0, 20.0, 1000.0],
    )


def case_negative_indices(tf):
    """Negative indices wrap in slices, fail in gather, and give an all-zero row in one_hot."""
    return outcomes(
        lambda: fed(tf, lambda x: [x[-1], x[::-2], x[1:99]], [1, 2, 3]),
        lambda: fed(tf, tf.gather, [1, 2, 3], np.int32([-1])),
        lambda: run(tf, tf.one_hot([-1, 1, 3], 3)),
        lambda: tf.constant([1, 2])[2],
        lambda: run(tf, tf.constant([1, 2])[[0, 1]]),
    )


def case_where_does_not_broadcast(tf):
    """tf.where picks whole rows with a vector condition and refuses a scalar branch."""
    x = tf.constant([[1, 2], [3, 4]])
    return outcomes(
        lambda: run(tf, tf.where([True, False], x, -x)), lambda: run(tf, tf.where(x > 2, x, 0))
    )
