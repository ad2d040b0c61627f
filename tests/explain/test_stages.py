"""Stages, traces, profiles, look-up and tapes."""

import ast
import linecache
import re
import subprocess
import sys

import numpy as np
import pytest

import minigrad as tf
from minigrad import explain
from minigrad.core.registry import OPS
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES

QUESTIONS = [
    *(explain.stages, explain.export, explain.trace, explain.profile),
    *(explain.why_nan, explain.broadcasts, explain.diagnose, explain.draw),
]


def code_of(stages):
    return ast.dump(ast.parse(str(stages.code).partition("\n")[2]))


def test_explain_loads_on_first_use():
    program = "import sys, minigrad; print('minigrad.explain' in sys.modules, minigrad.explain.op)"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.startswith("False <function op")


@pytest.mark.parametrize("ask", QUESTIONS)
def test_asking_changes_nothing(ask, cnn):
    cnn.session.run(cnn.train, cnn.feed)
    untouched, size = cnn.session.fork(), cnn.session.graph.version
    answer = ask([cnn.train, cnn.loss], cnn.feed, cnn.session)
    assert str(answer) and repr(answer) and answer._repr_html_()
    assert cnn.session.graph.version == size
    for fetches in ([cnn.train, cnn.loss], tf.global_variables()):
        np.testing.assert_equal(*(s.run(fetches, cnn.feed) for s in (cnn.session, untouched)))


def test_the_code_is_what_the_session_runs(quadratic):
    q = quadratic
    plan = q.session.plans.find([q.train], {x: np.float32(v) for x, v in q.feed.items()})
    stages = explain.stages(q.train, q.feed, q.session)
    assert code_of(stages) == ast.dump(ast.parse(str(plan.source)))
    assert re.search(r"hidden = .*# \(300, 10\) +conftest.py:\d+", str(stages.code))
    assert re.search(r"d_w2 = .*# \(10, 1\) +gradient of conftest.py", str(stages.code))


def test_each_stage_tells_its_part(quadratic):
    stages = explain.stages(quadratic.train, quadratic.feed)
    assert re.search(r"hidden +Relu +\(\?, 10\) +conftest.py:\d+ +add", str(stages.graph))
    assert re.search(r"hidden +conftest.py:\d+ +ReluGrad +ReluGrad +add:0", str(stages.gradients))
    assert "w1/Assign" in str(stages.pruned) and "hidden" not in str(stages.pruned)
    assert re.search(r"Relu +hidden +\(300, 10\)", str(stages.schedule))
    assert re.search(r"^\+ +w1 -= ", str(stages.passes), re.M)


@pytest.mark.parametrize("name", OPTIONAL_PASSES)
def test_a_pass_can_be_switched_off(name, quadratic):
    q = quadratic
    stages = explain.stages(q.train, q.feed, skip_passes=[name])
    assert f"{name}: skipped" in str(stages.passes)
    assert code_of(stages) == code_of(
        explain.stages(q.train, q.feed, tf.Session(skip_passes=[name]))
    )


def test_bad_requests_are_refused(quadratic):
    q = quadratic
    with pytest.raises(ValueError, match="can be skipped"):
        explain.stages(q.train, skip_passes=["fold"])
    with pytest.raises(ValueError, match="session="):
        explain.trace(q.loss, q.feed)
    with pytest.raises(tf.errors.InvalidArgumentError, match="must feed"):
        explain.trace(q.loss, None, q.session)
    with pytest.raises(tf.errors.FailedPreconditionError):
        explain.trace(q.loss, q.feed, tf.Session())
    with tf.eager_mode(), pytest.raises(TypeError, match="GradientTape"):
        explain.stages(tf.constant(1.0))


def test_stages_need_no_session_and_no_feeds(quadratic):
    assert "(?, 10)" in str(explain.stages(quadratic.train).code)
    assert "interpreter" in str(explain.stages(tf.global_variables_initializer()).code)


def test_a_long_table_is_cut_at_a_prompt_but_not_in_print():
    table = explain.stages(tf.add_n([tf.constant(1.0) for _ in range(250)])).graph
    assert "51 more" in repr(table) and "51 more" in table._repr_html_()
    assert "AddN" in str(table) and "more" not in str(table)


def test_text_stays_text():
    text = "y = tf.constant(1.0) + x  # <script>alert(1)</script> \x1b[2J\n"
    linecache.cache["<b>.py"] = (len(text), None, [text], "<b>.py")
    names = {"tf": tf, "x": tf.placeholder(tf.float32, ())}
    exec(compile(text, "<b>.py", "exec"), names)
    stages = explain.stages(names["y"])
    assert "&lt;script&gt;" in stages._repr_html_() and "<script" not in stages._repr_html_()
    assert "<b>.py" not in stages._repr_html_() and "\x1b" not in str(stages)


def test_trace_has_every_value(quadratic):
    q = quadratic
    trace = explain.trace([q.train, q.loss], q.feed, q.session)
    np.testing.assert_allclose(trace[q.hidden], q.session.run(q.hidden, q.feed), 1e-6)
    assert re.search(
        rf"Mean +loss +\(\) +[\d.]+ +conftest.py:\d+ +{trace['loss:0']:.4g}", str(trace)
    )
    with pytest.raises(KeyError):
        trace["random_normal:0"]


@pytest.mark.parametrize("executor", ["compiler", "interpreter"])
def test_profile_accounts_for_each_op(executor):
    x = tf.placeholder(tf.float32, [600, 600])
    product = tf.matmul(x, x)
    total = tf.tanh(product) * 2 + 1  # long enough to run in blocks
    profile = explain.profile(total, {x: np.ones(x.dims)}, tf.Session(executor=executor), runs=2)
    assert profile.seconds[product.op] > 0 and profile.seconds[total.op] > 0
    assert "product = tf.matmul(x, x)" in str(profile.by_line) and "Tanh" in str(profile.by_type)


def test_every_op_can_be_looked_up():
    for name, op_def in OPS.items():
        if op_def.trusted:
            assert "not to be had" not in str(explain.op(name)), name


@pytest.mark.parametrize("what", ["Relu", tf.nn.relu, lambda: tf.nn.relu(1.0)])
def test_look_up_gives_file_and_line(what):
    text = str(explain.op(what() if getattr(what, "__name__", "") == "<lambda>" else what))
    kernel = OPS["Relu"].kernel.__code__
    assert f"activations.py:{kernel.co_firstlineno}\n" in text.partition("Kernel")[2]
    assert "ReluGrad" in text.partition("Gradient")[2]


def test_look_up_of_other_things():
    assert "It applies Sum." in str(explain.op(tf.reduce_sum))
    assert "1 - y * y" in str(explain.op(tf.tanh))
    assert "flat between its jumps" in str(explain.op("Floor"))
    assert "x**3" in str(explain.op(tf.register_op("Cubed", lambda x: x**3)))
    with pytest.raises(ValueError, match="Did you mean MatMul"):
        explain.op("matmul")
    with pytest.raises(TypeError):
        explain.op(3)


def test_a_tape_and_a_traced_function():
    with tf.eager_mode():
        w = tf.Variable([1.0, 2.0], name="w")
        with tf.GradientTape() as tape:
            y = tf.square(w)
        assert re.search(
            r"Square\(\w+\) +\(2,\) +test_stages.py:\d+ +\[1 4\]", str(explain.tape(tape))
        )
        tape.gradient(y, w)
        assert "empty" in str(explain.tape(tape))

        @tf.function
        def step(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.sin(w * x))
            w.assign_sub(tape.gradient(loss, w))

        arguments = (tf.constant([3.0, 4.0]),)
        assert re.search(
            r"Sin +test_stages.py:\d+ +Cos", str(explain.stages(step, arguments).gradients)
        )
        assert "AssignSub" in str(explain.trace(step, arguments))
        assert w.numpy().tolist() == [1, 2]


def test_an_optimizers_identities_are_listed_under_their_forward_op(quadratic):
    rows = explain.stages(quadratic.train).gradients.parts[0].rows
    heads = [row[0] for row in rows if row[0]]
    assert len(heads) == len(set(heads))
    handed_on = sorted(row[-1] for row in rows if row[2] == "gradient")
    assert handed_on == ["b1/read:0", "b2/read:0", "w1/read:0", "w2/read:0"]
    assert "Identity" not in explain.draw(quadratic.train).dot


def test_the_code_says_what_its_helpers_are(cnn):
    code = str(explain.stages(cnn.train, cnn.feed, cnn.session).code)
    assert "# packed:" in code and "from minigrad.runtime.compiler.passes.packing. One" in code
