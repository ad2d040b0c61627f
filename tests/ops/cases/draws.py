"""Random numbers."""

from ops.arguments import (
    Case,
    one_of,
    real,
    shape,
    size,
)

import minigrad as tf

_FLOAT = one_of(tf.float16, tf.float32, tf.float64)

CASES = [
    Case("RandomUniform", tf.random_uniform, shape("..."), dtype=_FLOAT, seed=1),
    Case(
        "RandomUniformInt",
        tf.random_uniform,
        shape("..."),
        -3,
        9,
        one_of(tf.int32, tf.int64),
        seed=1,
    ),
    Case("RandomStandardNormal", tf.random_normal, shape("..."), dtype=_FLOAT, seed=1),
    Case("TruncatedNormal", tf.truncated_normal, shape("..."), dtype=_FLOAT, seed=1),
    Case("RandomShuffle", tf.random_shuffle, real(), seed=1),
    Case("Multinomial", tf.multinomial, real("m N"), size("k"), seed=1),
]
