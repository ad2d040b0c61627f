"""What the programs share. Like them, it also runs on Python 3.7."""

import numpy as np


def variants(**by_label):
    """Run a program once for each keyword, with that value as its argument after `tf`."""

    def mark(function):
        function.variants = {label: (value,) for label, value in by_label.items()}
        return function

    return mark


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).normal(size=shape).astype(np.float32)


def batch(tf, *shape, seed=0):
    """Numbers whose count of rows the graph does not know."""
    return tf.placeholder_with_default(numbers(*shape, seed=seed), [None, *shape[1:]])


def session(tf):
    sess = tf.Session()
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return sess


def with_gradients(tf, y, xs):
    """The static shape and value of `y`, and the gradients of a loss on it."""
    grads = tf.gradients(tf.reduce_sum(tf.sin(y)), xs)
    dense = [[] if grad is None else tf.convert_to_tensor(grad) for grad in grads]
    return [str(y.shape), session(tf).run([y, dense])]


def names(items):
    return " ".join(item.name for item in items)


def outcome(function):
    """What `function` returns, or the kind of error that it raises."""
    try:
        return function()
    except Exception as error:
        return type(error).__name__
