"""Eager mode, and what TensorFlow's CPU kernels refuse or get otherwise."""

import numpy as np
import pytest
from library.tools import numbers, session
from numpy.testing import assert_allclose

import minigrad as tf


def test_eager_layers_train():
    x = numbers(16, 4, 4, 1)
    labels = (x.sum((1, 2, 3)) > 0).astype(np.int32)
    with tf.eager_mode():
        tf.set_random_seed(0)
        penalty = tf.contrib.layers.l2_regularizer(1e-3)
        conv, norm = tf.layers.Conv2D(2, 2), tf.layers.BatchNormalization()
        dense, drop = tf.layers.Dense(2, kernel_regularizer=penalty), tf.layers.Dropout(0.1)

        def loss():
            hidden = tf.layers.flatten(drop(norm(conv(x), training=True), training=True))
            return tf.losses.sparse_softmax_cross_entropy(labels, dense(hidden)) + dense.losses[0]

        first, optimizer = float(loss()), tf.train.AdamOptimizer(0.05)
        for _ in range(40):
            optimizer.minimize(loss)
        assert float(loss()) < first / 5
        assert_allclose(dense.losses, [1e-3 * np.sum(dense.kernel.numpy() ** 2) / 2], rtol=1e-5)
        assert norm.moving_mean.numpy().any()
        assert norm.updates == []
        tf.set_random_seed(None)


def test_eager_activity_penalty_is_that_of_the_last_call():
    with tf.eager_mode():
        layer = tf.layers.Dense(2, activity_regularizer=tf.reduce_sum)
        outputs = [layer(numbers(4, 3, seed=seed)) for seed in range(3)]
        assert_allclose(layer.losses, [np.sum(outputs[-1].numpy()) / 4], rtol=1e-5)


def test_eager_moving_average_and_schedule():
    with tf.eager_mode():
        v, ema = tf.Variable(1.0, name="v"), tf.train.ExponentialMovingAverage(0.5)
        rate = tf.train.exponential_decay(8.0, v, 1, 0.5)
        ema.apply([v])
        ema.apply([v.assign(3.0)])
        assert (float(ema.average(v)), float(rate())) == (2, 1)
        assert ema.average_name(v) == "v/ExponentialMovingAverage"


def test_layers_built_inside_a_function():
    with tf.eager_mode():
        dense = tf.layers.Dense(2, kernel_regularizer=tf.nn.l2_loss)
        norm, x = tf.layers.BatchNormalization(momentum=0.5), numbers(4, 3)
        step = tf.function(lambda x: norm(dense(x), training=True))
        step(x), step(x)
        assert_allclose(norm.moving_mean, 0.75 * (x @ dense.kernel.numpy()).mean(0), rtol=1e-4)
        assert (len(dense.losses), norm.updates) == (1, [])


def test_layer_built_inside_a_branch():
    x, layer = tf.constant(numbers(4, 3)), tf.layers.Dense(3, kernel_regularizer=tf.nn.l2_loss)
    y = tf.cond(tf.constant(True), lambda: layer(x), lambda: x)
    y, kernel, (penalty,) = session(tf).run([y, layer.kernel, layer.losses])
    assert_allclose(y, numbers(4, 3) @ kernel, rtol=1e-5)
    assert_allclose(penalty, np.sum(kernel**2) / 2, rtol=1e-5)


@pytest.mark.parametrize("old", [False, True])
def test_batch_norm_inside_a_branch_updates_when_that_runs(old):
    x, training = tf.constant([[2.0], [6.0]]), tf.placeholder(tf.bool)

    def normalized():
        if old:
            return tf.contrib.layers.batch_norm(x, 0.5)
        return tf.layers.batch_normalization(x, momentum=0.5, training=True)

    y, sess = tf.cond(training, normalized, lambda: x), session(tf)
    for flag in (True, False, True):
        sess.run([y, tf.get_collection(tf.GraphKeys.UPDATE_OPS)], {training: flag})
    assert sess.run(tf.global_variables(".*moving_mean")) == [3]


def test_metrics_need_a_graph():
    with tf.eager_mode(), pytest.raises(RuntimeError, match="needs a graph"):
        tf.metrics.mean([1.0])


@pytest.mark.parametrize("name", ["conv2d", "conv2d_transpose", "max_pooling2d"])
def test_channels_first(name):
    x, layer = numbers(2, 5, 6, 3), getattr(tf.layers, name)
    with tf.variable_scope("", initializer=tf.random_normal_initializer(seed=1)):
        last = layer(x, 2, 2)
        first = layer(x.transpose(0, 3, 1, 2), 2, 2, data_format="channels_first")
    last, first = session(tf).run([last, first])
    assert_allclose(first, last.transpose(0, 3, 1, 2), rtol=1e-5)


def test_causal_convolution_sees_only_the_past():
    x, ones = np.float32([1, 10, 100, 1000]).reshape(1, 4, 1), tf.ones_initializer()
    y = tf.layers.conv1d(x, 1, 2, padding="causal", dilation_rate=2, kernel_initializer=ones)
    assert session(tf).run(y).ravel().tolist() == [1, 10, 101, 1010]


def test_second_derivative_of_a_variance():
    x = tf.constant([1.0, 2.0, 6.0, 7.0])
    (slope,) = tf.gradients(tf.nn.moments(x, [0])[1], x)
    assert_allclose(tf.Session().run(tf.gradients(slope[0], x)[0]), np.array([3, -1, -1, -1]) / 8)


def test_a_bad_batch_outside_training_spares_the_averages():
    x, training = tf.constant([[np.nan], [1.0]]), tf.placeholder(tf.bool)
    y, sess = tf.layers.batch_normalization(x, training=training), session(tf)
    y, updated = sess.run([y, tf.get_collection(tf.GraphKeys.UPDATE_OPS)], {training: False})
    assert_allclose(y[1], 1 / np.sqrt(1.001), rtol=1e-6)
    assert np.ravel(updated).tolist() == [0, 1]


def test_shapes_known_only_in_the_run_do_not_broadcast():
    labels, weights = tf.placeholder(tf.int32), tf.placeholder(tf.float32)
    _, update = tf.metrics.accuracy(labels, [1, 2, 3])
    loss, sess = tf.losses.compute_weighted_loss([1.0, 2.0], weights), session(tf)
    assert sess.run(update, {labels: [[1], [2], [3]]}) == 1
    with pytest.raises(tf.errors.InvalidArgumentError):
        sess.run(loss, {weights: [[1], [1]]})


def test_unseeded_dropout_keeps_its_share():
    y = tf.Session().run(tf.nn.dropout(tf.ones([100_000]), rate=0.25))
    assert_allclose(np.unique(y), [0, 4 / 3])
    assert abs(np.mean(y == 0) - 0.25) < 0.01  # seven deviations


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: tf.layers.batch_normalization(x, renorm=True), "renormalisation"),
        (lambda x: tf.layers.batch_normalization(x, virtual_batch_size=2), "virtual_batch_size"),
        (lambda x: tf.layers.dropout(x, 1.0, training=tf.constant(True)), r"in \[0, 1\)"),
        (lambda x: tf.contrib.layers.batch_norm(x, zero_debias_moving_mean=True), "zero_debias"),
        (lambda x: tf.nn.nce_loss(x, x[0], [[0]], x, 5, 3), "5 candidates from 3"),
    ],
)
def test_refusals(build, message):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=message):
        build(tf.ones([3, 3]))


def test_slips_from_other_versions_are_named():
    x = tf.ones([2, 2])
    with pytest.raises(TypeError, match=r"order is tf\.split\(value"):
        tf.split(1, 2, x)
    with pytest.raises(TypeError, match="regularizer is a function"):
        tf.layers.dense(x, 2, kernel_regularizer="l2")
    with pytest.raises(TypeError, match=r"add \(\) to it"):
        tf.layers.dense(x, 2, kernel_initializer=tf.initializers.he_normal)


def test_a_layer_of_your_own_may_take_several_inputs():
    class Product(tf.layers.Layer):
        def build(self, input_shape):
            self.sizes = [shape.as_list() for shape in input_shape]

        def call(self, inputs):
            return tf.matmul(*inputs)

    layer = Product()
    assert tf.Session().run(layer([tf.ones([1, 3]), tf.ones([3, 2])])).tolist() == [[3, 3]]
    assert layer.sizes == [[1, 3], [3, 2]]
