"""`tf.losses` and `tf.metrics`."""

import numpy as np
from library.tools import batch, names, numbers, outcome, session, variants, with_gradients

_HOT = np.eye(3, dtype=np.int32)[[0, 2, 1, 2]]
_ROWS = np.float32([2, 0, 1, 0.5])


@variants(
    squared=lambda ls, x: ls.mean_squared_error(_HOT, x),
    absolute=lambda ls, x: ls.absolute_difference(_HOT, x, _ROWS[:, None]),
    huber=lambda ls, x: ls.huber_loss(_HOT, x, 2.0, 0.7),
    log=lambda ls, x: ls.log_loss(_HOT, 1 / (1 + x * x), epsilon=0.01),
    hinge=lambda ls, x: ls.hinge_loss(_HOT, x),
    cosine=lambda ls, x: ls.cosine_distance(_HOT, x, 1, _ROWS[:, None]),
    sigmoid=lambda ls, x: ls.sigmoid_cross_entropy(_HOT, x, label_smoothing=0.2),
    softmax=lambda ls, x: ls.softmax_cross_entropy(_HOT, x, _ROWS, 0.2),
    sparse=lambda ls, x: ls.sparse_softmax_cross_entropy([0, 2, 1, 2], x),
    columns=lambda ls, x: ls.sparse_softmax_cross_entropy([[0], [2], [1], [2]], x, _ROWS[:, None]),
)
def loss(tf, build):
    x = batch(tf, 4, 3)
    return with_gradients(tf, build(tf.losses, x), [x])


@variants(one=1.0, zero=0.0, three=3, rows=_ROWS[:, None], zeros=np.zeros((1, 3)))
def reductions(tf, weights):
    kinds = ["NONE", "SUM", "MEAN", "SUM_OVER_BATCH_SIZE", "SUM_BY_NONZERO_WEIGHTS"]
    x, weigh = tf.cast(batch(tf, 4, 3), tf.float64), tf.losses.compute_weighted_loss
    return session(tf).run(
        [weigh(x, weights, reduction=getattr(tf.losses.Reduction, kind)) for kind in kinds]
    )


def collections(tf):
    x, losses = batch(tf, 4, 3), tf.losses
    none_yet = losses.get_regularization_loss()
    tf.get_variable("w", initializer=numbers(3), regularizer=tf.nn.l2_loss)
    losses.mean_squared_error(_HOT, x, scope="first")
    losses.hinge_loss(_HOT, x, loss_collection=None)
    losses.add_loss(tf.constant(2.0))
    totals = [losses.get_total_loss(), losses.get_total_loss(False), losses.get_losses("first")]
    return session(tf).run([none_yet, losses.get_regularization_loss(), totals])


def odd_inputs(tf):
    x, labels, losses = batch(tf, 4, 3), tf.placeholder(tf.int32), tf.losses
    sparse, squared = losses.sparse_softmax_cross_entropy(labels, x), losses.mean_squared_error
    calls = [
        lambda: session(tf).run(sparse, {labels: [[0], [2], [1], [2]]}),
        lambda: session(tf).run(squared(x, x + 1), {x: np.zeros((0, 3))}),
        lambda: squared(_HOT[:, 0], x),
        lambda: squared(None, x),
        lambda: squared(_HOT, x, [1.0, 2.0, 3.0]),
        lambda: squared(_HOT, x, reduction="other"),
        lambda: losses.cosine_distance(_HOT, x),
        lambda: tf.metrics.accuracy(_HOT, x[:, 0]),
    ]
    return [outcome(call) for call in calls]


_METRICS = "accuracy precision recall true_positives false_negatives mean_absolute_error"
_METRICS += " false_positives true_negatives mean_squared_error root_mean_squared_error"


@variants(**{name: name for name in _METRICS.split()})
def metric(tf, name):
    y, p = tf.placeholder(tf.float32, [None, 1]), tf.placeholder(tf.float32, [None])
    pairs = [getattr(tf.metrics, name)(y, p, weights) for weights in (None, _ROWS)]
    values, updates = zip(*pairs)  # noqa: B905
    sess = session(tf)
    seen = [names(tf.local_variables()), sess.run(values)]
    for labels, guesses in [([0, 1, 1, 0], [0, 1, 0, 2]), ([1, 1, 1, 0], [1, 0, 1, 1])]:
        seen.append(np.array(sess.run(updates, {y: np.c_[labels], p: guesses})))
    return [*seen, np.array(sess.run(values))]


def mean(tf):
    value, update = tf.metrics.mean(batch(tf, 4, 3), _ROWS[:, None], ["shown"], ["run"], "m")
    sess = session(tf)
    found = tf.get_collection("shown") + tf.get_collection("run")
    return [found == [value, update], names(found), sess.run(update), sess.run(value)]
