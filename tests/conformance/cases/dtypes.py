"""Dtypes, and how Python and NumPy values become tensors."""

import numpy as np
from conformance.probes import outcomes, run


def case_dtype_of_literals(tf):
    """Python floats become float32 and ints int32, widening to int64 only when they must."""
    return [
        tf.constant(v).dtype.name
        for v in (1.0, 1, 2**31, [1, 2.5], [1, 2**40], True, "s", [], 1j, 1e300)
    ]


def case_dtype_of_numpy_values(tf):
    """NumPy arrays and scalars keep their dtype; RandomState.randn() is a Python float,
    so float32.
    """
    rng = np.random.RandomState(0)
    values = (
        np.zeros(2),
        np.float64(1),
        np.arange(2, dtype=np.int64),
        rng.randn(),
        rng.randn(1),
        [np.float64(1), 2.0],
    )
    return [tf.Variable(v).dtype.base_dtype.name for v in values]


def case_dtype_spellings(tf):
    """The string "float" means float32, unlike in NumPy, and "int" is no dtype at all."""
    specs = (
        "float",
        "double",
        "float32",
        "int32",
        "int",
        np.float64,
        np.dtype("int64"),
        float,
        int,
        bool,
    )
    return outcomes(*[lambda s=s: tf.placeholder(s).dtype.name for s in specs])


def case_dtype_mixed_tensors(tf):
    """Tensors of different dtypes are never promoted."""
    f, d, i = tf.constant([[1.0]]), tf.constant([[1.0]], tf.float64), tf.constant([[1]])
    return outcomes(
        lambda: f + d,
        lambda: tf.add(f, d),
        lambda: f * i,
        lambda: tf.multiply(f, i),
        lambda: tf.matmul(f, d),
        lambda: f < d,
        lambda: f / i,
        lambda: tf.concat([f, d], 0),
    )


def case_dtype_float_literal_with_int_tensor(tf):
    """A float literal cannot meet an int tensor."""
    return run(tf, tf.constant([1, 2]) * 0.5)


def case_dtype_ndarray_operand(tf):
    """An ndarray on either side of an operator gives one Tensor of the tensor's dtype."""
    v, a = tf.Variable([1.0, 2.0]), np.array([0.1, 0.2])
    return run(
        tf, [v * a, a * v, a - (v + 0), np.float64(2) * v, np.array([1, 2]) / v, a < v, [1, 2] * v]
    )


def case_dtype_float_to_int_conversion(tf):
    """A float array is silently truncated to a requested int dtype; a float list is refused."""
    return outcomes(
        lambda: run(tf, tf.constant(np.array([1.7, -1.7]), tf.int32)),
        lambda: tf.constant([1.7], tf.int32),
        lambda: tf.constant(2.0, tf.int32),
        lambda: run(tf, tf.constant([10]) * np.array([1.7])),
    )


def case_variable_second_positional_is_trainable(tf):
    """tf.Variable(x, tf.float32) sets trainable, not dtype."""
    a, b, c = (
        tf.Variable([1], tf.float32),
        tf.Variable(np.zeros(1), tf.float32),
        tf.Variable(1.0, False),
    )
    return [v.dtype.base_dtype.name for v in (a, b, c)], [v.name for v in tf.trainable_variables()]


def case_variable_dtype_is_ref(tf):
    """A variable's dtype is a _ref type that compares unequal to its base type."""
    v = tf.Variable(1.0)
    return (
        v.dtype.name,
        v.dtype == tf.float32,
        v.dtype.base_dtype == tf.float32,
        (v + 1).dtype.name,
        repr(tf.float32),
    )


def case_constant_shape_padding(tf):
    """A short list is padded to the requested shape with its last element; a long one
    is refused.
    """
    return outcomes(
        lambda: run(tf, tf.constant([1, 2], shape=[2, 3])),
        lambda: run(tf, tf.constant(0.1, shape=[2])),
        lambda: tf.constant([1, 2, 3], shape=[2]),
        lambda: tf.constant([[1], [2, 3]]),
        lambda: tf.constant(None),
    )


def case_dtype_of_results(tf):
    """Index-like results have fixed dtypes, and zeros/ones/one_hot default to float32."""
    x = tf.constant([[1.0, 2.0]])
    outs = [
        tf.argmax(x, 1),
        tf.shape(x),
        tf.size(x),
        tf.rank(x),
        tf.range(3),
        tf.range(0, 1, 0.5),
        tf.zeros([1]),
        tf.one_hot([0], 2),
        tf.where(x > 1),
        tf.nn.top_k(x).indices,
        tf.fill([1], 3),
        tf.count_nonzero(x),
        tf.eye(2),
    ]
    return [t.dtype.name for t in outs]


def case_float_only_ops_refuse_ints(tf):
    """sqrt, exp, log and sigmoid refuse ints, and arithmetic refuses bools."""
    i, b = tf.constant([4]), tf.constant([True])
    return outcomes(
        lambda: tf.sqrt(i),
        lambda: tf.exp(i),
        lambda: tf.log(i),
        lambda: tf.sigmoid(i),
        lambda: tf.reduce_mean(b),
        lambda: tf.reduce_sum(b),
        lambda: (b * b).dtype.name,
        lambda: run(tf, tf.nn.relu(i)),
    )
