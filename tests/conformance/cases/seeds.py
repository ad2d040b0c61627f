"""Seeded random numbers."""

from conformance.probes import run


def case_random_graph_seed(tf):
    """With a graph seed, an op's own seed is the number of nodes built before it."""
    tf.set_random_seed(777)
    return run(
        tf,
        [
            tf.Variable(tf.random_normal([1])),
            tf.Variable(tf.random_uniform([3], -1.0, 1.0)),
            tf.Variable(tf.truncated_normal([5], stddev=0.1)),
            tf.get_variable("g", [2, 2]),
        ],
    )


def case_random_op_seed(tf):
    """Each run moves an op's Philox stream on, and a new session restarts it."""
    draws = [
        tf.random_uniform([5], seed=1),
        tf.random_normal([3], seed=2),
        tf.truncated_normal([9], seed=3),
        tf.random_uniform([4], 0, 10, tf.int32, seed=4),
        tf.nn.dropout(tf.ones([8]), 0.5, seed=5),
    ]
    sess = tf.Session()
    return sess.run(draws), sess.run(draws), tf.Session().run(draws)
