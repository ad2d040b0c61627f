import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigrad as tf
from minigrad.eager import replay
from minigrad.eager.mode import EAGER


def in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_mode_and_tapes_belong_to_one_thread():
    assert tf.executing_eagerly()
    assert not in_thread(tf.executing_eagerly)
    v = tf.Variable(2.0)

    def square():
        with tf.eager_mode():
            return v * v

    with tf.GradientTape() as tape:
        y = in_thread(square)
    assert float(y) == 4
    assert tape.gradient(y, v) is None


def test_a_graph_can_be_built_inside_eager_mode():
    with tf.Graph().as_default(), tf.Session() as sess:
        assert not tf.executing_eagerly()
        assert sess.run(tf.constant(2) * 3) == 6


def test_it_is_too_late_to_enable_once_a_graph_is_built():
    def late():
        tf.constant(1)
        tf.enable_eager_execution()

    with pytest.raises(ValueError, match="eager_mode"):
        in_thread(late)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tf.placeholder(tf.float32), RuntimeError, "every op runs at once"),
        (tf.Session, RuntimeError, "eager mode builds none"),
        (lambda: tf.gradients(tf.constant(1.0), []), RuntimeError, "GradientTape"),
        (lambda: tf.constant(1).eval(), NotImplementedError, "numpy"),
        (lambda: tf.constant(1) + tf.constant(1.0), TypeError, "tf.cast"),
        (lambda: tf.ones([2]) + tf.ones([3]), tf.errors.InvalidArgumentError, "2 and 3"),
        (lambda: tf.train.AdamOptimizer().minimize(tf.ones([])), RuntimeError, "a function"),
    ],
)
def test_mistakes_are_explained(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_tensors_of_the_two_modes_do_not_mix():
    eager, variable = tf.constant(1.0), tf.Variable(1.0)
    with tf.Graph().as_default():
        symbolic = tf.constant(1.0)
        for value in (eager, variable):
            with pytest.raises(TypeError, match="other mode"):
                symbolic + value
    with pytest.raises(TypeError, match="other mode"):
        eager + symbolic


def test_a_spent_tape_says_so_and_keeps_nothing():
    v = tf.Variable([1.0, 2.0])
    for _ in range(replay.WALKS_BEFORE_COMPILING + 3):
        with tf.GradientTape() as tape:
            hidden = tf.exp(v)
            y = tf.reduce_sum(hidden * hidden)
        watcher = weakref.ref(hidden.known)
        del hidden
        assert watcher() is not None
        tape.gradient(y, v)
        assert watcher() is None
    with pytest.raises(RuntimeError, match="persistent=True"):
        tape.gradient(y, v)


def test_a_dropped_variable_frees_its_value():
    gc.collect()
    before = len(EAGER.state.variables)
    v = tf.Variable([1.0])
    v.assign_add(v * v)
    del v
    gc.collect()
    assert len(EAGER.state.variables) == before


def test_a_tensor_never_changes():
    for _ in range(3):
        array = np.ones(3, np.float32)
        v = tf.Variable(array)
        tensors = [tf.constant(array), tf.identity(array), tf.reshape(array, [3]), v.read_value()]
        array[:] = 5
        tf.scatter_add(v, [0], np.float32([1]))
        for tensor in tensors:
            tensor.numpy()[:] = 7
            np.asarray(tensor)[:] = 7
            assert tensor.numpy().tolist() == [1, 1, 1]


def test_an_op_that_ran_before_is_still_refused_bad_values():
    x = tf.constant([1, 2, 3])
    for good, bad in [
        (lambda: tf.gather(x, tf.constant(1)), lambda: tf.gather(x, tf.constant(-1))),
        (lambda: x // tf.constant(1), lambda: x // tf.constant(0)),
        (lambda: tf.reshape(x, tf.constant([3])), lambda: tf.reshape(x, tf.constant([4]))),
    ]:
        good(), good()
        with pytest.raises(tf.errors.InvalidArgumentError):
            bad()
    assert (x + 1).dtype is (x + 1).dtype is tf.int32
    for literal in (1.5, 2**40):
        with pytest.raises(TypeError):
            x + literal


def test_overflow_is_silent():
    for _ in range(2):
        assert float(tf.exp(tf.constant(1e3)) * 1e300) == np.inf


def test_threads_lose_no_update():
    v = tf.Variable(0)

    def count():
        with tf.eager_mode():
            for _ in range(300):
                v.assign_add(1)

    threads = [threading.Thread(target=count) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert int(v) == 1200


@pytest.mark.parametrize(
    "function",
    [
        lambda w, x, i: tf.reduce_mean(tf.nn.relu(x @ w) ** 2),
        lambda w, x, i: tf.reduce_sum(w * x, int(i) % 2) * [1.0, 2.0, 3.0],
        lambda w, x, i: tf.gather(w, tf.stack([i % 2, 2])) * x[0],
        lambda w, x, i: tf.gather(w, tf.range(i, i + 10) % 3) * x[0],
        lambda w, x, i: tf.boolean_mask(w, x > 0.5) * 2,
        lambda w, x, i: tf.nn.top_k(w * x, 2)[0] + tf.concat([w, x], 1)[:, 2:4],
        lambda w, x, i: w * x if int(i) % 3 else w * w,
        lambda w, x, i: w,
    ],
)
def test_a_compiled_backward_pass_gives_what_the_walk_does(function):
    numbers = np.random.default_rng(0)
    w, unused = tf.Variable(np.eye(3)), tf.Variable(1.0)
    for i in range(4 * replay.WALKS_BEFORE_COMPILING):
        w.assign(numbers.normal(size=(3, 3)))
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(unused)
            y = tf.identity(function(w, tf.constant(numbers.random((3, 3))), tf.constant(i)))
        got, nothing = tape.gradient(y, [w, unused])
        walked = tape.gradient(y, w, output_gradients=tf.ones_like(y))
        assert nothing is None
        assert type(got) is type(walked)
        np.testing.assert_allclose(tf.convert_to_tensor(got), tf.convert_to_tensor(walked), 1e-12)


def test_a_users_gradient_function_runs_in_every_step():
    factor = [0.0]

    @tf.custom_gradient
    def f(x):
        return x + 0, lambda dy: dy * factor[0]

    v = tf.Variable(1.0)
    for factor[0] in map(float, range(replay.WALKS_BEFORE_COMPILING + 4)):
        with tf.GradientTape() as tape:
            y = f(v)
        assert float(tape.gradient(y, v)) == factor[0]


def test_augmented_assignment_to_a_variable_is_refused():
    v = tf.Variable(1.0)
    with pytest.raises(RuntimeError, match="assign_sub"):
        v -= 1


def test_dicts_pair_up_by_key():
    v = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        ys = {"b": v * 2, "a": v * 3}
    assert float(tape.gradient(ys, {0: v}.values(), {"a": 1.0, "b": 0.0})[0]) == 3


def test_a_list_of_numpy_values_keeps_its_precision():
    assert tf.constant([np.zeros(2)]).dtype is tf.float64
    assert tf.constant([[0.0]]).dtype is tf.float32
