"""Gradients at kinks, ties and singular points, and where there are none."""

from conformance.probes import gradient, run


def case_grad_broadcast_unknown_shapes(tf):
    """Gradients are summed back to each input's run-time shape."""
    return [
        gradient(tf, lambda a, b: a * b, a, b)
        for a, b in ((2, [1, 2, 3]), ([[1], [2]], [1, 2, 3]), ([2], [[1, 2], [3, 4]]))
    ]


def case_grad_none_when_disconnected(tf):
    """No differentiable path gives None, not zeros."""
    x, other, i = tf.constant([1.0]), tf.constant([1.0]), tf.constant([1])
    ys = [
        other * 2,
        tf.stop_gradient(x),
        tf.cast(x > 0, tf.float32),
        tf.cast(tf.argmax(x), tf.float32),
        tf.zeros_like(x),
        tf.cast(tf.cast(x, tf.int32), tf.float32),
        tf.floor(x),
        tf.round(x),
        tf.sign(x),
        x * 0,
    ]
    return (
        [tf.gradients(y, x)[0] is None for y in ys],
        tf.gradients(i * i, i)[0] is None,
        run(tf, tf.gradients(other, x, unconnected_gradients="zero")),
    )


def case_grad_ys_and_stop(tf):
    """grad_ys weights the outputs; stop_gradient and stop_gradients= cut one path only."""
    x = tf.constant([1.0, 2.0])
    h = 2 * x
    return run(
        tf,
        [
            tf.gradients(x * x, x, grad_ys=[tf.constant([10.0, -1.0])]),
            tf.gradients(x * tf.stop_gradient(x), x),
            tf.gradients(x + h, [x, h], stop_gradients=[h]),
        ],
    )


def case_grad_activation_kinks(tf):
    """Slopes at the corners of relu, abs, leaky_relu, relu6 and elu."""
    return [
        gradient(tf, f, [-1, 0, 6])
        for f in (tf.nn.relu, tf.abs, tf.nn.leaky_relu, tf.nn.relu6, tf.nn.elu)
    ]


def case_grad_ties(tf):
    """maximum and minimum give a tie wholly to the first argument; reduce_max shares it."""
    return (
        gradient(tf, tf.maximum, [1, 2], [1, 3]),
        gradient(tf, tf.minimum, [1, 2], [1, 3]),
        gradient(tf, tf.reduce_max, [3, 1, 3]),
        gradient(tf, lambda x: tf.reduce_min(x, 1), [[1, 1], [2, 1]]),
    )


def case_grad_pow(tf):
    """The exponent's gradient is 0 for a base <= 0; the base's is NaN at 0**0 and inf at 0**0.5."""
    return gradient(tf, tf.pow, [-2, 0, 0, 0, 2, 0], [2, 2, 0, 0.5, 3, 1])


def case_grad_where_leaks_nan(tf):
    """The branch not chosen still poisons the gradient, as 0 * inf or 0 * NaN."""
    return [
        gradient(tf, lambda x, f=f: tf.where(x > 0, f(x), x), [-1, 0, 4])
        for f in (tf.log, lambda x: x**0.5)
    ]


def case_grad_where_with_sqrt(tf):
    """sqrt's gradient kernel returns 0 for a zero incoming gradient, so here no NaN leaks."""
    return gradient(tf, lambda x: tf.where(x > 0, tf.sqrt(x), x), [-1, 0, 4])


def case_grad_singular_points(tf):
    """sqrt, norm (in 1.15) and x*log(x) are inf or NaN at zero; reduce_prod and
    l2_normalize are finite.
    """
    return (
        gradient(tf, tf.sqrt, [0]),
        gradient(tf, tf.norm, [0, 0]),
        gradient(tf, lambda x: x * tf.log(x), [0]),
        gradient(tf, tf.reduce_prod, [2, 0, 3]),
        gradient(tf, lambda x: tf.nn.l2_normalize(x, 0), [0, 0]),
    )


def case_grad_gather_is_sparse(tf):
    """gather's gradient is an IndexedSlices that keeps repeats; densifying adds them up."""
    v = tf.Variable([1.0, 2.0, 3.0])
    (g,) = tf.gradients(tf.gather(v, [0, 2, 0]) * [1.0, 10.0, 100.0], v)
    got = run(tf, g)
    return (
        type(g).__name__,
        got.values,
        got.indices,
        got.dense_shape,
        run(tf, tf.convert_to_tensor(g)),
    )


def case_grad_higher_order(tf):
    """Gradients are tensors that can be differentiated again; a constant slope has
    gradient None.
    """
    x = tf.constant(2.0)
    (first,) = tf.gradients(x**3 + tf.tanh(x) + tf.sigmoid(x), x)
    (second,) = tf.gradients(first, x)
    v = tf.constant([1.0, 2.0])
    return (
        run(tf, [first, second, tf.gradients(second, x), tf.hessians(v[0] * v[1] ** 2, v)]),
        tf.gradients(tf.gradients(3 * x, x), x)[0] is None,
    )


def case_grad_deep_chain(tf):
    """A chain deeper than Python's recursion limit runs and differentiates."""
    x = y = tf.placeholder(tf.float32, [])
    for _ in range(1200):
        y = -y
    return run(tf, [y, tf.gradients(y, x)], {x: 3})
