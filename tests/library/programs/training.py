"""Optimizers, schedules, clipping and moving averages."""

import numpy as np
from library.tools import names, numbers, outcome, session, variants, with_gradients


@variants(
    plain=lambda train: train.GradientDescentOptimizer(0.1),
    momentum=lambda train: train.MomentumOptimizer(0.1, 0.8),
    nesterov=lambda train: train.MomentumOptimizer(0.1, 0.8, use_nesterov=True, name="N"),
    adam=lambda train: train.AdamOptimizer(0.1, 0.8, 0.9, 0.01),
    rmsprop=lambda train: train.RMSPropOptimizer(0.1),
    centered=lambda train: train.RMSPropOptimizer(0.1, 0.8, 0.5, 0.01, centered=True),
    adagrad=lambda train: train.AdagradOptimizer(0.1, 0.3),
    adadelta=lambda train: train.AdadeltaOptimizer(2.0, 0.8, 0.01),
)
def optimizer(tf, make):
    with tf.variable_scope("net"):
        dense = tf.get_variable("dense", initializer=numbers(3).astype(np.float64))
        table = tf.Variable(numbers(5, 3), name="table")
        ids, step = tf.placeholder(tf.int32, [None]), tf.train.get_or_create_global_step()
        loss = tf.reduce_sum(tf.sin(tf.nn.embedding_lookup(table, ids) * tf.to_float(dense)))
        method = make(tf.train)
        train = method.minimize(loss, step)
    sess = session(tf)
    for rows in ([0, 2, 0, 0], [2, 3], [], [4, 0, 4]):
        sess.run(train, {ids: rows})
    slots = {name: method.get_slot(table, name).name for name in method.get_slot_names()}
    return [slots, names(method.variables()), sess.run({v.name: v for v in tf.global_variables()})]


def two_optimizers(tf):
    w = tf.Variable(numbers(3), name="w")
    for _ in range(2):
        tf.train.AdamOptimizer().minimize(tf.reduce_sum(w * w))
    with tf.name_scope("train"):
        step = tf.train.AdamOptimizer().minimize(tf.reduce_sum(w * w))
    return [names(tf.global_variables()), step.name]


@variants(
    exponential=lambda train, n: train.exponential_decay(0.1, n, 4, 0.5),
    staircase=lambda train, n: train.exponential_decay(np.float64(0.1), n, 4, 0.5, True),
    fractional_period=lambda train, n: train.exponential_decay(0.1, n, 2.5, 0.99, staircase=True),
    natural=lambda train, n: train.natural_exp_decay(0.1, n, 4, 0.5, True),
    inverse=lambda train, n: train.inverse_time_decay(0.1, n, 4, 0.5),
    polynomial=lambda train, n: train.polynomial_decay(0.1, n, 4, 0.01, 2.0),
    cycle=lambda train, n: train.polynomial_decay(0.1, n, 4, power=0.5, cycle=True),
    cosine=lambda train, n: train.cosine_decay(0.1, n, 6, 0.2),
    piecewise=lambda train, n: train.piecewise_constant(n, [1, 4], [1.0, 0.5, 0.1]),
)
def schedule(tf, build):
    step = tf.train.create_global_step()
    rate, sess, rates = build(tf.train, step), session(tf), []
    for n in (0, 1, 3, 4, 5, 8, 9):
        step.load(n, sess)
        rates.append(sess.run(rate))
    return [np.array(rates), tf.train.global_step(sess, step)]


def global_step(tf):
    before = tf.train.get_global_step()
    with tf.name_scope("outer"):
        step = tf.train.get_or_create_global_step()
    again = outcome(tf.train.create_global_step)
    return [before, step.name, step.dtype.name, tf.train.get_global_step() is step, again]


@variants(
    whole=lambda tf, x: tf.clip_by_norm(x, 1.0),
    loose=lambda tf, x: tf.clip_by_norm(x, 100),
    rows=lambda tf, x: tf.clip_by_norm(x, 1.9, [1]),
    zeros=lambda tf, x: tf.clip_by_norm(x * 0, 1.0),
    together=lambda tf, x: tf.add_n(tf.clip_by_global_norm([x, x * x, None], 2)[0][:2]),
    given_norm=lambda tf, x: tf.clip_by_global_norm((x,), 2.0, tf.constant(8.0))[0][0],
    norm=lambda tf, x: tf.global_norm([x, None, x[0]]),
)
def clipping(tf, build):
    x = tf.constant(numbers(3, 4))
    return with_gradients(tf, build(tf, x), [x])


def clipping_edges(tf):
    table = tf.Variable(numbers(4, 2))
    (sparse,) = tf.gradients(tf.gather(table, [1, 1, 3]) ** 2, table)
    clipped = [tf.clip_by_norm(sparse, 0.5), tf.clip_by_global_norm([sparse], 0.5)[0][0]]
    zero = tf.clip_by_global_norm([tf.zeros([2])], 1.0)
    infinite = tf.is_nan(tf.clip_by_global_norm([tf.constant([np.inf, 1])], 1.0)[0][0])
    return session(tf).run([[each.values for each in clipped], zero, infinite])


@variants(plain={}, counted={"num_updates": 3}, debiased={"zero_debias": True, "name": "avg"})
def moving_average(tf, options):
    with tf.variable_scope("net"):
        w = tf.get_variable("w", initializer=numbers(3))
        tf.Variable(0, False, name="count")
        doubled = tf.multiply(w, 2, "doubled")
    ema = tf.train.ExponentialMovingAverage(0.9, **options)
    predicted = ema.average_name(w)
    update, move, sess = ema.apply([w, doubled]), w.assign_add([1, 2, 3]), session(tf)
    for _ in range(3):
        sess.run(move)
        sess.run(update)
    restored = {name: v.name for name, v in ema.variables_to_restore().items()}
    values = sess.run([ema.average(w), ema.average(doubled)])
    return [predicted, restored, names(tf.moving_average_variables()), values]


def moving_average_in_a_branch(tf):
    """The usual hand-made batch normalisation."""
    x, on = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.bool)
    mean, _ = tf.nn.moments(x, [0])
    ema = tf.train.ExponentialMovingAverage(0.5)

    def updated():
        with tf.control_dependencies([ema.apply([mean])]):
            return tf.identity(mean)

    used, sess = tf.cond(on, updated, lambda: ema.average(mean)), session(tf)
    runs = [sess.run(used, {x: numbers(4, 3, seed=i), on: i != 2}) for i in range(3)]
    return [names(tf.global_variables()), runs]
