"""What the cases share. `tf` is minigrad in the tests, and TensorFlow when recording."""

import numpy as np


def run(tf, fetches, feed=None):
    with tf.Session() as sess:
        if tf.global_variables():
            sess.run(tf.global_variables_initializer())
        return sess.run(fetches, feed)


def started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def outcomes(*thunks):
    """What each function returns, or "!" and the class of what it raises."""
    out = []
    for thunk in thunks:
        try:
            out.append(thunk())
        except Exception as exc:
            out.append("!" + type(exc).__name__)
    return out


def dims(t):
    return None if t.shape.ndims is None else t.shape.as_list()


def fed(tf, fn, *values):
    """fn applied to fed values, so that constant folding cannot stand in for the kernel."""
    values = [
        np.asarray(v) if isinstance(v, (np.ndarray, np.generic)) else np.float32(v) for v in values
    ]
    holders = [tf.placeholder(v.dtype) for v in values]
    return run(tf, fn(*holders), {x: values[i] for i, x in enumerate(holders)})


def gradient(tf, fn, *values):
    return fed(tf, lambda *xs: tf.gradients(fn(*xs), list(xs)), *values)
