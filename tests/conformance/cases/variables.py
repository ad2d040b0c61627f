"""Variables, scopes, and the order of reads and updates."""

from conformance.probes import outcomes, run, started


def case_loss_fetched_with_train_is_old(tf):
    """A loss that the gradient depends on is the pre-update value, in either fetch order."""
    w = tf.Variable(1.0)
    loss = tf.exp(w * w - 1)  # exp's gradient reuses its output, so the order is forced
    train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    sess = started(tf)
    return sess.run([loss, train]), sess.run([train, loss]), sess.run(loss)


def case_squared_loss_fetched_with_train_is_old(tf):
    """The usual squared-error loss fetched with its train op is also the pre-update value."""
    w = tf.Variable([1.0])
    loss = tf.reduce_sum(
        tf.square(w - 3)
    )  # the gradient needs w - 3, so that is read before the update
    train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    sess = started(tf)
    return sess.run([loss, train]), sess.run([train, loss]), sess.run(w)


def case_assign_checks(tf):
    """assign neither broadcasts nor casts, and needs a variable."""
    v, x = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32)
    return outcomes(
        lambda: tf.assign(v, 0.0),
        lambda: tf.assign(v, tf.constant([1, 2])),
        lambda: tf.assign(tf.constant(1), 2),
        lambda: run(tf, tf.assign(v, x), {x: [1, 2, 3]}),
        lambda: run(tf, tf.assign(v, [7.0], validate_shape=False)),
    )


def case_control_dependencies(tf):
    """Only ops created inside the block wait for, and trigger, the assignment."""
    v = tf.Variable(0.0)
    bump, outside = tf.assign_add(v, 1.0), v * 10
    with tf.control_dependencies([bump]):
        same, fresh, copy = outside, v.read_value() * 10, tf.identity(v)
    sess = started(tf)
    return [sess.run(t) for t in (same, fresh, fresh, copy, v)]


def case_cond_branches(tf):
    """An op made outside tf.cond runs whichever branch is taken; one made inside does not."""
    outer, inner, p = tf.Variable(0), tf.Variable(0), tf.placeholder(tf.bool, [])
    bump = tf.assign_add(outer, 1)
    y = tf.cond(p, lambda: bump + tf.assign_add(inner, 1), lambda: tf.constant(-1))
    sess = started(tf)
    return sess.run(y, {p: False}), sess.run([outer, inner])


def case_state_belongs_to_the_session(tf):
    """Each session has its own variable values, and re-running the initializer resets them."""
    v = tf.Variable(1)
    one, two = started(tf), started(tf)
    one.run(v.assign(9))
    seen = [one.run(v), two.run(v)]
    one.run(v.initializer)
    return [*seen, one.run(v)]


def case_variable_from_variable(tf):
    """A variable initialised from another uses its initial value, or its current one
    once it has one.
    """
    a = tf.Variable(2.0)
    b, c = tf.Variable(a * 3), tf.Variable(a.initialized_value() + 1)
    sess = started(tf)
    first = sess.run([a, b, c])
    sess.run(a.assign(10.0))
    sess.run([b.initializer, c.initializer])
    return first, sess.run([a, b, c])


def case_variable_from_placeholder(tf):
    """An initial value needs a full static shape, and its placeholder must be fed at
    initialisation.
    """
    x = tf.placeholder(tf.float32, [1])
    v, sess = tf.Variable(x), tf.Session()
    return outcomes(
        lambda: sess.run(v.initializer),
        lambda: sess.run(v.initializer, {x: [4]}),
        lambda: sess.run(v),
        lambda: tf.Variable(tf.placeholder(tf.float32, [None])),
    )


def case_get_variable_reuse(tf):
    """get_variable creates once, then shares only under reuse and only with the same shape."""

    def get(name, reuse=None, shape=(1,)):
        with tf.variable_scope("s", reuse=reuse):
            return tf.get_variable(name, shape)

    first = get("v")
    return outcomes(
        lambda: get("v"),
        lambda: get("v", True) is first,
        lambda: get("new", True),
        lambda: get("v", True, [2]),
        lambda: get("v", tf.AUTO_REUSE) is first,
        lambda: get("new", tf.AUTO_REUSE).name,
        lambda: get("bare", None, None),
    )


def case_get_variable_ignores_name_scope(tf):
    """name_scope prefixes tf.Variable but not get_variable; a re-entered variable_scope
    renames only ops.
    """
    with tf.name_scope("n"):
        out = [tf.Variable(0, name="a").name, tf.get_variable("a", [1]).name]
    for name in ("b", "c"):
        with tf.variable_scope("s"):
            out += [tf.get_variable(name, [1]).name, tf.Variable(0, name="d").name]
    return out, [v.name for v in tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope="s")]


def case_get_variable_default_initializer(tf):
    """Floats default to Glorot uniform (checked by its bounds only), ints to zeros."""
    w, i = run(tf, [tf.get_variable("w", [200, 400]), tf.get_variable("i", [2], tf.int32)])
    return w.dtype.name, bool(0.099 < w.max() <= 0.10001), bool(-0.10001 <= w.min() < -0.099), i


def case_fetched_beside_train_is_new(tf):
    """A variable or the global step fetched beside its update is the updated value."""
    w, step = tf.Variable(2.0), tf.Variable(0, trainable=False)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(w), global_step=step)
    return run(tf, [w, train, step])
