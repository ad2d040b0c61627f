"""`tf.nn`."""

import numpy as np
from library.tools import batch, numbers, outcome, session, variants, with_gradients


@variants(
    l2_loss=lambda tf, x: tf.nn.l2_loss(x),
    l2_normalize=lambda tf, x: tf.nn.l2_normalize(x, [1, -1]) + tf.nn.l2_normalize(x, epsilon=1e3),
    lrn=lambda tf, x: tf.nn.lrn(x) + tf.nn.lrn(x, 1, 2.0, 0.3, 0.75),
    moments=lambda tf, x: tf.stack(tf.nn.moments(x, [0, 1, -2])),
    moments_kept=lambda tf, x: tf.stack(tf.nn.moments(x, 1, keep_dims=True)),
    normalized=lambda tf, x: tf.nn.batch_normalization(x, *tf.nn.moments(x, [0]), 1.0, 2.0, 0.1),
    only_centred=lambda tf, x: tf.nn.batch_normalization(x, 0.5, 2.0, None, None, 0.1),
    crelu=lambda tf, x: tf.nn.crelu(x),
    swish=lambda tf, x: tf.nn.swish(x),
    atrous=lambda tf, x: tf.nn.atrous_conv2d(x, numbers(2, 3, 4, 2), 2, "SAME"),
    conv1d=lambda tf, x: tf.nn.conv1d(x[:, 0], numbers(2, 4, 3), 2, "SAME"),
    conv1d_valid=lambda tf, x: tf.nn.conv1d(x[:, 0], numbers(2, 4, 3), [1, 1, 1], "VALID"),
    max_pool1d=lambda tf, x: tf.nn.max_pool1d(x[:, 0], 2, 2, "SAME"),
    avg_pool1d=lambda tf, x: tf.nn.avg_pool1d(x[:, 0], 3, 1, "VALID"),
    xw_plus_b=lambda tf, x: tf.nn.xw_plus_b(x[:, 0, 0], numbers(4, 2), [1.0, 2.0]),
    relu_layer=lambda tf, x: tf.nn.relu_layer(x[:, 0, 0], numbers(4, 2), [1.0, 2.0]),
    keep_prob=lambda tf, x: tf.nn.dropout(x, 0.7, seed=1),
    fed_keep_prob=lambda tf, x: tf.nn.dropout(x, tf.placeholder_with_default(0.6, None), seed=1),
    rate=lambda tf, x: tf.nn.dropout(x, rate=0.7, seed=1),
    noise_shape=lambda tf, x: tf.nn.dropout(x, 0.5, [3, 1, None, 1], seed=1),
    noise_tensor=lambda tf, x: tf.nn.dropout(x, 0.5, [tf.shape(x)[0], 1, 1, 4], seed=1),
)
def function(tf, build):
    x = batch(tf, 3, 4, 5, 4)
    return with_gradients(tf, build(tf, x), [x])


def dropout_under_a_graph_seed(tf):
    tf.set_random_seed(7)
    x, keep = batch(tf, 3, 8), tf.placeholder(tf.float32)
    y, sess = tf.nn.dropout(tf.nn.dropout(x, keep), 0.8), tf.Session()
    return [sess.run(y, {keep: p}) for p in (0.5, 1.0, 0.5)]


def refusals(tf):
    x = batch(tf, 3, 4)
    calls = [
        lambda: tf.nn.dropout(x, 0.0),
        lambda: tf.nn.dropout(x, 1.5),
        lambda: tf.nn.dropout(x),
        lambda: tf.nn.dropout(x, 0.5, rate=0.5),
        lambda: tf.nn.dropout([1, 2], 0.5),
        lambda: tf.nn.dropout(x, rate=[0.5]),
        lambda: tf.nn.embedding_lookup([], [0]),
        lambda: tf.nn.embedding_lookup([x, x], [0], "other"),
        lambda: session(tf).run(tf.nn.embedding_lookup(x, [3])),
        lambda: session(tf).run(tf.nn.embedding_lookup([x, x], [6])),
        lambda: tf.nn.in_top_k(x, [[1]], 1),
    ]
    return [outcome(call) for call in calls]


def counting(tf):
    scores = tf.constant([[1, 1, 0], [3, 2, 1], [np.nan, 0, 1], [0, np.inf, 1], [0, 1, 2.0]])
    hits = [tf.nn.in_top_k(scores, [1, 1, 2, 1, 3], k) for k in (1, 2)]
    return session(tf).run([hits, tf.nn.zero_fraction(scores), tf.nn.zero_fraction([0, 1, 2])])


@variants(
    whole=([7], {}),
    max_norm=([7], {"max_norm": 1.5}),
    mod=([3, 2, 2], {}),
    div=([3, 2, 2], {"partition_strategy": "div", "max_norm": 1.5}),
)
def embedding_lookup(tf, setting):
    sizes, options = setting
    shards = [tf.Variable(numbers(n, 2, 2, seed=i)) for i, n in enumerate(sizes)]
    y = tf.nn.embedding_lookup(shards, np.int64([[6, 0, 3], [3, 4, 2]]), **options)
    return [type(tf.gradients(y, shards)[0]).__name__, with_gradients(tf, y, shards)[1]]


@variants(log_uniform="log_uniform_candidate_sampler", uniform="uniform_candidate_sampler")
def sampler(tf, name):
    true, sess = np.int64([[0, 5], [11, 2]]), tf.Session()
    draws = [getattr(tf.nn, name)(true, 2, 9, unique, 12, seed=3) for unique in (True, False)]
    return [sess.run(draws), sess.run(draws)]


@variants(nce="nce_loss", softmax="sampled_softmax_loss")
def sampled_loss(tf, name):
    weights, biases, x = tf.Variable(numbers(9, 4)), tf.Variable(numbers(9)), batch(tf, 3, 4)
    labels = tf.constant([[0, 5], [1, 2], [8, 0]], tf.int64)
    drawn = tf.nn.log_uniform_candidate_sampler(labels, 2, 4, True, 9, seed=1)
    losses = [
        getattr(tf.nn, name)(weights, biases, labels, x, 4, 9, 2, drawn, **options)
        for options in ({}, {"remove_accidental_hits": True}, {"remove_accidental_hits": False})
    ]
    return with_gradients(tf, tf.stack(losses), [weights, biases, x])[1]
