"""GraphDefs: writing, importing and freezing."""

import numpy as np
import pytest

import minigrad as tf


def doubling():
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.placeholder(tf.float32, [None], name="x"), 2.0, name="y")
    return graph.as_graph_def()


def parsed(text):
    return tf.GraphDef.FromText(text)


SCALAR = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


def test_a_node_reads_as_in_tensorflow():
    x = tf.constant([1, 2], name="x")
    with tf.control_dependencies([tf.no_op(name="first")]):
        node = tf.add_n([x, tf.unstack(tf.stack([x, x]))[1]]).op.node_def
    assert (node.op, node.input) == ("AddN", ["x", "unstack:1", "^first"])
    assert (node.attr["T"].type, node.attr["N"].i) == (tf.int32.as_datatype_enum, 2)
    assert tf.make_ndarray(x.op.node_def.attr["value"].tensor).tolist() == [1, 2]


def test_importing_twice_with_inputs_mapped():
    x = tf.constant([1.0, 3.0])
    (twice,) = tf.import_graph_def(doubling(), {"x:0": x}, ["y:0"])
    again, op = tf.import_graph_def(doubling(), {"x": twice}, ["y:0", "y"])
    assert (twice.name, again.name, op) == ("import/y:0", "import_1/y:0", again.op)
    values = tf.Session().run([again, *tf.gradients(again, x)])
    assert np.array(values).tolist() == [[4, 12], [4, 4]]


def test_imported_names_and_later_ones_stay_apart():
    for _ in range(2):
        (y,) = tf.import_graph_def(doubling(), return_elements=["y"], name="")
    assert (y.name, y.inputs[0].name, tf.no_op(name="y").name) == ("y_1", "x_1:0", "y_2")


def test_a_long_chain_in_reverse_order():
    x = tf.constant(0.0)
    for _ in range(3000):
        x = -x
    graph_def = tf.get_default_graph().as_graph_def()
    graph_def.node.reverse()
    assert tf.import_graph_def(graph_def, return_elements=[x.name])[0].shape == ()


def test_an_unknown_op_can_be_fed_around():
    text = """node { name: "a" op: "Mystery" input: "x" }
    node { name: "b" op: "Neg" input: "a:1" attr { key: "T" value { type: DT_INT64 } } }"""
    tf.import_graph_def(parsed(SCALAR + text), name="")
    with tf.Session() as sess:
        assert sess.run("b:0", {"a:1": 3}) == -3
        with pytest.raises(tf.errors.UnimplementedError, match="Mystery 'a'"):
            sess.run("b:0", {"x:0": 1})


@pytest.mark.parametrize("name, value", [("data_format", b"NCHW"), ("unheard_of", b"on")])
def test_an_attribute_is_never_ignored(name, value):
    y = tf.nn.bias_add(tf.ones([2, 2, 2, 2]), [1.0, 2.0], name="y")
    graph_def = y.graph.as_graph_def()
    graph_def.node[-1].attr[name].s = value
    (imported,) = tf.import_graph_def(graph_def, return_elements=["y:0"])
    with pytest.raises(tf.errors.UnimplementedError, match=name):
        tf.Session().run(imported)


def test_a_users_op_comes_back_with_its_attributes():
    scaled = tf.register_op("ScaledInFile", lambda x, by=1, axes=(): x * by + len(axes))
    y = scaled(tf.constant(2.0), by=3, axes=[0, 1], name="y")
    (imported,) = tf.import_graph_def(y.graph.as_graph_def(), return_elements=["y:0"])
    assert tf.Session().run(imported) == 8


@pytest.mark.parametrize(
    "text, complaint",
    [
        (SCALAR, "two nodes named 'x'"),
        ('node { name: "a" op: "Neg" input: "b" }', "input 'b', which is no node"),
        ('node { name: "a" op: "Neg" input: "a" }', "cycle"),
        ('node { name: "a" op: "Neg" input: "x:1" }', "nothing named 'x:1'"),
        ('node { name: "a" op: "Neg" input: "x:999999999" }', "not the name of a tensor"),
        ('node { name: "a" op: "Neg" }', "it has 0 inputs"),
        ('node { name: "a" op: "Const" }', "it has no value"),
        ('node { name: "a\\nimport os" op: "NoOp" }', "not a valid name"),
        ('node { name: "a" op: "f()\\n" }', "not the name of a type of op"),
    ],
)
def test_bad_graphs(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        tf.import_graph_def(parsed(SCALAR + text))


def test_bad_arguments():
    for arguments, kind, complaint in [
        ([b"bytes"], TypeError, "FromString"),
        ([doubling(), {"z:0": 1.0}], ValueError, "no such node"),
        ([doubling(), {"x:1": 1.0}], ValueError, "nothing named 'x:1'"),
        ([doubling(), {"x:0": [1]}], ValueError, "float32, but input_map"),
        ([doubling(), None, ["z"]], ValueError, "nothing named 'z'"),
    ]:
        with pytest.raises(kind, match=complaint):
            tf.import_graph_def(*arguments)


def test_text_in_an_attribute_stays_text():
    message = '\'); raise SystemExit(\'"""\n'
    y = tf.check_numerics(tf.placeholder(tf.float32, name="x"), message, name="y")
    (imported,) = tf.import_graph_def(y.graph.as_graph_def(), return_elements=["y:0"])
    with tf.Session() as sess:
        for _ in range(3):
            assert sess.run(imported, {"import/x:0": 1}) == 1
        with pytest.raises(tf.errors.InvalidArgumentError, match="raise SystemExit"):
            sess.run(imported, {"import/x:0": np.nan})


def test_freezing_some_variables():
    a, b = tf.Variable(2.0, name="a"), tf.Variable(3.0, name="b")
    tf.Variable(0, name="unused"), tf.multiply(a, b, name="y")
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        freeze, whole = tf.graph_util.convert_variables_to_constants, sess.graph_def
        for frozen in freeze(sess, whole, ["y"], ["a"]), freeze(sess, whole, ["y"], None, ["b"]):
            ops = [node.op for node in frozen.node]
            assert ops == ["Const", "Identity", "VariableV2", "Identity", "Mul"]
        assert whole == sess.graph_def
        with pytest.raises(AssertionError, match="without the colon"):
            freeze(sess, whole, ["y:0"])


@pytest.mark.parametrize("as_text", [False, True])
def test_a_meta_graph_under_a_scope(tmp_path, as_text):
    w = tf.Variable(2.0, name="w")
    tf.multiply(tf.placeholder(tf.float32, name="x"), w, name="y")
    saver, sess = tf.train.Saver(max_to_keep=1), tf.Session()
    sess.run(w.initializer)
    prefix = saver.save(sess, tmp_path / "m")
    saver.export_meta_graph(tmp_path / "graph", as_text=as_text)
    with tf.Graph().as_default(), tf.Session() as sess:
        for scope in "ab":
            saver = tf.train.import_meta_graph(tmp_path / "graph", False, scope, {"x:0": 5.0})
            saver.restore(sess, prefix)
        assert [v.name for v in tf.trainable_variables()] == ["a/w:0", "b/w:0"]
        assert sess.run(["a/y:0", "b/y:0"]) == [10, 10]
        for step in 1, 2:
            saver.save(sess, tmp_path / "next", step)
        assert len(saver.last_checkpoints) == 1


def test_a_weights_update_waits_for_the_gradient_that_reads_it():
    """In the file, that is: TensorFlow would otherwise run the two in either order."""
    a, b = tf.Variable([[1.0]], name="a"), tf.Variable([[1.0]], name="b")
    tf.train.GradientDescentOptimizer(1.0).minimize(tf.matmul(tf.tanh(a), b))
    update = "GradientDescent/update_b/ApplyGradientDescent"
    needed = tf.graph_util.extract_sub_graph(a.graph.as_graph_def(), [update]).node
    assert sum(node.op == "MatMul" and "gradients" in node.name for node in needed) == 2


def test_nested_conds_come_back_and_go_on_training():
    x, w = tf.placeholder(tf.float32, [], name="x"), tf.Variable(2.0, name="w")
    count = tf.Variable(0, name="count", trainable=False)

    def counted():
        with tf.control_dependencies([count.assign_add(1)]):
            return w * w

    y = tf.cond(x > 0, lambda: tf.cond(x > 1, counted, lambda: w * x), lambda: -w)
    tf.train.AdamOptimizer(0.1).minimize(tf.identity(y, name="y"), name="train")
    tf.global_variables_initializer()

    def history():
        with tf.Session() as sess:
            sess.run("init")
            return [sess.run(["y:0", "count:0", "train"], {"x:0": x}) for x in (2, 0.5, -1, 3)]

    expected, meta = history(), tf.train.export_meta_graph()
    for _ in range(2):
        with tf.Graph().as_default():
            tf.train.import_meta_graph(tf.MetaGraphDef.FromString(meta.SerializeToString()))
            assert history() == expected
            meta = tf.train.export_meta_graph()


@pytest.mark.parametrize(
    "body",
    [
        'op: "Unpack" input: "x" attr { key: "num" value { i: 30000 } }',
        """op: "Const" attr { key: "value" value { tensor {
            dtype: DT_FLOAT tensor_shape { dim { size: 20000 } } float_val: [1, 2] } } }""",
    ],
)
def test_small_claims_cannot_add_up(body, monkeypatch):
    monkeypatch.setattr("minigrad.formats.importing._MOST_BYTES_FROM_LISTS", 200_000)
    text = "".join(f'node {{ name: "n{i}" {body} }}' for i in range(1000))
    with pytest.raises(ValueError, match="'n2': the graph claims far more"):
        tf.import_graph_def(parsed(SCALAR + text))


def test_a_constant_of_one_value_is_written_once():
    values = [np.full((1000, 1000), 0.1), np.array([0.0, -0.0])]
    names = [tf.constant(value).name for value in values]
    data = tf.get_default_graph().as_graph_def().SerializeToString()
    assert len(data) < 300
    found = tf.Session().run(tf.import_graph_def(tf.GraphDef.FromString(data), None, names))
    assert [x.tobytes() for x in found] == [x.tobytes() for x in values]


def test_input_map_may_change_the_shapes_that_the_file_records():
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.placeholder(tf.float32, [1, 2], name="x"), 2, name="y")
    x = tf.placeholder(tf.float32, [None, 2])
    graph_def = graph.as_graph_def(add_shapes=True)
    (y,) = tf.import_graph_def(graph_def, {"x": x}, ["y:0"], op_dict=None, producer_op_list=None)
    assert tf.Session().run(tf.shape(y), {x: np.ones((3, 2))}).tolist() == [3, 2]
