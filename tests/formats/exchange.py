"""One TensorFlow 1 program that writes files, and checks of them, for either framework to run.

    python exchange.py write FOLDER     # with TensorFlow 1.15.5, this made `from_tensorflow`
    python exchange.py check FOLDER

It has to run on Python 3.7, the last that TensorFlow 1.15 does.
"""

import glob
import json
import os
import sys
import zlib

import numpy as np

X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(-1, 1)
POINTS = {"x:0": X, "y:0": X * X - 0.5}
IMAGES = (np.arange(128, dtype=np.float32) * 37 % 101 / 53 - 1).reshape(2, 8, 8, 1)
EVERY_KIND = {
    **{name: np.arange(6).astype(name).reshape(2, 3) for name in ["int8", "int16", "uint8"]},
    **{name: np.array(-7, name) for name in ["int32", "int64", "float16", "float64"]},
    "bool": np.array([True, False]),
    "complex64": np.array([1 + 2j], np.complex64),
    "empty": np.zeros((0, 3), np.float32),
    "long": np.arange(300, dtype=np.float32) / 7,
    "text": np.array([b"", b"\xff\0", b"x" * 300], object),
}


def weights(tf, name, *shape, **options):
    start = (np.arange(np.prod(shape), dtype=np.float32) * 29 % 47 / 43 - 0.45).reshape(shape)
    return tf.Variable(start, name=name, **options)


def quadratic(tf, **options):
    x, y = (tf.placeholder(tf.float32, [None, 1], name=name) for name in "xy")
    w1, w2 = weights(tf, "w1", 1, 10, **options), weights(tf, "w2", 10, 1, **options)
    hidden = tf.nn.relu(tf.matmul(x, w1) + weights(tf, "b1", 10, **options))
    out = tf.add(tf.matmul(hidden, w2), weights(tf, "b2", 1, **options), name="out")
    loss = tf.reduce_mean(tf.reduce_sum(tf.square(y - out), axis=1), name="loss")
    tf.add_to_collection("losses", loss)
    tf.add_to_collection("sizes", 10)
    tf.train.AdamOptimizer(0.05).minimize(loss, tf.train.create_global_step(), name="train")


def cnn(tf):
    x = tf.placeholder(tf.float32, [None, 8, 8, 1], name="images")
    h = tf.nn.conv2d(x, weights(tf, "f1", 3, 3, 1, 4), [1, 1, 1, 1], "SAME")
    h = tf.nn.relu(tf.nn.bias_add(h, weights(tf, "c1", 4)))
    h = tf.nn.max_pool(h, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    h = tf.tanh(tf.nn.conv2d(h, weights(tf, "f2", 2, 2, 4, 3), [1, 1, 1, 1], "VALID"))
    h = tf.sigmoid(tf.nn.avg_pool(h, [1, 2, 2, 1], [1, 1, 1, 1], "VALID"))
    logits = tf.matmul(tf.reshape(h, [tf.shape(h)[0], -1]), weights(tf, "w", 12, 5))
    tf.nn.softmax(logits, name="out")
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[1, 3], logits=logits)
    tf.train.GradientDescentOptimizer(0.5).minimize(tf.reduce_mean(loss, name="loss"), name="train")


def summaries(tf):
    spoiled = np.repeat(IMAGES[:1] + 2, 3, axis=3)
    spoiled[0, 0, 0, 1] = np.nan
    with tf.name_scope("layer"):
        tf.summary.scalar("loss per step", 0.25)
        tf.summary.scalar("loss per step", 7, family="counts")
    tf.summary.histogram("spread", np.append(IMAGES * 100, np.float32([0, 0, 1e-12, 1e30])))
    tf.summary.image("signed", IMAGES, max_outputs=5)
    tf.summary.image("spoiled", spoiled, max_outputs=1)
    tf.summary.image("bytes", tf.constant(np.arange(24), tf.uint8, [1, 2, 3, 4]))
    return tf.summary.merge_all()


MODELS = {
    "quadratic": (quadratic, POINTS),
    "resource": (lambda tf: quadratic(tf, use_resource=True), POINTS),
    "cnn": (cnn, {"images:0": IMAGES}),
}


def losses(sess, feeds):
    return [float(sess.run(["loss:0", "train"], feeds)[0]) for _ in range(5)]


def started(tf, **options):
    sess = tf.Session(**options)
    sess.run(tf.global_variables_initializer())
    return sess


def write(tf):
    """Write everything into the current folder."""
    expected = {}
    for name, (build, feeds) in MODELS.items():
        with tf.Graph().as_default() as graph:
            build(tf)
            sess = started(tf)
            losses(sess, feeds)
            os.mkdir(name)
            tf.train.Saver().save(sess, name + "/model", global_step=5)
            frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["out"])
            tf.train.write_graph(frozen, name, "frozen.pb", as_text=False)
            if name == "quadratic":
                tf.train.write_graph(frozen, name, "frozen.pbtxt")
            expected[name] = {"out": sess.run("out:0", feeds).tolist(), "on": losses(sess, feeds)}
    with tf.Graph().as_default():
        variables = {name + "/é": tf.Variable(value) for name, value in EVERY_KIND.items()}
        tf.train.Saver(variables).save(started(tf), "./kinds", write_state=False)
    with tf.Graph().as_default():
        w = tf.Variable(3.0, name="w")
        tf.Variable(w * 2, name="twice")
        tf.Variable(w.initialized_value() + 1, name="more")
        flag = tf.placeholder(tf.bool, [], name="flag")
        tf.identity(tf.cond(flag, lambda: tf.assign_add(w, 1.0), lambda: -w), name="chosen")
        tf.identity(tf.py_func(lambda x: x, [w], tf.float32), name="python")
        if hasattr(tf, "while_loop"):
            tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0], name="loop")
        tf.train.Saver().save(started(tf), "./branching", write_state=False)
    with tf.Graph().as_default() as graph, tf.summary.FileWriter("log", graph=None) as writer:
        writer.add_summary(tf.Session().run(summaries(tf)), 3)
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="é", simple_value=2)]), 4)
        writer.add_graph(graph)
    os.rename(glob.glob("log/*")[0], "log/events.out.tfevents.0")
    if hasattr(tf, "fixed_size_partitioner"):
        write_sharded(tf)
    with open("expected.json", "w") as file:
        json.dump(expected, file)


def write_sharded(tf):
    with tf.Graph().as_default():
        for shard in range(3):
            with tf.device(f"/cpu:{shard}"):
                tf.Variable([shard, shard], name=f"on_{shard}")
        parts = tf.get_variable("parted", [200, 2], partitioner=tf.fixed_size_partitioner(3))
        sess = started(tf, config=tf.ConfigProto(device_count={"CPU": 3}))
        for part, rows in zip(parts, np.array_split(np.arange(400).reshape(200, 2), 3)):  # noqa: B905
            part.load(rows, sess)
        os.mkdir("sharded")
        tf.train.Saver(sharded=True).save(sess, "sharded/model", write_meta_graph=False)


def assert_as_expected(found, name, key):
    with open("expected.json") as file:
        np.testing.assert_allclose(found, json.load(file)[name][key], rtol=1e-4, atol=1e-6)


def check_training_resumes(tf):
    """The same losses follow, which they would not if Adam's slots were lost."""
    for name, (build, feeds) in MODELS.items():
        with tf.Graph().as_default(), tf.Session() as sess:
            build(tf)
            tf.train.Saver().restore(sess, tf.train.latest_checkpoint(name))
            assert_as_expected(losses(sess, feeds), name, "on")


def check_frozen_graphs(tf):
    for name, (_, feeds) in MODELS.items():
        graph_def = tf.GraphDef()
        with open(name + "/frozen.pb", "rb") as file:
            graph_def.ParseFromString(file.read())
        with tf.Graph().as_default(), tf.Session() as sess:
            (out,) = tf.import_graph_def(graph_def, return_elements=["out:0"])
            key, value = next(iter(feeds.items()))
            assert_as_expected(sess.run(out, {"import/" + key: value}), name, "out")


def check_text_graph(tf):
    with open("quadratic/frozen.pbtxt") as text, open("quadratic/frozen.pb", "rb") as binary:
        if hasattr(tf.GraphDef, "FromText"):
            graph_def = tf.GraphDef.FromText(text.read())
        else:
            from google.protobuf import text_format

            graph_def = text_format.Parse(text.read(), tf.GraphDef())
        assert graph_def == tf.GraphDef.FromString(binary.read())


def check_meta_graphs(tf):
    """The file alone gives the model, and its training step too."""
    for name, (_, feeds) in MODELS.items():
        with tf.Graph().as_default(), tf.Session() as sess:
            saver = tf.train.import_meta_graph(name + "/model-5.meta")
            saver.restore(sess, name + "/model-5")
            assert_as_expected(sess.run("out:0", feeds), name, "out")
            assert_as_expected(losses(sess, feeds), name, "on")
            if name != "cnn":
                names = [v.name for v in tf.trainable_variables()]
                assert names == ["w1:0", "w2:0", "b1:0", "b2:0"]
                assert sess.run(tf.train.get_global_step()) == 10
                assert tf.get_collection("losses")[0].name == "loss:0"
                assert tf.get_collection("sizes") == [10]


def check_every_dtype(tf):
    """By the reader, by the file's own saver under its other names, and as constants."""
    reader = tf.train.NewCheckpointReader("./kinds")
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph("kinds.meta").restore(sess, "./kinds")
        for (name, value), variable in zip(EVERY_KIND.items(), tf.global_variables()):  # noqa: B905
            np.testing.assert_array_equal(reader.get_tensor(name + "/é"), value)
            np.testing.assert_array_equal(sess.run(variable), value)
            np.testing.assert_array_equal(sess.run(variable.initial_value), value)
            assert variable.dtype.base_dtype == tf.as_dtype(value.dtype)


def check_graph_with_branches(tf):
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph("branching.meta")
        w, *others = tf.global_variables()
        sess.run([v.initializer for v in others])
        assert sess.run(others) == [6, 4]
        w.load(5.0, sess)
        sess.run([v.initializer for v in others])
        assert sess.run(others) == [10, 6]


def pixels_of(png, height):
    """The bytes of a PNG's rows. Each row says what its bytes were subtracted from."""
    start, channels = png.index(b"IDAT") + 4, {0: 1, 2: 3, 6: 4}[png[25]]
    rows = np.frombuffer(zlib.decompressobj().decompress(png[start:]), np.uint8).reshape(height, -1)
    out = np.zeros((height + 1, rows.shape[1] - 1 + channels), int)
    for y, (method, *row) in enumerate(rows.tolist(), 1):
        for x, byte in enumerate(row, channels):
            a, b, c = out[y, x - channels], out[y - 1, x], out[y - 1, x - channels]
            nearest = min([a, b, c], key=lambda near, guess=a + b - c: abs(guess - near))
            out[y, x] = (byte + [0, a, b, (a + b) // 2, nearest][method]) % 256
    return out


def check_events(tf):
    """The file's summaries are the ones that this framework computes."""
    version, merged, by_hand, graph = list(tf.train.summary_iterator(glob.glob("log/*")[0]))[:4]
    assert version.file_version == "brain.Event:2"
    assert (by_hand.step, by_hand.summary.value[0].tag) == (4, "é")
    with tf.Graph().as_default() as own_graph, tf.Session() as sess:
        own = tf.Summary.FromString(sess.run(summaries(tf)))
    nodes = [(n.name, n.op, n.input) for n in tf.GraphDef.FromString(graph.graph_def).node]
    assert nodes == [(n.name, n.op, n.input) for n in own_graph.as_graph_def().node]
    assert [value.tag for value in merged.summary.value] == [value.tag for value in own.value]
    for a, b in zip(merged.summary.value, own.value):  # noqa: B905
        assert a.simple_value == b.simple_value
        for field in ["min", "max", "num", "sum", "sum_squares", "bucket", "bucket_limit"]:
            np.testing.assert_allclose(getattr(a.histo, field), getattr(b.histo, field), 1e-12)
        if a.HasField("image"):
            pictures = [pixels_of(v.image.encoded_image_string, v.image.height) for v in (a, b)]
            np.testing.assert_array_equal(*pictures)


CHECKS = [function for name, function in list(globals().items()) if name.startswith("check_")]


def check_all(tf):
    for check in CHECKS:
        check(tf)
    check_own_cond(tf)


def check_own_cond(tf):
    """Not among CHECKS, since minigrad cannot run a cond that TensorFlow wrote."""
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph("branching.meta").restore(sess, "./branching")
        assert [sess.run("chosen:0", {"flag:0": x}) for x in (False, True, False)] == [-3, 4, -4]


def swap_boston(tf):
    """Restore the Boston demo's checkpoint, and save it again with its weights doubled."""
    weight, bias = tf.Variable(tf.zeros([13, 1]), name="weight"), tf.Variable([0.0], name="bias")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, tf.train.latest_checkpoint("."))
        sess.run([v.assign(2 * v) for v in (weight, bias)])
        tf.train.Saver().save(sess, os.path.abspath("doubled"))


def run_graphs(tf):
    """For each file `N.pb`, run what `N.json` says on `N.npz`, and put the results beside them."""
    for path in glob.glob("*.pb"):
        stem = path[: -len(".pb")]
        try:
            with open(path, "rb") as file, open(stem + ".json") as plan:
                graph_def, fetches = tf.GraphDef.FromString(file.read()), json.load(plan)
            with tf.Graph().as_default(), tf.Session() as sess:
                tf.import_graph_def(graph_def, name="")
                sess.run("init")
                feeds = {name + ":0": value for name, value in np.load(stem + ".npz").items()}
                results = [y for y in sess.run(fetches, feeds) if y is not None]
            np.savez(stem + ".results.npz", *results)
        except (tf.errors.OpError, ValueError) as error:
            with open(stem + ".error", "w") as file:
                file.write(str(error))


if __name__ == "__main__":
    import tensorflow.compat.v1 as tensorflow

    tensorflow.disable_v2_behavior()
    command, folder = sys.argv[1:]
    os.chdir(folder)
    commands = {"write": write, "check": check_all, "run": run_graphs, "boston": swap_boston}
    commands[command](tensorflow)
