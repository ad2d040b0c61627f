"""Exported files compute what the session does, with NumPy alone."""

import linecache
import subprocess
import sys

import numpy as np
import pytest
from ops.arguments import Example
from ops.checks import Built, assert_same
from ops.test_every_op import CASES

import minigrad as tf
from minigrad import explain

TRAIN_WITHOUT_MINIGRAD = """
import sys
sys.modules["minigrad"] = None  # importing it now fails
import numpy as np, step
feeds = list(np.load("feeds.npz").values())
for _ in range(int(sys.argv[1])):
    step.run(step.variables, *feeds)
np.savez("trained.npz", **step.variables)
"""


def loaded(exported):
    module = {}
    exec(exported.source, module)
    return module


@pytest.mark.parametrize("skip_passes", [None, ()])
@pytest.mark.parametrize(("name", "steps"), [("quadratic", 1000), ("cnn", 10)])
def test_it_trains_to_the_same_weights(name, steps, skip_passes, request, tmp_path):
    model = request.getfixturevalue(name)
    model.session.run(model.train, model.feed)  # the random streams are under way
    explain.export(model.train, model.feed, model.session, tmp_path / "step.py", skip_passes)
    np.savez(tmp_path / "feeds.npz", *model.feed.values())
    command = [sys.executable, "-c", TRAIN_WITHOUT_MINIGRAD, str(steps)]
    subprocess.run(command, cwd=tmp_path, check=True)
    for _ in range(steps):
        model.session.run(model.train, model.feed)
    tolerance = 1e-4 if skip_passes is None else 0
    with np.load(tmp_path / "trained.npz") as trained:
        for v in tf.global_variables():
            np.testing.assert_allclose(
                trained[v.op.name], v.eval(model.session), tolerance, tolerance
            )


def test_it_reads_like_backpropagation_by_hand(quadratic):
    source = explain.export(quadratic.train, quadratic.feed, quadratic.session).source
    code = [line.partition("#")[0].strip() for line in source.splitlines()]
    for line in ["matmul = xs.dot(w1)", "hidden = np.maximum(add, 0.0)", "w1 -= 0.1 * d_w1"]:
        assert line in code
    assert "d_w1 = xs.T.dot(d_add)" in code and "out=" not in source


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op_type)
def test_every_op_is_exported_or_refused(case):
    example = Example(sizes=(3, 3, 3), known="ranks", seed=1)
    built = Built(case, example)
    fetches, feeds = built.outputs + built.gradients(), built.feeds(example)
    session = built.session("compiler")
    ops = tf.nest.flatten(built.ops)
    if not all(op.op_def.trusted for op in ops) or tf.string in [
        y.dtype for op in ops for y in op.outputs
    ]:
        with pytest.raises(ValueError, match="Cannot export"):
            explain.export(fetches, feeds, session)
        return
    session.run(fetches, feeds)
    module = loaded(explain.export(fetches, feeds, session))
    assert_same(module["run"](module["variables"], *feeds.values()), session.run(fetches, feeds))


def test_a_users_op_and_a_sparse_update_come_along():
    scale = np.float32([1, 2, 3])
    cube = tf.register_op(
        "ScaledCube", lambda x: scale * x**3, lambda op, g: [g * 3 * op.inputs[0] ** 2 * scale]
    )
    table = tf.Variable(np.linspace(0, 1, 600, dtype=np.float32).reshape(200, 3), name="table")
    rows = tf.placeholder(tf.int32, [None])
    train = tf.train.AdagradOptimizer(0.1).minimize(tf.reduce_sum(cube(tf.gather(table, rows))))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        module = loaded(explain.export(train, {rows: [1, 1, 199]}))
        module["run"](module["variables"], [5, 150, 150])
        session.run(train, {rows: [5, 150, 150]})
        np.testing.assert_allclose(module["variables"]["table"], table.eval(), 1e-6)
    with pytest.raises(ValueError, match=r"shape \(3,\), not \(2,\)"):
        module["run"](module["variables"], [1, 2])


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda x: tf.cond(x > 0, lambda: x, lambda: -x), r"If .*test_export.py.*graph of its own"),
        (lambda x: tf.py_func(np.sin, [x], tf.float32), "PyFunc .*calls Python"),
        (lambda x: tf.constant("a"), "strings"),
        (lambda x: tf.Variable(1.0).initializer, "first value"),
        (lambda x: tf.register_op("Unseen", eval("lambda x: x"))(x), "Unseen .*source"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(build, reason, tmp_path):
    x = tf.placeholder(tf.float32, ())
    with pytest.raises(ValueError, match=reason):
        explain.export(build(x), {x: 1}, tf.Session(), tmp_path / "step.py")
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced(tmp_path):
    for value in (1.0, 2.0):
        exported = explain.export(tf.constant(value), path=tmp_path / "step.py")
    assert (tmp_path / "step.py").read_text() == exported.source
    (tmp_path / "train.py").write_text("my_model = 1")
    with pytest.raises(FileExistsError, match="not an earlier export"):
        explain.export(tf.constant(1.0), path=tmp_path / "train.py")
    assert (tmp_path / "train.py").read_text() == "my_model = 1"


def test_an_op_may_have_the_name_of_a_module():
    x, data = tf.placeholder(tf.float32, ()), np.arange(300, dtype=np.float32)
    y = x * tf.constant(data, name="base64") + tf.constant(-data, name="zlib")
    np.testing.assert_array_equal(loaded(explain.export(y, {x: 1}))["run"]({}, 2)[0], data)


def test_text_stays_a_comment():
    name, text = 'a\nraise SystemExit #""".py', "y = x * 2  # \f \u2028\n"
    linecache.cache[name] = (len(text), None, [text.replace("\f", "\rraise SystemExit")], name)
    names = {"x": tf.placeholder(tf.float32, (), name="import")}
    exec(compile(text, name, "exec"), names)
    module = loaded(explain.export(names["y"], {names["x"]: 1}))
    assert module["run"]({}, 4) == [8]
