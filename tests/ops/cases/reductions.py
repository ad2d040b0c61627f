"""Sums and their kin, and searching."""

from ops.arguments import (
    Case,
    an_axis,
    either,
    flags,
    ints,
    raw,
    real,
    shape,
    size,
    some_axes,
    with_zeros,
)

import minigrad as tf

CASES = [
    Case("Sum", tf.reduce_sum, real(), ints(some_axes), keepdims=either),
    Case("Sum", tf.reduce_sum, real(), keepdims=either),
    Case("Mean", tf.reduce_mean, real(), ints(some_axes), keepdims=either),
    Case("Prod", tf.reduce_prod, with_zeros(), ints(some_axes), keepdims=either),
    Case("Max", tf.reduce_max, real("A B C"), ints(some_axes), keepdims=either),
    Case("Max", tf.reduce_max, real("... N"), -1),
    Case("Min", tf.reduce_min, real("A B C"), ints(some_axes), keepdims=either),
    Case("All", tf.reduce_all, flags(), ints(some_axes), keepdims=either),
    Case("Any", tf.reduce_any, flags(), ints(some_axes), keepdims=either),
    raw("SpreadOver", real("m"), shape("k m n"), [0, -1], average=either),
    Case("Cumsum", tf.cumsum, real("... n"), ints(an_axis), exclusive=either, reverse=either),
    Case("Cumprod", tf.cumprod, real("... n"), ints(an_axis), exclusive=either, reverse=either),
    Case("ArgMax", tf.argmax, real("A B C"), ints(an_axis)),
    Case("ArgMin", tf.argmin, real("A B C"), ints(an_axis), output_type=tf.int32),
    Case("TopKV2", tf.nn.top_k, real("... 3"), size("k")),
    Case("Unique", tf.unique, with_zeros("n")),
]
