"""`tf.layers` and `tf.contrib.layers`."""

import numpy as np
from library.tools import batch, names, numbers, outcome, session, variants, with_gradients


def _nodes(tf):
    ops = tf.get_default_graph().get_operations()
    return " ".join(f"{op.name}:{op.type}" for op in ops if "Initializer" not in op.name)


def nodes_and_seeds(tf):
    tf.set_random_seed(777)
    x, layers, old = batch(tf, 2, 6, 6, 2), tf.layers, tf.contrib.layers
    h = layers.max_pooling2d(layers.conv2d(x, 3, 3, padding="same", activation=tf.nn.relu), 2, 2)
    h = layers.dropout(layers.flatten(layers.average_pooling2d(h, 2, 1)))
    h = layers.dense(layers.dense(h, 5, tf.tanh), 5, name="last")
    h = layers.dense(h, 5, name="last", reuse=True)
    h = old.fully_connected(h, 4, weights_regularizer=old.l2_regularizer(0.1))
    nodes = _nodes(tf).replace("connected/kernel", "connected/weights")
    y = old.fully_connected(old.flatten(h), 2, None)
    return [nodes, session(tf).run(y)]


@variants(
    dense=lambda tf, x: tf.layers.dense(x, 3, "relu", False),
    conv=lambda tf, x: tf.layers.conv2d(x, 3, (2, 3), (2, 1), "SAME"),
    dilated=lambda tf, x: tf.layers.conv2d(inputs=x, filters=2, kernel_size=2, dilation_rate=2),
    conv1d=lambda tf, x: tf.layers.conv1d(x[:, 0], 3, 2, 2, "same", activation=tf.tanh),
    transpose=lambda tf, x: tf.layers.conv2d_transpose(x, 3, 3, 2),
    transpose_same=lambda tf, x: tf.layers.conv2d_transpose(x, 3, [3, 2], [2, 3], "same"),
    transpose_sparse=lambda tf, x: tf.layers.conv2d_transpose(x, 1, 1, 2),
    pool=lambda tf, x: tf.layers.MaxPooling2D(3, 2, "same")(x),
    pool1d=lambda tf, x: tf.layers.average_pooling1d(tf.layers.max_pooling1d(x[:, 0], 2, 1), 2, 2),
    flatten=lambda tf, x: tf.layers.Flatten("channels_first")(x),
    dropout=lambda tf, x: tf.layers.Dropout(0.3, seed=1)(x, training=True),
    dropout_on=lambda tf, x: tf.layers.dropout(x, 0.3, seed=1, training=x[0, 0, 0, 0] > 0),
    dropout_off=lambda tf, x: tf.layers.dropout(x, 0.3, training=x[0, 0, 0, 0] < 0),
    old_conv=lambda tf, x: tf.contrib.layers.max_pool2d(tf.contrib.layers.conv2d(x, 3, 2), 2),
    old_transpose=lambda tf, x: tf.contrib.layers.conv2d_transpose(x, 3, 2, 2, scope="up"),
    old_pool=lambda tf, x: tf.contrib.layers.avg_pool2d(x, [2, 3], 1, "SAME"),
    old_dropout=lambda tf, x: tf.contrib.layers.dropout(x, 0.7, seed=1),
    old_linear=lambda tf, x: tf.contrib.layers.linear(x, 2, biases_initializer=None),
    layer_norm=lambda tf, x: tf.contrib.layers.layer_norm(x, begin_params_axis=2),
    old_normalized=lambda tf, x: tf.contrib.layers.fully_connected(
        x[:, 0, 0], 3, normalizer_fn=tf.contrib.layers.batch_norm, normalizer_params={"scale": True}
    ),
)
def layer(tf, build):
    tf.set_random_seed(1)
    x = batch(tf, 3, 4, 5, 2)
    y = build(tf, x)
    found = [names(tf.global_variables()), names(tf.model_variables())]
    return [*found, with_gradients(tf, y, [x, *tf.trainable_variables()])]


def seeded_dropout_draws_only_while_training(tf):
    on = tf.placeholder(tf.bool)
    y, sess = tf.layers.dropout(batch(tf, 3, 8), seed=4, training=on), tf.Session()
    return [sess.run(y, {on: flag}) for flag in (True, False, True)]


def _new(**options):
    return lambda tf, x, on: tf.layers.batch_normalization(x, momentum=0.6, training=on, **options)


def _old(**options):
    return lambda tf, x, on: tf.contrib.layers.batch_norm(x, 0.6, is_training=on, **options)


@variants(
    rows=(_new(), (5, 3)),
    images=(_new(epsilon=1e-6), (2, 2, 2, 3)),
    unfused=(_new(fused=False, center=False), (2, 2, 2, 3)),
    middle_axis=(_new(axis=1, scale=False), (4, 3, 2)),
    two_axes=(_new(axis=[1, 2]), (4, 3, 2)),
    frozen=(_new(trainable=False), (5, 3)),
    old_rows=(_old(), (5, 3)),
    old_at_once=(_old(updates_collections=None, scale=True), (2, 2, 2, 3)),
    old_sequences=(_old(updates_collections=None), (4, 3, 2)),
    old_frozen=(_old(trainable=False), (5, 3)),
)
def batch_norm(tf, setting):
    build, shape = setting
    x, on = batch(tf, *shape), tf.placeholder_with_default(True, None)
    ys = [build(tf, x * 0.01, flag) for flag in (on, True, False)]
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    slope, sess = tf.gradients(tf.sin(ys[0] + ys[1] + ys[2]), x)[0], session(tf)
    runs = [sess.run([tf.stack(ys), slope, updates], {on: flag})[:2] for flag in (True, False)]
    after = {v.name: v for v in tf.global_variables() if "moving" in v.name}
    return [str(ys[0].shape), len(tf.trainable_variables()), len(updates), runs, sess.run(after)]


def naming_and_reuse(tf):
    x, layers = batch(tf, 2, 3), tf.layers
    outputs = []
    for reuse in (False, True, tf.AUTO_REUSE):
        with tf.variable_scope("net", reuse=reuse), tf.name_scope("ops"):
            outputs += [layers.dense(x, 2), layers.dense(x, 2), layers.dense(x, 2, name="out")]
    shared, other = layers.Dense(2, name="shared"), layers.Dense(2, name="shared")
    outputs += [shared(x), shared.apply(x), other(x), layers.dense(x, 1)]
    outputs.append(layers.dense(x, 1, reuse=True))
    with tf.variable_scope("old") as scope:
        outputs.append(tf.contrib.layers.fully_connected(x, 2, scope=scope))
    outputs.append(tf.contrib.layers.fully_connected(x, 2, scope=scope, reuse=True))
    refused = [
        lambda: layers.dense(x, 1, name="dense"),
        lambda: layers.dense(x, 1, name="new", reuse=True),
        lambda: layers.dense(tf.placeholder(tf.float32), 1),
        lambda: layers.dense(tf.placeholder(tf.float32, [2, None]), 1),
        lambda: layers.dense(x[0], 1),
        lambda: layers.dense(x, 1, "no_such_activation"),
        lambda: layers.conv2d(x, 1, 1),
        lambda: layers.conv2d(x[None, None], 1, 1, padding="full"),
        lambda: layers.max_pooling2d(x[None, None], [1, 1, 1], 1),
    ]
    found = [names(tf.global_variables()), names(outputs), names(shared.trainable_variables)]
    return [*found, [outcome(call) for call in refused]]


def penalties_and_constraints(tf):
    x, old = batch(tf, 4, 3), tf.contrib.layers
    options = {"kernel_regularizer": old.l1_l2_regularizer(0.1, 0.2), "name": "a"}
    options["bias_regularizer"] = old.l2_regularizer(0.0)
    options["activity_regularizer"] = old.l1_regularizer(0.3)
    options["kernel_constraint"] = lambda kernel: tf.clip_by_norm(kernel, 0.5)
    with tf.variable_scope("net", initializer=tf.random_normal_initializer(seed=1)):
        y = tf.layers.dense(x, 2, **options) + tf.layers.dense(x, 2, reuse=True, **options)
    old.apply_regularization(old.l2_regularizer(0.5), tf.trainable_variables())
    step, sess = tf.train.GradientDescentOptimizer(0.1).minimize(y), session(tf)
    penalties = sess.run(tf.losses.get_regularization_losses())
    sess.run(step)
    return [penalties, sess.run(tf.trainable_variables())]


def own_layer(tf):
    class ScaleBy(tf.layers.Layer):
        def build(self, input_shape):
            self.factor = self.add_variable("factor", input_shape[1:], None, tf.ones_initializer())
            self.inner = tf.layers.Dense(3, kernel_initializer=tf.ones_initializer())

        def call(self, inputs):
            return self.inner(inputs * self.factor) + tf.get_variable("shift", [], tf.float64) * 0

    scale = ScaleBy()
    y = scale(scale(tf.constant(numbers(2, 3).astype(np.float64))))
    return [names(scale.variables), names(tf.global_variables()), session(tf).run(y)]
