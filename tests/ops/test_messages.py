"""A refusal names the op, the shapes and the likely fix, whether it comes at once or in a run."""

import numpy as np
import pytest

import minigrad as tf

# A function, the shapes of its inputs, and what its message says.
MISFITS = [
    (tf.add, [(2, 3), (2,)], r"Add.*\(2, 3\).*\(2,\)"),
    (tf.matmul, [(2, 3), (2, 4)], r"MatMul.*\(2, 3\).*\(2, 4\).*columns of the first"),
    (tf.matmul, [(3,), (3, 1)], r"MatMul.*\(3,\).*rank 2"),
    (tf.nn.bias_add, [(2, 3), (1,)], "BiasAdd.*the bias's length"),
    (lambda x: tf.reshape(x, [4, -1]), [(2, 3)], r"Reshape.*\(2, 3\)"),
    (lambda x, y: tf.concat([x, y], 0), [(1, 2), (1, 3)], "ConcatV2.*differ only along axis 0"),
    (lambda x, y: tf.stack([x, y]), [(2,), (3,)], r"Pack.*\(2,\) and \(3,\) must be equal"),
    (lambda x: tf.argmax(x, 1), [(3,)], "ArgMax.*axis 1 is out of range for rank 1"),
    (lambda x: tf.gather(x, [1, 5]), [(3,)], r"GatherV2.*index 5 is not in \[0, 3\)"),
    (lambda x: x[3], [(3,)], "StridedSlice.*index 3 is out of range"),
    (lambda x: tf.split(x, 2), [(3,)], "Split.*3 does not divide into 2"),
    (tf.matrix_inverse, [(2, 2)], "MatrixInverse.*Singular"),
    (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), [(1, 4, 4, 3), (2, 2, 1, 8)], "Conv2D.*channels"),
    (lambda x: tf.nn.max_pool(x, 3, 1, "VALID"), [(1, 2, 2, 1)], 'MaxPool.*try "SAME"'),
    (lambda x: tf.nn.max_pool(x, 2, 2, "SAME"), [(28, 28)], r"\[batch, rows, columns, channels\]"),
]


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize(("function", "shapes", "message"), MISFITS)
def test_misfit(function, shapes, message, is_static):
    xs = [tf.placeholder(tf.float32, shape if is_static else None) for shape in shapes]
    feeds = dict(zip(xs, map(np.zeros, shapes), strict=True))
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        tf.Session().run(function(*xs), feeds)


def test_a_vast_shape_vector_is_refused_at_once():
    with pytest.raises(ValueError, match="at most 64 entries"):
        tf.fill(tf.placeholder(tf.int32, [10**9]), 0.0)
