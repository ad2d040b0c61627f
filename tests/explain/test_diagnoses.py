"""Each diagnosis names the right op and line, and is quiet when nothing is wrong."""

import numpy as np
import pytest

import minigrad as tf
from minigrad import explain


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def test_sound_models_raise_no_alarm(quadratic, cnn):
    session = started()
    for model in (quadratic, cnn):
        assert not explain.diagnose(model.train, model.feed, session, steps=20)


def test_a_rate_that_is_too_high():
    data = np.floor(1000 * np.random.default_rng(0).random((10, 5)))
    x, w = tf.placeholder(tf.float32, [10, 5]), tf.Variable(tf.zeros([5, 1]))
    loss = tf.reduce_sum(tf.square(data @ np.full((5, 1), 500) - tf.matmul(x, w)))
    fast, slow = (tf.train.GradientDescentOptimizer(r).minimize(loss) for r in (1e-7, 1e-8))
    session = started()
    (found,) = explain.why_nan(fast, {x: data}, session, steps=1000)
    assert found.op.type in ("Sum", "Square") and found.line == loss.op.line
    assert f"ApplyGradientDescent at test_diagnoses.py:{fast.line.number}" in str(found)
    assert not explain.why_nan(slow, {x: data}, session, steps=200)
    steps = 1
    while np.isfinite(session.run([fast, loss], {x: data})[1]):
        steps += 1
    assert found.title.endswith(f"at step {steps}")


def test_the_log_of_a_softmax():
    logits = tf.Variable([[500.0, -500.0]])
    logs = tf.log(tf.nn.softmax(logits))
    train = tf.train.AdamOptimizer().minimize(-tf.reduce_sum([[1.0, 0.0]] * logs))
    session = started()
    (found,) = explain.why_nan(train, None, session)
    assert found.op is logs.op and found.line.text == "logs = tf.log(tf.nn.softmax(logits))"
    assert "[1 0]" in str(found) and "log_softmax" in str(found)
    session.run(train)
    (found,) = explain.why_nan(train, None, session)
    assert found.op is logits.op and "already holds NaN" in found.title


def test_a_nan_in_the_backward_pass_only():
    x = tf.Variable([0.0, 0.0])
    length = tf.sqrt(tf.reduce_sum(x * x))
    (found,) = explain.why_nan(tf.gradients(length, x), None, started())
    assert found.op.forward is length.op and found.line == length.op.line
    assert "in the gradient of Sqrt" in found.title


def test_a_run_that_a_check_stops_is_traced_too():
    x = tf.placeholder(tf.float32)
    root = tf.sqrt(x)
    (found,) = explain.why_nan(tf.check_numerics(root * 2, "doubled"), {x: -1})
    assert found.op is root.op and "doubled" in str(found)
    with pytest.raises(tf.errors.InvalidArgumentError):
        explain.why_nan(tf.matrix_inverse(x), {x: [[0.0]]})


def test_infinities_that_are_meant_are_not_blamed():
    x = tf.placeholder(tf.float32, [2])
    masked = tf.nn.softmax(tf.add(x, [0, -np.inf]))
    assert not explain.why_nan(masked, {x: [1, 2]})
    inverse = 1 / masked
    (found,) = explain.why_nan(tf.minimum(np.float32(np.inf), inverse), {x: [1, 2]})
    assert found.op is inverse.op
    (found,) = explain.why_nan(masked, {x: [np.nan, 2]})
    assert found.op is x.op and "data fed" in found.title


def test_a_nan_that_where_leaves_behind_is_not_blamed():
    x = tf.placeholder(tf.float32, [2])
    inverse = 1 / (x + 1)
    (found,) = explain.why_nan(tf.where(x >= 0, tf.sqrt(x), inverse), {x: [-1, 1]})
    assert found.op is inverse.op


def test_the_gradient_of_the_branch_that_where_does_not_take():
    w = tf.Variable([0.0, 1.0])
    (found,) = explain.why_nan(tf.gradients(tf.where(w > 0, tf.log(w), w), w), None, started())
    assert found.op.forward.type == "Log" and "both branches" in str(found)


def test_a_loss_with_the_wrong_sign():
    train = tf.train.GradientDescentOptimizer(0.1).minimize(-tf.square(tf.Variable(1.0)))
    (found,) = explain.why_nan(train, None, started(), steps=1000)
    assert "no lower bound: it fell from -1 to" in str(found)


@pytest.mark.parametrize(
    ("through", "op_type", "reason"),
    [
        (tf.stop_gradient, "StopGradient", "its job"),
        (lambda x: tf.cast(tf.argmax(x), tf.float32), "ArgMax", "an index"),
        (lambda x: tf.cast(tf.cast(x, tf.int32), tf.float32), "Cast", "int32"),
        (lambda x: tf.reshape(tf.round(x), tf.shape(x, name=None)), "Round", "flat"),
        (lambda x: tf.assign(tf.Variable([0.0, 0.0]), x), "Assign", "updates a variable"),
        (lambda x: tf.py_func(np.sin, [x], tf.float32), "PyFunc", "register_op"),
        (
            lambda x: tf.register_op("Mute", np.sin, lambda op, g: [None])(x),
            "Mute",
            "gives nothing",
        ),
    ],
)
def test_why_none_finds_the_break(through, op_type, reason):
    w = tf.Variable([1.0, 2.0])
    y = tf.reduce_sum(through(w * 2) * 3)
    size = y.graph.version
    (found,) = explain.why_none(y, w)
    assert y.graph.version == size
    assert found.op.type == op_type and reason in str(found) and found.line.file == __file__
    assert tf.gradients(y, w) == [None]


def test_why_none_where_there_is_no_path():
    w, unused, whole = tf.Variable([1.0, 2.0]), tf.Variable(1.0), tf.Variable(1)
    y = tf.reduce_sum(w * tf.cast(whole, tf.float32)) + tf.reduce_sum(tf.round(w))
    assert not explain.why_none(y, w)
    assert "No op uses it" in str(explain.why_none(y, unused))
    assert "int32" in str(explain.why_none(y, whole))
    assert "variable itself" in str(explain.why_none(y, w[0]))
    assert "other way round" in str(explain.why_none(w, y))


def test_why_none_on_a_tape():
    with tf.eager_mode():
        w, x = tf.Variable(1.5), tf.constant(2.0)
        with tf.GradientTape() as tape:
            sound, rounded, through_numpy = w * x, tf.round(w) * x, tf.square(w.numpy())
        assert not explain.why_none(sound, w, tape)
        assert "tape.watch" in str(explain.why_none(sound, x, tape))
        assert explain.why_none(rounded, w, tape)[0].op.type == "Round"
        assert "NumPy" in str(explain.why_none(through_numpy, w, tape))
        assert tape.gradient(sound, w).numpy() == 2
        with pytest.raises(ValueError, match="persistent"):
            explain.why_none(sound, w, tape)


def test_diagnose_reports_only_a_weight_that_is_blocked_by_mistake():
    trained, blocked, frozen, _ = (tf.Variable(1.0) for _ in range(4))
    loss = trained * tf.floor(blocked) * tf.stop_gradient(frozen)
    (found,) = explain.diagnose(tf.train.AdamOptimizer().minimize(loss), None, started())
    assert found.op.type == "Floor" and blocked.name in found.title


def test_a_column_against_a_vector():
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    error = tf.matmul(x, tf.Variable([[1.0]])) - y
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean(error**2))
    n = 100_000  # the square itself would not fit in memory
    (found,) = explain.broadcasts(train, {x: np.ones((n, 1)), y: np.ones(n)})
    assert found.op is error.op and f"({n}, {n})" in found.title
    assert not explain.broadcasts(train, {x: np.ones((5, 1)), y: np.ones((5, 1))})
    assert not explain.broadcasts(train, {x: np.ones((1, 1)), y: np.ones(1)})


def test_broadcasts_by_declared_shapes_and_those_that_are_meant():
    a, b = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    column = tf.reshape(a, [-1, 1])
    assert explain.broadcasts(b - column)
    assert not explain.broadcasts([a[:, None] - b, tf.expand_dims(a, 1) * b, column - a])


def test_squares_that_are_wanted_are_told_from_those_that_only_meet_each_other():
    a, b = tf.placeholder(tf.float32, [5, 3]), tf.placeholder(tf.float32, [5, 3])
    column, flat = tf.reduce_sum(a * a, 1, keepdims=True), tf.reduce_sum(b * b, 1)
    assert not explain.broadcasts(column + flat - 2 * tf.matmul(a, b, transpose_b=True))
    assert not explain.broadcasts(column * tf.Variable(tf.ones([5])))
    assert len(explain.broadcasts(flat * tf.log(column) + (1 - flat) * tf.log(1 - column))) == 2


@pytest.mark.parametrize("is_fetched", [True, False])
def test_a_graph_that_grows(is_fetched, quadratic):
    q = quadratic
    for _ in range(6):
        q.session.run(q.train, q.feed)
        small = q.loss < 1e-5
        if is_fetched:
            q.session.run(small, q.feed)
    (found,) = explain.growth(q.session)
    assert found.op is small.op and found.line.text == "small = q.loss < 1e-5"


def test_building_now_and_then_is_not_growth():
    session = tf.Session()
    for _ in range(4):  # a new model each time
        session.run(tf.Variable(1.0).initializer)
    for _ in range(2):  # a measure for training, and one for testing
        session.run(tf.constant(1.0) * 2)
    session.run([tf.constant(float(i)) for i in range(9)])
    assert not explain.growth(session)
