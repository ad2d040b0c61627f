"""Branches, calls and debugging."""

from ops.arguments import (
    Case,
    flags,
    real,
)

import minigrad as tf
from minigrad.core.apply import apply_op


def product_or_square(x, y, p):
    return tf.cond(p, lambda: x * y, lambda: x * x)


def square_with_its_own_gradient(x):
    return tf.custom_gradient(lambda x: (x * x, lambda grad: 2 * x * grad))(x)


CASES = [
    Case("If", product_or_square, real(), real("~"), flags("")),
    Case("Call", lambda x, y: tf.function(lambda a, b: (a * b, b))(x, y), real(), real("~")),
    Case("IdentityN", square_with_its_own_gradient, real()),
    Case("IdentityN", lambda *xs: apply_op("IdentityN", xs).outputs, real(), real("m")),
    Case("Print", lambda x: tf.Print(x, [x], first_n=0), real()),
    Case("CheckNumerics", tf.check_numerics, real(), "message"),
    Case("Assert", lambda x: tf.Assert(tf.size(x) >= 0, [x]), real()),
    Case("PyFunc", lambda x: tf.py_func(lambda array: array, [x], x.dtype), real()),
]
