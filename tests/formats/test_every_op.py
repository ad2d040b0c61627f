"""Every op, with its gradient, survives a trip through a GraphDef, and means the same there."""

import json

import numpy as np
import pytest
from ops.arguments import Example
from ops.checks import Built
from ops.test_every_op import CASES

import minigrad as tf

# A Python function is in no file.
NUMBERED = {
    f"{case.op_type}-{number}": case
    for number, case in enumerate(CASES)
    if case.op_type != "PyFunc"
}


def exported(case):
    """The bytes of a graph, what to fetch and feed, and minigrad's results."""
    example = Example(sizes=(2, 2, 2, 3), known="ranks", seed=1)
    built = Built(case, example, tf.float32)
    fetches = [x.name for x in [*built.outputs, *built.gradients()]]
    feeds = {x.name: value for x, value in built.feeds(example).items()}
    results = built.session("interpreter").run(fetches, feeds)
    graph_def = built.graph.as_graph_def(add_shapes=True)
    return graph_def.SerializeToString(), fetches, feeds, [y for y in results if y is not None]


def is_random(data):
    return any("seed" in node.attr for node in tf.GraphDef.FromString(data).node)


def assert_alike(found, expected, only_shapes):
    for a, b in zip(map(np.asarray, found), map(np.asarray, expected), strict=True):
        assert (a.dtype.kind, a.shape) == (b.dtype.kind, b.shape)
        if a.dtype.kind != "S" and not only_shapes:
            np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", NUMBERED)
def test_round_trip(name):
    data, fetches, feeds, expected = exported(NUMBERED[name])
    tf.import_graph_def(tf.GraphDef.FromString(data), name="")
    with tf.Session(executor="interpreter") as sess:
        sess.run("init")
        found = [y for y in sess.run(fetches, feeds) if y is not None]
    assert_alike(found, expected, is_random(data))


def test_tensorflow_computes_the_same(tensorflow, tmp_path):
    expected = {}
    for name, case in NUMBERED.items():
        data, fetches, feeds, results = exported(case)
        expected[name] = results, is_random(data)
        (tmp_path / f"{name}.pb").write_bytes(data)
        (tmp_path / f"{name}.json").write_text(json.dumps(fetches))
        np.savez(tmp_path / f"{name}.npz", **{k[: -len(":0")]: x for k, x in feeds.items()})
    tensorflow("run", tmp_path)
    failures = {path.stem: path.read_text()[:300] for path in tmp_path.glob("*.error")}
    for name in expected.keys() - failures.keys():
        try:
            assert_alike(np.load(tmp_path / f"{name}.results.npz").values(), *expected[name])
        except AssertionError as error:
            failures[name] = str(error)[:300]
    # TensorFlow 1.15 has no gradient for a dilated convolution on a CPU.
    failures = {k: why for k, why in failures.items() if "support dilation rates" not in why}
    assert not failures, "\n".join(f"{name}: {why}" for name, why in failures.items())
