"""`minigrad explain script.py`, and its page in a browser."""

import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minigrad as tf
from minigrad.explain.non_finite import Watch
from minigrad.explain.run import Run

ROOT = Path(__file__).parents[2]
MODEL = """
def layer(inputs, name):
    return tf.matmul(inputs, tf.Variable([[0.5]], name=name))
x = tf.placeholder(tf.float32, [None, 1], name="x")
first = layer(x, "w1")
second = layer(tf.tanh(first), "w2")
loss = tf.reduce_mean(tf.square(second - x))
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())
"""
LOOP = """for step in range(100):
    sess.run(train, {x: [[1.0], [2.0]]})
"""


def titles(result):
    return [(finding["title"], finding["lines"][0][1]) for finding in result.data["findings"]]


def test_it_stops_at_the_first_training_step(explained):
    run = tf.Session.run
    result = explained(MODEL + "print('before')\n" + LOOP + "    print('after')")
    assert result.status == 0 and "before" in result.out and "after" not in result.out
    assert titles(result) == [] and result.data["runLines"] == [[0, 14]]
    assert tf.Session.run is run


def test_steps_watches_the_real_feeds(explained):
    loop = "for step in range(99):\n    sess.run(train, {x: [[np.nan if step == 4 else 1]]})"
    result = explained(MODEL + loop, "--steps", "50")
    assert titles(result) == [("The NaN is in the data fed to 'x:0' at step 5", 5)]


def test_growth_is_seen_in_the_loop_and_by_watching(explained):
    loop = (
        LOOP + "    done = loss < 1e-5\n    print('%s' % loss, loss is None, step + 1)\n    check()"
    )
    script = MODEL + "def check(): return tf.argmax(second)\n" + loop
    assert [line for _, line in titles(explained(script))] == [15]
    assert sorted(line for _, line in titles(explained(script, "--steps", "5"))) == [12, 15]


def test_a_model_for_each_pass_of_a_loop_is_not_growth(explained):
    body = "".join(f"    {line}\n" for line in (MODEL + LOOP).splitlines())
    assert titles(explained("for rate in (1, 2):\n" + body)) == []


def test_gradients_written_by_hand_count_as_training(explained):
    result = explained("""
        w = tf.Variable(5.0)
        with tf.Session():
            w.initializer.run()
            step = w.assign(w - 0.1 * 2 * w)
            while True:
                step.eval()
    """)
    assert result.data["hasTrained"]


def test_a_script_that_does_not_train(explained):
    result = explained("tf.Session().run(tf.log(tf.constant(0.0)))\nraise SystemExit")
    assert not result.data["hasTrained"] and titles(result) == [
        ("Log 'Log' gives the first inf", 3)
    ]
    result = explained("pass", name="empty.py")
    assert result.status == 1 and "ran no graph" in result.err and not result.page.exists()


def test_a_step_with_side_effects_is_repeated_only_once(explained):
    noisy = "train = tf.group(train, tf.py_func(lambda: print('called'), [], []))\n"
    assert explained(MODEL + noisy + LOOP).out.count("called") == 2


def test_without_graphviz_the_page_says_how_to_get_it(explained, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = explained(MODEL + LOOP, "--skip-pass", "simplify")
    assert "install graphviz" in result.data["notes"]["graph"] and "install graphviz" in result.out
    assert [v["name"] for v in result.data["versions"] if v["isSkipped"]] == ["simplify"]


@pytest.mark.parametrize("options", [["-o", "script.py"], ["-o", "no/a.html"], ["--steps", "0"]])
def test_bad_options_are_refused_before_the_script_runs(options, explained):
    with pytest.raises(SystemExit, match="2"):
        explained("raise AssertionError", *options)


def test_only_an_earlier_page_is_replaced(explained, tmp_path):
    assert explained(MODEL + LOOP).status == explained(MODEL + LOOP).status == 0
    (tmp_path / "index.html").write_text("<!doctype html>\nMine")
    with pytest.raises(SystemExit, match="2"):
        explained(MODEL + LOOP, "-o", "index.html")
    assert (tmp_path / "index.html").read_text().endswith("Mine")


def test_an_unseeded_first_step_is_traced_with_its_own_random_numbers():
    w = tf.Variable(1.0)
    root = tf.sqrt(tf.random_normal([]))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(w * root)
    for _ in range(25):
        with tf.Session() as session:
            w.initializer.run()
            watch = Watch(Run(train, None, session))
            watch.step(session, train, None)
            assert [x.op for x in watch.found] == ([root.op] if math.isnan(w.eval()) else [])


def test_a_notebook_is_refused(explained):
    with pytest.raises(SystemExit, match="2"):
        explained("{}", name="lesson.ipynb")


@pytest.mark.parametrize("clean_up", ["tf.train.Saver().save(sess, './model')", "print(never_set)"])
def test_the_scripts_clean_up_saves_no_model_and_costs_no_page(clean_up, explained, tmp_path):
    script = f"try:\n    never_set = sess.run(train, {{x: [[1]]}})\nfinally:\n    {clean_up}"
    assert explained(MODEL + script).data["hasTrained"]
    assert {path.name for path in tmp_path.iterdir()} == {"script.py", "script.explained.html"}


def test_the_report_stays_out_of_the_scripts_log(explained, monkeypatch):
    monkeypatch.setattr(sys, "stdout", sys.stdout)
    result = explained("import io, sys\nsys.stdout = io.StringIO()" + MODEL + LOOP)
    assert "The page is in" in result.out and not sys.stdout.getvalue()


def test_gradients_that_are_fed_back_count_as_training(explained):
    result = explained(
        MODEL
        + "w, given = tf.trainable_variables()[0], tf.placeholder(tf.float32, [1, 1])\n"
        + "step = tf.train.GradientDescentOptimizer(0.1).apply_gradients([(given, w)])\n"
        + "grad = sess.run(tf.gradients(loss, w)[0], {x: [[1]]})\n"
        + "sess.run(step, {given: grad})\nprint('went on')"
    )
    assert result.data["hasTrained"] and "went on" not in result.out
    assert result.data["runLines"] == [[0, 14]]  # the run that computes them


@pytest.mark.parametrize(
    ("statement", "grows"),
    [
        ("sess.run(-loss)", True),
        ("sess.run(second[0])", True),
        ("sess.run(model.cost * 2)", True),
        ("tf.summary.scalar('loss', loss)", True),
        ("tf.train.Saver().save(sess, 'model')", True),
        ("tf.global_variables_initializer().run()", True),
        ("tf.train.AdamOptimizer().minimize(loss)", True),
        ("if tf.argmax(second).eval(): break", True),
        ("if step > 5: print(tf.argmax(second)); break", False),
        ("later = lambda: tf.abs(x)", False),
        ("print(-step, x.shape[1] * 2, model.name + 'a', tf.trainable_variables()[0])", False),
        ("tf.summary.FileWriter('logs').add_summary(tf.Summary())", False),
    ],
)
def test_what_builds_ops_in_a_loop(statement, grows, explained, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))  # no picture is needed
    model = "import types; model = types.SimpleNamespace(cost=loss, name='m')\n"
    result = explained(MODEL + model + LOOP + "    " + statement)
    assert [line for _, line in titles(result)] == ([15] if grows else [])


def command(*args, cwd):
    line = [sys.executable, "-m", "minigrad", "explain", *map(str, args)]
    return subprocess.run(line, cwd=cwd, capture_output=True, encoding="utf-8")


def test_the_second_tutorial_at_its_first_rate(tmp_path):
    done = command(ROOT / "demos" / "linear_system.py", "--rate", "1e-7", cwd=tmp_path)
    assert "Sum 'Sum' gives the first inf" in done.stdout and "loss = tf.reduce_sum(" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["linear_system.explained.html"]


def test_a_failing_script_gets_its_error(tmp_path):
    text = "import tensorflow as tf\ntf.Session().run(tf.placeholder(tf.float32) + 1)\n"
    (tmp_path / "bad.py").write_text(text)
    done = command("bad.py", cwd=tmp_path)
    assert done.returncode == 1 and 'bad.py", line 2' in done.stderr
    assert "You must feed" in done.stderr and "During handling" not in done.stderr
    assert "observer.py" not in done.stderr and not list(tmp_path.glob("*.html"))


def test_the_page_links_script_graph_and_code(explained):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (shutil.which("chromium") and shutil.which("dot")):
        pytest.skip("Chromium or Graphviz is not installed")
    hostile = "# </script><img src=x onerror=alert(1)> <!-- $data"
    result = explained(MODEL + LOOP + f"    tf.abs(x)  {hostile}\n", name="<i>.py")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(10_000)
        troubles = []
        page.on("pageerror", troubles.append)
        page.on("request", lambda r: r.url.startswith("file:") or troubles.append(r.url))
        page.goto(result.page.as_uri())

        def lit():
            lines = [int(x.get_attribute("data-line")) for x in page.locator("#script .lit").all()]
            boxes = page.locator("#graph .lit text:first-of-type").all_text_contents()
            return lines, set(boxes), " ".join(page.locator("#code .lit").all_text_contents())

        page.click('#script [data-line="6"]')
        lines, boxes, code = lit()
        assert boxes == {"w1", "MatMul", "∇ MatMul"} and "d_w1 =" in code and "d_w2" not in code
        page.locator("#graph .node").filter(has=page.get_by_text("Tanh", exact=True)).click()
        lines, boxes, code = lit()
        assert (lines, boxes) == ([7], {"Tanh"}) and "np.tanh" in code
        assert "1 - y * y" in page.text_content("#source")
        page.locator("#code .update").last.click()
        assert lit()[:2] == ([9], {"update w2"})
        assert not page.locator("#code .removed").count()
        page.click("#passes >> text=fold_constants")
        assert page.locator("#code .removed").count() and "d_w2" in lit()[2]
        page.keyboard.press("Escape")
        assert lit() == ([], set(), "")
        assert hostile in page.text_content("#script") and hostile in page.text_content("#findings")
        assert page.text_content("h1") == "<i>.py" and not page.locator("img, i").count()
        assert troubles == []
