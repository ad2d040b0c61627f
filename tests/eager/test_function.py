import copy

import numpy as np
import pytest

import minigrad as tf


def test_python_cannot_branch_on_a_traced_tensor():
    v = tf.Variable(1.0)
    for body in (lambda x: 1 if x > 0 else 2, lambda x: 1 if v else 2):
        with pytest.raises(TypeError, match=r"tf\.cond"):
            tf.function(body)(tf.constant(1.0))


def test_a_variable_may_be_made_only_once():
    with pytest.raises(ValueError, match="makes a variable each time"):
        tf.function(lambda: tf.Variable(1.0) + 1)()

    class Counter:
        total = None

        @tf.function
        def add(self, x):
            if self.total is None:
                self.total = tf.Variable(tf.zeros([2]) + 1)
            return self.total.assign_add(x)

    first, second = Counter(), Counter()
    for _ in range(4):
        result = first.add(tf.ones([2]))
    assert result.numpy().tolist() == [5, 5]
    assert second.add(tf.ones([2])).numpy().tolist() == [2, 2]


def test_a_traced_tensor_cannot_be_used_outside():
    leaked = []
    tf.function(lambda x: leaked.append(x + 1))(tf.constant(1))
    with pytest.raises(TypeError, match="other mode"):
        leaked[0] + 1


def test_updates_leave_earlier_reads_and_results_alone():
    v = tf.Variable([0.0, 0.0])
    step = tf.function(lambda: v.assign_add([1.0, 1.0]))
    seen = [(v.read_value(), step()) for _ in range(6)]
    assert [(a.numpy()[0], b.numpy()[0]) for a, b in seen] == [(i, i + 1) for i in range(6)]


def test_results_do_not_share_the_callers_array():
    same = tf.function(lambda x: x)
    for _ in range(5):
        array = np.ones(2)
        result = same(array)
        array[:] = 0
        assert result.numpy().tolist() == [1, 1]


def test_a_call_unlike_the_last_is_not_mistaken_for_it():
    f = tf.function(lambda x, k: x * k)
    for _ in range(4):
        f(tf.constant([1.0]), 2)
    assert f(tf.constant([1.0]), 3).numpy() == [3]
    assert f(tf.constant([1.0, 2.0]), 2).numpy().tolist() == [2, 4]
    assert f(tf.constant([1]), 2).dtype is tf.int32
    assert f(np.ones(1), 2).dtype is tf.float64


def test_prints_happen_in_order_in_every_call(capsys):
    @tf.function
    def f(x):
        tf.print("first", x)
        tf.print("second")

    for i in range(4):
        f(tf.constant(i))
    assert capsys.readouterr().err == "".join(f"first {i}\nsecond\n" for i in range(4))


def test_random_ops_draw_anew():
    f = tf.function(lambda: tf.random_uniform([]))
    assert len({float(f()) for _ in range(5)}) == 5


def test_an_error_names_the_op_and_leaves_the_function_usable():
    f = tf.function(lambda i: tf.gather([1.0, 2.0], i))
    for _ in range(4):
        f(tf.constant(0))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_function\.py"):
        f(tf.constant(2))
    assert float(f(tf.constant(1))) == 2


def test_an_input_signature_is_enforced():
    f = tf.function(lambda x: x + 1, input_signature=[tf.TensorSpec([None, 2])])
    assert f([[1, 2]]).dtype is tf.float32
    with pytest.raises(ValueError, match="input_signature"):
        f([1, 2])


def test_second_derivative_around_a_function():
    cube, x = tf.function(lambda x: x**3), tf.Variable(2.0)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = cube(x)
        dy = inner.gradient(y, x)
    assert (float(dy), float(outer.gradient(dy, x))) == (12, 12)


def test_it_works_in_a_graph_too():
    with tf.Graph().as_default(), tf.Session() as sess:
        v, x = tf.Variable(3.0), tf.placeholder(tf.float32, [])
        y = tf.function(lambda x: x * v * v)(x)
        sess.run(v.initializer)
        assert sess.run([y, *tf.gradients(y, [x, v])], {x: 2}) == [18, 9, 12]


@pytest.mark.parametrize("name", ["GradientDescent", "Adam", "Adagrad", "RMSProp", "Adadelta"])
def test_a_traced_step_trains_as_an_eager_one(name):
    def train(wrap):
        w, optimizer = tf.Variable([1.0, -2.0]), getattr(tf.train, f"{name}Optimizer")(0.1)
        step = wrap(lambda x: optimizer.minimize(lambda: tf.reduce_sum((w * x) ** 2)))
        for i in range(12):
            step(np.float32([1, i % 3]))
        return w.numpy()

    np.testing.assert_allclose(train(tf.function), train(lambda f: f), 1e-5)


def test_random_ops_draw_anew_under_a_tape_too():
    tf.set_random_seed(1)
    w = tf.Variable(1.0)
    f, drawn = tf.function(lambda: w * tf.random_uniform([])), set()
    for _ in range(4):
        with tf.GradientTape() as tape:
            y = f()
        assert float(tape.gradient(y, w)) == float(y)
        drawn |= {float(y), float(f())}
    assert len(drawn) == 8


def test_a_tape_around_a_function_follows_each_calls_arguments():
    table = tf.Variable([1.0, 2.0, 3.0])
    f = tf.function(lambda a, b, i: a * b * tf.gather(table, i))
    for i in range(3):
        a, b = tf.constant(i + 1.0), tf.constant(5.0)
        for second, slope in [(a, 2.0 * (i + 1)), (b, 5.0)]:
            with tf.GradientTape() as tape:
                tape.watch(a)
                y = f(a, second, tf.constant(i))
            for_a, for_table = tape.gradient(y, [a, table])
            assert float(for_a) == slope * (i + 1)
            assert np.flatnonzero(for_table).tolist() == [i]


def test_an_update_between_a_call_and_its_gradient_changes_nothing():
    v = tf.Variable(0.0)
    square = tf.function(lambda: v * v)

    @tf.function
    def slope():
        v.assign(2.0)
        with tf.GradientTape() as tape:
            y = square()
        v.assign(10.0)
        return tape.gradient(y, v)

    assert float(slope()) == 4


def test_every_call_treats_an_odd_array_alike():
    same, total = tf.function(tf.identity), tf.function(tf.reduce_sum)
    strided = np.random.default_rng(0).random((300, 300), np.float32).T[::2]
    assert {same(np.ones(2, ">f4")).numpy().dtype for _ in range(4)} == {np.dtype(np.float32)}
    assert len({float(total(strided)) for _ in range(4)}) == 1


def test_a_copy_of_a_model_has_its_own_variables_and_traces():
    class Model:
        def __init__(self):
            self.w = tf.Variable(2.0, name="w")

        @tf.function
        def call(self, x):
            return x * self.w

    model = Model()
    model.call(tf.ones([]))
    twin = copy.deepcopy(model)
    twin.w.assign(3.0)
    assert [float(m.call(tf.ones([]))) for m in (model, twin)] == [2, 3]
    assert twin.w.name == "w:0"
