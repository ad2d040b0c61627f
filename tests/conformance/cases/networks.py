"""Losses, convolution and pooling."""

import numpy as np
from conformance.probes import fed, gradient, outcomes, run


def case_softmax_cross_entropy_gradient(tf):
    """The gradient is softmax - labels even if labels do not sum to 1; only _v2 reaches
    the labels.
    """
    z, y = tf.constant([[0.0, 0.0]]), tf.constant([[2.0, 1.0]])
    old = tf.nn.softmax_cross_entropy_with_logits(labels=y, logits=z)
    new = tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=z)
    return run(tf, [old, tf.gradients(old, z), tf.gradients(new, y)]), tf.gradients(old, y)[
        0
    ] is None


def case_cross_entropy_arguments(tf):
    """Positional arguments (in 1.15), out-of-range classes and one-hot labels for the
    sparse form are refused.
    """
    z, sparse = tf.constant([[1.0, 2.0]]), tf.nn.sparse_softmax_cross_entropy_with_logits
    return outcomes(
        lambda: run(tf, tf.nn.softmax_cross_entropy_with_logits(z, z)),
        lambda: run(tf, sparse(labels=[1], logits=z)),
        lambda: run(tf, sparse(labels=[2], logits=z)),
        lambda: sparse(labels=[[0, 1]], logits=z),
        lambda: run(
            tf, tf.nn.softmax_cross_entropy_with_logits(labels=tf.constant([[0, 1]]), logits=z)
        ),
    )


def case_loss_conventions(tf):
    """l2_loss halves, moments is the population variance, tf.losses divides by the
    count of non-zero weights.
    """
    x = tf.constant([1.0, 2.0, 6.0])
    return run(
        tf,
        [
            tf.nn.l2_loss(x),
            tf.nn.moments(x, [0]),
            tf.losses.mean_squared_error(tf.zeros([3]), x, [2.0, 0.0, 1.0]),
            tf.nn.dropout(x, 1.0),
            tf.nn.in_top_k([[1.0, 1.0]], [1], 1),
        ],
    )


def case_conv2d_same_padding(tf):
    """conv2d does not flip the kernel, and SAME puts the odd padding cell at the bottom
    and right.
    """
    x = tf.reshape(tf.range(16.0), [1, 4, 4, 1])
    k2, k3 = tf.reshape(tf.range(1.0, 5.0), [2, 2, 1, 1]), tf.reshape(tf.range(9.0), [3, 3, 1, 1])
    ys = [
        tf.nn.conv2d(x, k2, [1, 1, 1, 1], "SAME"),
        tf.nn.conv2d(x, k3, [1, 2, 2, 1], "SAME"),
        tf.nn.conv2d(x, k3, [1, 2, 2, 1], "VALID"),
    ]
    return run(tf, [ys, tf.gradients(ys[1], [x, k3])])


def case_max_pool_tie(tf):
    """Unlike reduce_max, max_pool gives a tie wholly to the first cell."""
    return gradient(
        tf,
        lambda x: tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "VALID"),
        np.ones((1, 2, 2, 1), np.float32),
    )


def case_softmax_cross_entropy_is_stable(tf):
    """Huge logits give finite losses."""
    labels, z = np.float32([[1, 0], [0, 1]]), np.float32([[1000, -1000], [1000, -1000]])
    return fed(
        tf,
        lambda y, z: [
            tf.nn.softmax_cross_entropy_with_logits(labels=y, logits=z),
            tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=z),
            tf.nn.softmax(z),
        ],
        labels,
        z,
    )
