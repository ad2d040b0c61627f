"""The gradients of functions that are made of other ops, to the second order."""

import numpy as np
import pytest

import minigrad as tf


def nchw_network(images, filter, bias):
    hidden = tf.nn.conv2d(images, filter, [1, 1, 2, 1], "SAME", data_format="NCHW")
    return tf.nn.avg_pool(tf.nn.bias_add(hidden, bias, "NCHW"), 2, 1, "VALID", "NCHW")


# A function, and the shapes of its inputs.
COMPOSITIONS = {
    "batch_gather": (lambda x: tf.batch_gather(x, [[2, 2], [0, 1]]), (2, 3)),
    "boolean_mask": (lambda x: x[np.array([True, False, True])], (3, 2)),
    "channels first": (nchw_network, (1, 2, 3, 2), (2, 2, 2, 1), (1,)),
    "clip_by_value": (lambda x: tf.clip_by_value(x, 0.8, 1.5), (6,)),
    "cross": (tf.cross, (2, 3), (2, 3)),
    "diag_part": (tf.diag_part, (2, 1, 2, 1)),
    "dynamic_partition": (lambda x: tf.dynamic_partition(x, [1, 0, 1], 3), (3, 2)),
    "einsum": (lambda x, y: tf.einsum("...ij,kj->k...i", x, y), (2, 1, 3), (2, 3)),
    "least squares": (lambda a, b: tf.matrix_solve_ls(a, b, 0.1), (3, 2), (3, 1)),
    "least squares, by svd": (lambda a, b: tf.matrix_solve_ls(a, b, fast=False), (2, 3), (2, 1)),
    "log_sigmoid": (tf.nn.log_sigmoid, (3,)),
    "logdet": (lambda x: tf.logdet(tf.matmul(x, x, transpose_a=True)), (3, 2)),
    "matrix_set_diag": (tf.matrix_set_diag, (2, 3), (2,)),
    "meshgrid": (tf.meshgrid, (2,), (3,)),
    "mirrored pad": (lambda x: tf.pad(x, [[1, 0], [2, 1]], "REFLECT"), (2, 3)),
    "norm": (lambda x: [tf.norm(x), tf.norm(x, 3, 1), tf.norm(x, 1, (0, 1))], (2, 3)),
    "reduce_logsumexp": (lambda x: tf.reduce_logsumexp(x, 1), (2, 3)),
    "reduce_std": (lambda x: tf.reduce_std(x, 0), (3, 2)),
    "repeat": (lambda x: tf.repeat(x, [2, 0, 1], 1), (2, 3)),
    "roll": (lambda x: tf.roll(x, [1, -1], [0, 1]), (2, 3)),
    "segment_max": (lambda x: tf.segment_max(x, [0, 0, 2]), (3, 2)),
    "segment_mean": (lambda x: tf.segment_mean(x, [0, 0, 2]), (3, 2)),
    "softmax along an axis": (lambda x: tf.nn.softmax(x, 0), (2, 3)),
    "sort": (lambda x: tf.sort(x, 0), (3, 2)),
    "tensordot": (lambda x, y: tf.tensordot(x, y, [[0], [1]]), (2, 3), (1, 2)),
    "triangular solve": (tf.matrix_triangular_solve, (2, 2), (2, 1)),
    "xlogy": (tf.xlogy, (2, 1), (3,)),
}


@pytest.mark.parametrize("tape", [False, True], ids=["graph", "tape"])
@pytest.mark.parametrize("name", COMPOSITIONS)
def test_gradient(name, tape):
    function, *shapes = COMPOSITIONS[name]
    random = np.random.default_rng(0)
    tf.check_gradients(function, [random.uniform(0.5, 2, shape) for shape in shapes], tape=tape)


def test_channels_first_gives_the_numbers_of_channels_last():
    random = np.random.default_rng(0)
    images, filter = random.normal(size=(2, 5, 6, 3)), random.normal(size=(2, 3, 3, 4))

    def network(x, strides, output_shape, data_format):
        y = tf.nn.conv2d(x, filter, strides, "SAME", data_format=data_format)
        y = tf.nn.conv2d_transpose(y, filter, output_shape, strides, data_format=data_format)
        return tf.nn.max_pool(y, strides, strides, "VALID", data_format)

    last = network(images, [1, 2, 3, 1], [2, 5, 6, 3], "NHWC")
    first = network(images.transpose(0, 3, 1, 2), [1, 1, 2, 3], [2, 3, 5, 6], "NCHW")
    with tf.Session():
        np.testing.assert_allclose(first.eval(), last.eval().transpose(0, 3, 1, 2))
