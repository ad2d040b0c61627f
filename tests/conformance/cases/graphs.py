"""Names, printed forms and static shapes."""

from conformance.probes import dims, fed, outcomes


def case_names_of_ops(tf):
    """Operators give lower-case names, functions capitalised ones, and uniquing ignores case."""
    a = tf.constant(1.0)
    outs = [
        a,
        a + a,
        a + a,
        tf.add(a, a),
        a * a,
        tf.multiply(a, a),
        a - 1,
        1 - a,
        a / a,
        -a,
        a**2,
        a < a,
        tf.square(a),
        tf.reduce_sum(a),
        tf.reduce_mean(a),
        tf.nn.relu(a),
        tf.zeros([1]),
        tf.placeholder("float"),
        tf.constant(2),
        tf.random_normal([1]),
        tf.matmul([[1]], [[1]]),
        tf.cast(a, tf.int32),
        tf.cast(a, tf.float32),
    ]
    return [t.name for t in outs]


def case_names_in_scopes(tf):
    """Re-entering a name scope makes a new one unless the name ends in a slash; None resets it."""
    out = []
    for scope in ("s", "s", "s/", None):
        with tf.name_scope("outer/"), tf.name_scope(scope) as full:
            out.append((full, tf.constant(0, name="c").name))
    return out


def case_names_explicit(tf):
    """Repeated names get a numeric suffix; spaces and non-ASCII letters are refused."""
    return outcomes(
        *[
            lambda n=n: tf.constant(0, name=n).name
            for n in ("a", "a", "a_1", "a", "A", "b/c", "b c", "_b", "\u6743\u91cd")
        ]
    )


def case_names_of_variables_and_training_ops(tf):
    """Default names of variables and of the ops that learners print."""
    v, w = tf.Variable(1.0), tf.Variable(1.0)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(v * w)
    return [
        x.name
        for x in (
            v,
            w,
            v.initializer,
            v.value(),
            v.initial_value,
            train,
            tf.global_variables_initializer(),
        )
    ]


def case_repr_and_str(tf):
    """How tensors, variables and ops print."""
    c = tf.constant([3], name="a") + tf.constant([4], name="b")
    things = (
        c,
        tf.placeholder(tf.float32, [None, 3]),
        tf.placeholder(tf.float32),
        tf.Variable([[1.0]], name="w"),
    )
    return [(str(t), repr(t)) for t in things], repr(tf.no_op()), str(tf.int32)


def case_shape_object(tf):
    """Indexing a static shape gives Dimension objects, not ints."""
    s = tf.placeholder(tf.float32, [None, 3]).get_shape()
    return (
        str(s),
        repr(s),
        type(s[1]).__name__,
        s[0].value,
        s[1].value,
        int(s[1]),
        bool(s[1] == 3),
        len(s),
        s[1:].as_list(),
        outcomes(
            lambda: int(s[0]),
            lambda: tf.placeholder(tf.float32).shape.as_list(),
            lambda: len(tf.placeholder(tf.float32).shape),
        ),
    )


def case_shape_of_common_ops(tf):
    """Static shapes with an unknown batch dimension or unknown rank."""
    x, u = tf.placeholder(tf.float32, [None, 6]), tf.placeholder(tf.float32)
    outs = [
        tf.matmul(x, tf.ones([6, 2])),
        tf.matmul(u, tf.ones([6, 2])),
        tf.reduce_sum(u),
        tf.reduce_sum(u, 0),
        tf.reduce_sum(x, 1),
        tf.reshape(x, [-1, 2, 3]),
        tf.reshape(tf.ones([6]), [-1, 2]),
        tf.reshape(x, [tf.shape(x)[0], 3, 2]),
        tf.squeeze(x),
        tf.concat([x, x], 1),
        tf.stack([x, x]),
        tf.transpose(x),
        x[:, :2],
        x[0],
        x[:, None],
        tf.zeros_like(x),
        tf.zeros(tf.shape(x)),
        tf.shape(x),
        tf.shape(u),
        tf.argmax(x, 1),
        tf.gather(x, [0, 1]),
    ]
    return [dims(t) for t in outs]


def case_shape_error_at_run_time(tf):
    """A mismatch that static shapes cannot see is an InvalidArgumentError, not a ValueError."""
    return fed(tf, tf.add, [1, 2], [1, 2, 3])


def case_shape_silent_outer_broadcast(tf):
    """An (n, 1) prediction minus an (n,) label silently becomes (n, n)."""
    return fed(tf, lambda p, y: [p - y, tf.reduce_mean(tf.square(p - y))], [[1], [2]], [1, 2])


def case_graph_of_a_dense_layer(tf):
    """The forward graph, node for node: op seeds count these nodes."""
    x = tf.placeholder(tf.float32, [None, 1])
    w, b = tf.Variable(tf.random_normal([1, 10])), tf.Variable(tf.zeros([1, 10]) + 0.1)
    tf.reduce_mean(tf.square(tf.nn.relu(tf.matmul(x, w) + b) - x))
    return [
        (op.name, op.type, [t.name for t in op.inputs])
        for op in tf.get_default_graph().get_operations()
    ]
