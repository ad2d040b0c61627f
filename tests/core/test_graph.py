import threading

import numpy as np
import pytest

import minigrad as tf


def names():
    return [op.name for op in tf.get_default_graph().get_operations()]


def test_tensors_and_ops_print_as_in_tensorflow():
    total = tf.constant([3], name="a") + tf.constant([4], name="b")
    assert str(total) == 'Tensor("add:0", shape=(1,), dtype=int32)'
    assert repr(total) == "<tf.Tensor 'add:0' shape=(1,) dtype=int32>"
    assert repr(total.op) == "<tf.Operation 'add' type=AddV2>"
    assert str(tf.placeholder("float")) == 'Tensor("Placeholder:0", dtype=float32)'
    assert repr(tf.placeholder(tf.int64, [None, 2]).shape) == (
        "TensorShape([Dimension(None), Dimension(2)])"
    )
    assert repr(tf.Variable([1.0])) == "<tf.Variable 'Variable:0' shape=(1,) dtype=float32_ref>"


def test_names_are_made_unique_within_scopes():
    x = tf.constant(1.0, name="x")
    for _ in range(2):
        with tf.name_scope("layer") as scope:
            x + 1
    with tf.name_scope(scope):
        2 * x
        with tf.name_scope(None):
            tf.constant(1, name="X")
    assert names()[1:] == [
        *["layer/add/y", "layer/add", "layer_1/add/y", "layer_1/add"],
        *["layer_1/mul/x", "layer_1/mul", "X_1"],
    ]
    with pytest.raises(ValueError, match="not a valid name"):
        tf.constant(1, name="a b")


def test_tensors_have_methods_too():
    x = tf.constant([[1.0, -2.0]])
    y = x.matmul([[1.0], [1.0]]).add(x).square().relu()
    assert tf.Session().run([y.reduce_sum(), y.reduce_mean(axis=1)]) == [9, [4.5]]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1, tf.int32),
        (2**40, tf.int64),
        ([1, 2.5], tf.float32),
        (np.ones(2), tf.float64),
        (np.int8(1), tf.int8),
        (True, tf.bool),
        ("text", tf.string),
        ([], tf.float32),
        (1j, tf.complex128),
    ],
)
def test_a_values_dtype(value, dtype):
    assert tf.convert_to_tensor(value).dtype is dtype


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: tf.constant(1) + 1.5, TypeError, "int32"),
        (lambda: tf.constant(1.0) + tf.constant(1), TypeError, "tf.cast"),
        (lambda: tf.constant(300, tf.uint8), TypeError, "does not fit"),
        (lambda: tf.constant([[1], [1, 2]]), ValueError, "different lengths"),
        (lambda: tf.constant(None), ValueError, "None"),
        (lambda: tf.reshape([1, 2], [None, 2]), TypeError, "-1 in tf.reshape"),
        (lambda: tf.ones([2]) + tf.ones([3]), ValueError, r"\(2,\), float32 \(3,\)"),
        (lambda: tf.placeholder("flaot"), TypeError, "not a dtype"),
        (lambda: bool(tf.constant(1) > 0), TypeError, "tf.cond"),
        (lambda: list(tf.ones([2])), TypeError, "tf.unstack"),
        (lambda: np.asarray(tf.ones([2])), NotImplementedError, "Session.run"),
    ],
)
def test_mistakes_in_building_are_explained(build, error, words):
    with pytest.raises(error, match=words):
        build()


def test_an_array_on_the_left_builds_an_op():
    assert (np.ones(2) - tf.constant(1.0)).op.type == "Sub"
    assert (np.float64(2) * tf.constant(1.0)).dtype is tf.float32


def test_a_constant_is_a_copy():
    array = np.ones(2)
    tensors = [tf.constant(array), tf.convert_to_tensor(array)]
    array[:] = 0
    assert np.all(tf.Session().run(tensors))


def test_static_shapes_follow_through_shape_tensors():
    x = tf.placeholder(tf.float32, [None, 4, 6])
    assert tf.reshape(x, [tf.shape(x)[0], 24]).shape.as_list() == [None, 24]
    assert tf.zeros(tf.shape(x)[1:]).shape.as_list() == [4, 6]
    x.set_shape([2, None, None])
    assert x.shape.num_elements() == 48
    with pytest.raises(ValueError, match="must be equal"):
        x.set_shape([3, 4, 6])


def test_ops_join_their_inputs_graph():
    with tf.Graph().as_default() as graph:
        x = tf.constant(1.0)
    assert (x * 2).graph is tf.reduce_sum(x).graph is graph
    with pytest.raises(ValueError, match="another graph"):
        x + tf.constant(1.0)


def test_the_default_graph_and_scopes_belong_to_one_thread():
    made = []
    with tf.name_scope("outer"), tf.Graph().as_default() as graph:
        thread = threading.Thread(target=lambda: made.append(tf.constant(1)))
        thread.start()
        thread.join()
    assert made[0].graph is not graph
    assert made[0].name == "Const:0"


def test_control_dependencies_nest_and_clear():
    a, b = tf.no_op(), tf.constant(1)
    with tf.control_dependencies([a]), tf.control_dependencies([b]):
        assert tf.no_op().control_inputs == [a, b.op]
        with tf.control_dependencies(None):
            assert tf.no_op().control_inputs == []


def test_collections_and_look_up():
    graph = tf.get_default_graph()
    with tf.name_scope("inner"):
        x = tf.constant(1, name="x")
    for item in (x, tf.constant(2)):
        tf.add_to_collection("mine", item)
    assert tf.get_collection("mine", "inner") == [x]
    assert graph.get_tensor_by_name("inner/x:0") is x
    assert (x + 1).op in x.consumers()
    graph.finalize()
    with pytest.raises(RuntimeError, match="finalized"):
        x + 1
