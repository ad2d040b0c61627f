"""Small eager programs. `recorded.json` holds what TensorFlow 1.15.5 gives for each.

To record again, run this file with a Python that has TensorFlow 1.15.
"""

import json
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded.json")
PROGRAMS = {}
X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)
Y = np.float32([[1], [0], [2], [-1]])


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def plain(value):
    """Nested results as JSON: each tensor becomes its dtype, shape and elements."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if not hasattr(value, "numpy"):
        return value
    array = np.asarray(value.numpy())
    return {"dtype": array.dtype.name, "shape": list(array.shape), "flat": array.ravel().tolist()}


@program
def arithmetic(tf):
    a = tf.constant([[1, 2], [3, 4]])
    return a + 1, a * a, a @ a, a / 2, a // 2, a % 3, -a, a**2, a > 2, tf.cast(a, tf.float64) / 3


@program
def python_protocols(tf):
    v = tf.constant([1.5, 2.5, 4.0])
    total = tf.reduce_sum(v)
    return (
        float(total),
        int(total),
        len(v),
        bool(total > 7),
        list(v),
        str(v),
        np.asarray(v).tolist(),
    )


@program
def numpy_operands(tf):
    x = tf.constant(X)
    return X * x, x - X[0], tf.matmul(X.T, x), tf.square(np.float64(3)), float(np.sum(x[1]))


@program
def collatz(tf):
    n, path = tf.constant(27), []
    while n > 1 and len(path) < 30:
        n = n // 2 if tf.equal(n % 2, 0) else 3 * n + 1
        path.append(n)
    return tf.stack(path)


@program
def slicing(tf):
    x = tf.constant(X)
    return x[1], x[:, -1], x[::-2, None], x[tf.constant(2)], tf.boolean_mask(x, x > 0), tf.shape(x)


@program
def assignments(tf):
    v = tf.Variable([1.0, 2.0])
    before = v.read_value()
    v.assign_add([1.0, 1.0])
    doubled = v * 2
    v.assign(v * v)
    v.assign_sub([0.5, 0.5])
    return before, doubled, v, v.name, v.dtype.name


@program
def watched_tensor(tf):
    x, unwatched = tf.constant(3.0), tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x * x * unwatched + tf.sin(x)
    return tape.gradient(y, [x, unwatched])


@program
def persistent_tape(tf):
    w = tf.Variable(X)
    with tf.GradientTape(persistent=True) as tape:
        y = tf.tanh(w)
        z = tf.reduce_sum(y * y, 0)
    weights = tf.constant([1.0, 2.0, 3.0])
    return tape.gradient(y, w), tape.gradient(z, y), tape.gradient(z, w, output_gradients=weights)


@program
def third_derivative(tf):
    x = tf.Variable(0.7)
    with tf.GradientTape() as third:
        with tf.GradientTape() as second:
            with tf.GradientTape() as first:
                y = tf.exp(2 * x) * x**3
            dy = first.gradient(y, x)
        d2y = second.gradient(dy, x)
    return dy, d2y, third.gradient(d2y, x)


@program
def jacobian(tf):
    x = tf.constant(X[:2])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = tf.nn.softmax(x)
    return tape.jacobian(y, x, experimental_use_pfor=False)


@program
def nested_sources(tf):
    model = {"w": tf.Variable(X[:1].T), "extra": [tf.Variable(1.0), tf.Variable(2.0, False)]}
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_mean(tf.square(tf.matmul(X, model["w"]) * model["extra"][1] - Y))
    return tape.gradient(loss, model), tape.gradient(loss, model, unconnected_gradients="zero")


@program
def pauses(tf):
    x, w = tf.Variable(2.0), tf.Variable(5.0)
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(x)
        with tape.stop_recording():
            frozen = x * x
        y = frozen * x * w + tf.stop_gradient(x**2)
    return tape.gradient(y, [x, w])


@program
def assignment_after_use(tf):
    v = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = v * v
        v.assign(10.0)
        y += v * v
    return y, tape.gradient(y, v)


@program
def linear_regression(tf):
    w, b = tf.Variable(tf.zeros([3, 1])), tf.Variable(0.0)
    optimizer, losses = tf.train.GradientDescentOptimizer(0.1), []
    for _ in range(25):
        with tf.GradientTape() as tape:
            losses.append(tf.reduce_mean(tf.square(tf.matmul(X, w) + b - Y)))
        dw, db = tape.gradient(losses[-1], [w, b])
        optimizer.apply_gradients([(dw, w), (db, b)])
    return losses[::6], w, b


@program
def adam_minimizes_a_callable(tf):
    p, step = tf.Variable([-1.0, 1.5]), tf.Variable(0, dtype=tf.int64, trainable=False)
    optimizer = tf.train.AdamOptimizer(lambda: 0.05)
    for _ in range(30):
        optimizer.minimize(lambda: (1 - p[0]) ** 2 + 10 * (p[1] - p[0] ** 2) ** 2, step)
    return p, step, optimizer.get_slot(p, "m")


@program
def sparse_embedding(tf):
    table, optimizer = tf.Variable(X), tf.train.AdagradOptimizer(0.5)
    for _ in range(12):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(tf.gather(table, [3, 0, 3]) - 1))
        grad = tape.gradient(loss, table)
        optimizer.apply_gradients([(grad, table)])
    return type(grad).__name__, grad.indices, grad.values, table


@program
def small_convolutional_net(tf):
    images = np.sin(np.arange(72, dtype=np.float32)).reshape(2, 6, 6, 1)
    filters = tf.Variable(np.cos(np.arange(18, dtype=np.float32)).reshape(3, 3, 1, 2))
    optimizer = tf.train.MomentumOptimizer(0.01, 0.9)

    def loss():
        features = tf.nn.relu(tf.nn.conv2d(images, filters, [1, 1, 1, 1], "SAME"))
        logits = tf.reshape(tf.nn.max_pool(features, [1, 3, 3, 1], [1, 3, 3, 1], "VALID"), [2, -1])
        errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[1, 6], logits=logits)
        return tf.reduce_mean(errors)

    for _ in range(12):
        optimizer.minimize(loss)
    return loss(), filters


@program
def custom_gradients(tf):
    @tf.custom_gradient
    def log1pexp(x):
        e = tf.exp(x)
        return tf.log(1 + e), lambda dy: dy * (1 - 1 / (1 + e))

    scale = tf.Variable(3.0)

    @tf.custom_gradient
    def scaled(x):
        return x * scale, lambda dy, variables: (dy * 7, [tf.reduce_sum(dy) * 11])

    x = tf.constant([0.0, 100.0])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y, z = log1pexp(x), scaled(x)
    return tape.gradient(y, x), tape.gradient(z, [x, scale])


@program
def traces_once_per_signature(tf):
    traced_for = []

    @tf.function(autograph=False)
    def double(x, times=2):
        traced_for.append([x.dtype.name, x.shape.as_list(), times])
        return x * times

    inputs = [tf.constant(1), tf.constant(5), tf.constant(1.5), tf.constant([1, 2])]
    return [double(x) for x in inputs], double(inputs[0], 3), double(inputs[1], times=3), traced_for


@program
def function_keeps_program_order(tf):
    a, b = tf.Variable(1.0), tf.Variable(2.0)

    @tf.function(autograph=False)
    def f(x, y):
        old = a + 0
        a.assign(y * b)
        b.assign_add(x * a)
        return old, a + b

    return [f(tf.constant(1.0), tf.constant(2.0)) for _ in range(5)], a, b


@program
def tape_inside_and_around_function(tf):
    w, optimizer = tf.Variable(X[:1].T), tf.train.RMSPropOptimizer(0.1)

    @tf.function(autograph=False)
    def loss(x):
        return tf.reduce_mean(tf.abs(tf.matmul(x, w) - Y))

    @tf.function(autograph=False)
    def step(x):
        with tf.GradientTape() as tape:
            value = loss(x)
        optimizer.apply_gradients([(tape.gradient(value, w), w)])
        return value

    losses, x = [step(X) for _ in range(6)], tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(x)
        value = loss(x) ** 2
    return losses, tape.gradient(value, [x, w])


@program
def cond_and_signature(tf):
    count = tf.Variable(0)

    @tf.function(autograph=False, input_signature=[tf.TensorSpec([None], tf.float32)])
    def f(x):
        def positive():
            count.assign_add(1)
            return tf.sqrt(x)

        return tf.cond(tf.reduce_min(x) > 0, positive, lambda: -x)

    return f([4.0, 9.0]), f([-1.0]), f(np.float32([1, 16, 25])), count


@program
def seeded_random_numbers(tf):
    tf.set_random_seed(5)
    return (
        tf.random_uniform([3]),
        tf.random_normal([2]),
        [tf.random_uniform([], seed=1) for _ in "ab"],
    )


if __name__ == "__main__":
    import tensorflow

    tensorflow.enable_eager_execution()
    lines = [f'"{name}": {json.dumps(plain(f(tensorflow)))}' for name, f in PROGRAMS.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
