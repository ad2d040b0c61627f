"""Optimizers, clipping and moving averages."""

from conformance.probes import outcomes, run, started


def three_steps(tf, optimizer):
    """Three steps on a quadratic whose gradients are large, middling, tiny and zero."""
    w = tf.Variable([1.0, -2.0, 3.0, 0.5], name="w")
    train = optimizer.minimize(tf.reduce_sum(tf.square(w) * [2.0, 0.25, 1e-7, 0.0]))
    with started(tf) as sess:
        path = []
        for _ in range(3):
            sess.run(train)
            path.append(sess.run(w))
        return path, sess.run({v.name: v for v in tf.global_variables()[1:]})


def three_sparse_steps(tf, optimizer):
    """Row 0 is looked up twice and then never again; row 3 never."""
    table = tf.Variable([[1.0], [2.0], [3.0], [4.0]])
    ids = tf.placeholder(tf.int32, [None])
    train = optimizer.minimize(tf.reduce_sum(tf.square(tf.nn.embedding_lookup(table, ids))))
    with started(tf) as sess:
        path = []
        for batch in ([0, 0, 1], [2], [1]):
            sess.run(train, {ids: batch})
            path.append(sess.run(table).ravel())
        return path


def case_opt_gradient_descent(tf):
    """w -= lr * g."""
    return three_steps(tf, tf.train.GradientDescentOptimizer(0.1))


def case_opt_momentum(tf):
    """The accumulator holds raw gradients: a = m*a + g; w -= lr*a."""
    return three_steps(tf, tf.train.MomentumOptimizer(0.1, 0.9))


def case_opt_adam(tf):
    """Epsilon is added to the uncorrected sqrt(v); bias correction goes into the rate."""
    return three_steps(tf, tf.train.AdamOptimizer(0.1))


def case_opt_rmsprop(tf):
    """The mean square starts at one, not zero."""
    return three_steps(tf, tf.train.RMSPropOptimizer(0.1))


def case_opt_adagrad(tf):
    """The accumulator starts at 0.1 and there is no epsilon."""
    return three_steps(tf, tf.train.AdagradOptimizer(0.1))


def case_opt_adadelta(tf):
    """Adadelta's step is scaled by the learning rate, with rho 0.95 and epsilon 1e-8."""
    return three_steps(tf, tf.train.AdadeltaOptimizer(10.0))


def case_opt_sparse_touches_only_seen_rows(tf):
    """With sparse gradients repeats are summed first, and rows not looked up keep value
    and slots.
    """
    t = tf.train
    return {
        type(o).__name__: three_sparse_steps(tf, o)
        for o in (
            t.GradientDescentOptimizer(0.1),
            t.MomentumOptimizer(0.1, 0.9),
            t.AdagradOptimizer(0.1),
            t.RMSPropOptimizer(0.1, momentum=0.5),
            t.AdadeltaOptimizer(10.0),
        )
    }


def case_opt_sparse_adam_moves_all_rows(tf):
    """Adam alone keeps moving rows that are no longer looked up."""
    return three_sparse_steps(tf, tf.train.AdamOptimizer(0.1))


def case_opt_no_gradients(tf):
    """Unconnected variables get None; it is an error only when all are, or the loss is an int."""
    used, unused, opt = tf.Variable(1.0), tf.Variable(1.0), tf.train.GradientDescentOptimizer(0.1)
    return (
        [(g is None, v.name) for g, v in opt.compute_gradients(used * 2)],
        outcomes(
            lambda: opt.minimize(tf.constant(1.0)),
            lambda: opt.minimize(used, var_list=[]),
            lambda: opt.minimize(tf.cast(unused, tf.int32)),
            lambda: opt.minimize(used * tf.cast(tf.Variable(1), tf.float32)).name,
        ),
    )


def case_opt_slots_need_initialising(tf):
    """An initializer built before Adam's minimize does not cover Adam's own variables."""
    w = tf.Variable(1.0)
    init = tf.global_variables_initializer()
    train = tf.train.AdamOptimizer().minimize(w * w)
    with tf.Session() as sess:
        sess.run(init)
        return sess.run(train)


def case_gradient_clipping(tf):
    """clip_by_global_norm keeps None entries and returns the norm before clipping."""
    (a, none, b), norm = tf.clip_by_global_norm([tf.constant([3.0]), None, tf.constant([4.0])], 1.0)
    return none, run(
        tf, [a, b, norm, tf.clip_by_norm([3.0, 4.0], 10.0), tf.clip_by_norm([0.0, 0.0], 1.0)]
    )


def case_moving_average(tf):
    """The shadow starts at the variable's value, and num_updates caps the decay at (1+n)/(10+n)."""
    v = tf.Variable(1.0, name="v")
    ema = tf.train.ExponentialMovingAverage(0.99, num_updates=0)
    update, sess = ema.apply([v]), started(tf)
    sess.run(v.assign(5.0))
    sess.run(update)
    return ema.average(v).name, sess.run(ema.average(v))
