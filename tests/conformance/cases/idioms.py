"""Ways of using scopes, layers and training aids that turn up in tutorials."""

import numpy as np
from conformance.probes import dims, outcomes, run, started

X = np.float32([[1, -2, 3], [0.5, 4, -1]])


def names(variables):
    return [variable.name for variable in variables]


def case_a_scope_block_kept_and_entered_twice(tf):
    block = tf.variable_scope("net")
    for name in "wv":
        with block:
            tf.get_variable(name, [1])
    return names(tf.global_variables())


def case_the_root_scope_holds_every_variable(tf):
    tf.get_variable("w", [1])
    return names(tf.get_variable_scope().trainable_variables())


def case_reuse_given_as_a_number_makes_nothing(tf):
    def attempt():
        with tf.variable_scope("net", reuse=1):
            return tf.get_variable("w", [1]).name

    return outcomes(attempt)


def case_old_scopes_take_their_values_first(tf):
    with tf.variable_op_scope([], None, "net"), tf.op_scope([], "part", "other"):
        return tf.get_variable("w", [1]).name, tf.Variable(1.0, expected_shape=[]).name


def case_templates(tf):
    dense = tf.make_template("t", lambda x: tf.layers.dense(x, 2), unique_name_="only")
    unshared = tf.make_template("u", lambda: tf.Variable(1.0).name)
    outputs = names([dense(tf.constant(X)), dense(tf.constant(X))])
    found = names(dense.trainable_variables), dense.variable_scope.name
    return outputs, found, outcomes(unshared, unshared)


def case_variables_found_by_scope_and_suffix(tf):
    tf.get_variable("w", [1])
    with tf.variable_scope("net") as scope:
        tf.layers.batch_normalization(tf.constant(X))
    found = tf.contrib.framework
    return [
        names(found.get_variables(scope)),
        names(found.get_variables(suffix="mean")),
        names(found.get_trainable_variables("net")),
    ]


def case_initializers_by_name(tf):
    tf.set_random_seed(1)
    kinds = "ones orthogonal he_normal lecun_uniform glorot_normal random_normal random_uniform"
    x = tf.constant(X)
    return run(tf, [tf.layers.dense(x, 2, kernel_initializer=kind) for kind in kinds.split()])


def case_seeds_after_orthogonal_initializers(tf):
    tf.set_random_seed(1)
    start = tf.orthogonal_initializer(2.0)
    return run(tf, [tf.get_variable(f"w{n}", [n, 3], initializer=start) for n in (4, 2, 3)])


def case_layer_mistakes(tf):
    x, uncalled = tf.constant(X), tf.contrib.layers.xavier_initializer
    return outcomes(
        lambda: tf.layers.dense(tf.constant([[1, 2]]), 2).name,
        lambda: tf.layers.dense(x, 2, kernel_initializer="unheard_of").name,
        lambda: tf.layers.dense(x, 2, kernel_initializer=uncalled).name,
    )


def case_a_layer_built_before_its_first_call(tf):
    layer = tf.layers.Dense(2)
    layer.build([None, 3])
    layer(tf.constant(X))
    return layer.scope_name, names(tf.global_variables())


def case_a_layer_frozen_later(tf):
    layer = tf.layers.Dense(2)
    layer(tf.constant(X))
    layer.trainable = False
    return names(layer.trainable_variables), names(layer.non_trainable_variables)


def case_contrib_shorthands(tf):
    tf.set_random_seed(1)
    layers, x = tf.contrib.layers, tf.constant(X)
    return run(tf, [layers.relu(x, 2), layers.softmax(x), layers.one_hot_encoding([2, 0], 3)])


def case_batch_normalisation_by_hand(tf):
    """Checkpoints hold the averages under these names."""
    images = tf.constant(X.reshape(1, 2, 1, 3))
    mean, variance = tf.nn.moments(images, [0, 1, 2])
    tf.train.ExponentialMovingAverage(0.5).apply([mean, variance])
    normalise = tf.nn.batch_norm_with_global_normalization
    outputs = [normalise(images, mean, variance, X[0], X[1], 1e-3, on) for on in (True, False)]
    return names(tf.global_variables()), run(tf, outputs)


def case_moving_average_of_a_batch(tf):
    x, averages = tf.placeholder(tf.float32, [None, 3]), tf.train.ExponentialMovingAverage(0.5)
    update = averages.apply([x])
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer(), {x: X})
        sess.run(update, {x: X})
        return sess.run(averages.average(x))


def case_clipping_gradients_that_are_all_none(tf):
    clipped, norm = tf.clip_by_global_norm([None, None], 1.0)
    return clipped, run(tf, norm), tf.clip_by_norm(X, 1.0, name="short").name


def case_cosine_decay_with_restarts(tf):
    decay = tf.train.cosine_decay_restarts
    steps = (0, 4, 6, 14, 16, 41)
    return run(tf, [decay(0.1, step, 5, t, 0.9, 0.1) for step in steps for t in (1.0, 2.0)])


def case_aggregation_method(tf):
    x, method = tf.constant(3.0), tf.AggregationMethod.EXPERIMENTAL_TREE
    return run(tf, tf.gradients(x * x + x, x, aggregation_method=method))


def case_assigning_to_a_slice(tf):
    return run(tf, tf.assign(tf.Variable(X)[0, 1:], [7.0, 8.0]))


def case_one_hot_of_labels_read_as_floats(tf):
    return run(tf, tf.one_hot(np.array([2.0, 0.0]), 3))


def case_partition_and_stitch(tf):
    x, parts = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.int32, [None])
    places = tf.dynamic_partition(tf.range(3), parts, 3)
    again = tf.dynamic_stitch(places, tf.dynamic_partition(x, parts, 3))
    slope = tf.convert_to_tensor(tf.gradients(again * again, x)[0])
    overwritten = tf.dynamic_stitch([1, [[0, 1]]], [[1.0, 2.0], [[[3.0, 4.0], [5.0, 6.0]]]])
    return dims(again), run(tf, [again, slope, overwritten], {x: X.T, parts: [2, 0, 2]})


def case_area_under_the_curve(tf):
    y, p = tf.placeholder(tf.int32, [None, 1]), tf.placeholder(tf.float32, [None, 1])
    metrics = [tf.metrics.auc(y, p), tf.metrics.auc(y, p, [1.0, 2.0, 3.0], 11, curve="PR")]
    figures, updates = zip(*metrics)  # noqa: B905
    with started(tf) as sess:
        sess.run(tf.local_variables_initializer())

        def take(*scores):
            return sess.run(updates, {y: [[1], [0], [1]], p: np.c_[list(scores)]})

        seen = outcomes(lambda: take(0.25, 0.35, 1), lambda: take(0.65, 0, 0.15))
        return seen, sess.run(figures), outcomes(lambda: take(2, 0, 0))


def case_a_metric_with_one_weight_for_each_row(tf):
    _, update = tf.metrics.mean(X, [1.0, 3.0])
    with tf.Session() as sess:
        sess.run(tf.local_variables_initializer())
        return sess.run(update)
