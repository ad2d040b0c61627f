"""Feeds, fetches, and the errors of a run."""

import collections

import numpy as np
from conformance.probes import outcomes, run, started


def case_feed_is_cast(tf):
    """A fed value is cast to the placeholder's dtype, even floats to ints and digits in
    a string.
    """
    f, i = tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    pairs = (
        (f, np.array([0.1])),
        (f, [1, True]),
        (f, "1.5"),
        (f, "abc"),
        (f, None),
        (f, range(2)),
        (f, [[1], [2, 3]]),
        (i, [1.9, -1.9]),
        (i, 2**40),
    )
    return outcomes(*[lambda p=p, v=v: run(tf, p + 0, {p: v}) for p, v in pairs])


def case_feed_shape_mismatch(tf):
    """A vector cannot be fed to a [None, 1] placeholder."""
    x = tf.placeholder(tf.float32, [None, 1])
    return run(tf, x, {x: [1.0, 2.0]})


def case_feed_intermediate(tf):
    """Feeding a computed tensor cuts off what is above it; constants and variables can
    be fed for one run.
    """
    x, c, v = tf.placeholder(tf.float32), tf.constant(1.0), tf.Variable(5.0)
    h = x * 2
    y = h + c + v
    sess = started(tf)
    return sess.run(y, {h: 10}), sess.run(y, {h: 10, c: 0, v: 100}), sess.run(v)


def case_feed_and_fetch_by_name(tf):
    """ "x:0" names a tensor; a bare "y" names the op, which fetches as None and cannot be fed."""
    tf.add(tf.placeholder(tf.float32, name="x"), 1, name="y")
    return outcomes(
        lambda: run(tf, ["y:0", "y"], {"x:0": 1}),
        lambda: run(tf, "y:0", {"x": 1}),
        lambda: run(tf, "nope:0"),
        lambda: run(tf, "y:0", {"nope:0": 1}),
        lambda: tf.get_default_graph().get_tensor_by_name("y:1"),
        lambda: tf.get_default_graph().get_tensor_by_name("y"),
    )


def case_feed_bad_keys_and_values(tf):
    """A Tensor is not a feed value and a number is not a feed key; a tuple of tensors is a key."""
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    return outcomes(
        lambda: run(tf, x, {x: tf.constant(1.0)}),
        lambda: run(tf, x, {1.0: 1.0}),
        lambda: run(tf, x + y, {(x, y): (1, 2)}),
    )


def case_feed_missing(tf):
    """A needed placeholder that is not fed is an InvalidArgumentError."""
    return run(tf, tf.placeholder(tf.float32, [2]) + 1)


def case_fetch_leaf_types(tf):
    """Rank 0 comes back as a NumPy scalar, a string as bytes, an op as None."""
    return run(
        tf,
        [
            tf.constant(1.5),
            tf.Variable(1),
            tf.constant(True),
            tf.constant([1.5]),
            tf.constant("hi"),
            tf.constant(["a", "b"]),
            tf.no_op(),
            tf.group(tf.constant(1)),
        ],
    )


def case_fetch_structures(tf):
    """The result mirrors the nesting and container types of the request."""
    a, b = tf.constant(1), tf.constant(2)
    pair = collections.namedtuple("Pair", "left right")
    return run(
        tf,
        [
            (a, [b, a]),
            {"k": a, "n": {"m": b}},
            pair(a, b),
            collections.OrderedDict([("z", a), ("a", b)]),
            [],
            (),
        ],
    )


def case_fetch_non_graph_values(tf):
    """None, numbers and arrays cannot be fetched: the `_, loss = sess.run([train, loss])` slip."""
    tf.constant(0)
    return outcomes(
        *[lambda v=v: run(tf, v) for v in (None, [None], 1.0, np.float32(1), np.zeros(2))]
    )


def case_eval_and_default_session(tf):
    """eval() and run() need a default session, which `with` and InteractiveSession install."""
    v = tf.Variable(2.0)
    out = outcomes(lambda: (v * 2).eval(), lambda: v.initializer.run())
    with tf.Session():
        out += [v.initializer.run(), v.eval()]
    sess = tf.InteractiveSession()
    try:
        v.load(7.0)
        out.append((v + 1).eval())
    finally:
        sess.close()
    return out


def case_alias_fetched_array(tf):
    """Writing into a fetched array changes neither a variable nor a constant."""
    v, c = tf.Variable([1.0, 2.0]), tf.constant([3.0, 4.0])
    views = [v, c, tf.identity(v), tf.reshape(v, [1, 2]), c[:1]]
    sess = started(tf)
    for t in views:
        sess.run(t)[...] = -1
    return sess.run([v, c])


def case_alias_fed_array(tf):
    """Assigning a fed array copies it: later writes to either side do not cross."""
    v, x = tf.Variable([0.0, 0.0]), tf.placeholder(tf.float32, [2])
    a = np.float32([1, 2])
    sess = started(tf)
    sess.run(tf.assign(v, x), {x: a})
    a[0] = -1
    sess.run(tf.assign_add(v, [10.0, 10.0]))
    return sess.run(v), a.copy()


def case_error_uninitialised(tf):
    """Reading a variable before initialising it."""
    return tf.Session().run(tf.Variable(1.0) + 1)


def case_error_empty_graph(tf):
    """Running a session whose graph has no ops."""
    return tf.Session().run([])


def case_error_tensor_as_bool(tf):
    """`if tensor:` is refused."""
    return 1 if tf.constant(1.0) > 0 else 0


def case_error_other_graph(tf):
    """Tensors cannot cross graphs; an op joins its inputs' graph; a finalized graph
    takes no more ops.
    """
    here, graph = tf.constant(1), tf.Graph()
    with graph.as_default():
        there = tf.constant(2)
    return outcomes(
        lambda: here + there,
        lambda: tf.Session().run(there),
        lambda: (there + 1).graph is graph,
        lambda: (graph.finalize(), there + 1),
    )
