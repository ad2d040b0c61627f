"""Convolution and pooling."""

from ops.arguments import (
    Case,
    gradient_of,
    one_of,
    real,
    shape,
)

import minigrad as tf

_SLIDING = {"strides": one_of(1, 2, [1, 2], [3, 1]), "padding": one_of("SAME", "VALID")}
_POOLING = {"ksize": one_of(1, 2, [3, 2]), **_SLIDING}


def conv_with_ones(x, **options):
    return tf.nn.conv2d(tf.ones([2, 4, 3, 2], x.dtype), x, **options)


CASES = [
    Case("Conv2D", tf.nn.conv2d, real("b 4 3 C"), real("H W C D"), **_SLIDING),
    Case("Conv2D", tf.nn.conv2d, real("b 3 4 1"), real("2 2 1 D"), 1, "SAME", dilations=[2, 3]),
    Case(
        "Conv2DBackpropInput",
        tf.nn.conv2d_transpose,
        real("b 2 2 C"),
        real("H W 2 C"),
        shape("b 3 4 2"),
        2,
    ),
    Case("Conv2DBackpropFilter", gradient_of(conv_with_ones), real("H W 2 D"), **_SLIDING),
    Case("MaxPool", tf.nn.max_pool, real("b 4 3 C"), **_POOLING),
    Case("MaxPoolGrad", gradient_of(tf.nn.max_pool), real("b 4 3 1"), **_POOLING),
    Case("MaxPoolGradGrad", gradient_of(gradient_of(tf.nn.max_pool)), real("b 4 3 1"), **_POOLING),
    Case("AvgPool", tf.nn.avg_pool, real("b 4 3 C"), **_POOLING),
    Case("AvgPoolGrad", gradient_of(tf.nn.avg_pool), real("b 4 3 1"), **_POOLING),
]
