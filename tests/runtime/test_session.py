import collections
import gc
import itertools
import linecache
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigrad as tf
from minigrad.runtime.compiler import cache

# A call takes a shorter way from its third time on, so each check is made on every way.
EVERY_WAY = range(4)


def started(sess, *values):
    variables = [tf.Variable(value) for value in values]
    sess.run(tf.global_variables_initializer())
    return variables


def test_results_are_nested_as_the_fetches_are(sess):
    Pair = collections.namedtuple("Pair", "left right")
    a = tf.constant(2, name="a")
    for _ in EVERY_WAY:
        got = sess.run({"list": [a, (a.op, "a:0")], "pair": Pair("a", a), "empty": []})
        assert got == {"list": [2, (None, 2)], "pair": Pair(None, 2), "empty": []}
        assert type(got["pair"]) is Pair
        assert type(got["list"][0]) is np.int32


def test_any_tensor_can_be_fed_by_itself_or_by_name(sess):
    x = tf.placeholder(tf.float32, name="x")
    middle = tf.add(x, 1, "middle")
    (v,) = started(sess, 10.0)
    y = middle * v
    for _ in EVERY_WAY:
        assert sess.run(y, {"x:0": 1}) == 20
        assert sess.run(y, {middle: 5}) == 50
        assert sess.run(y, {x: 1, v: 3}) == 6
        assert sess.run(y, {(x, v): (2, 2)}) == 6
        assert sess.run(v) == 10


def test_a_fed_shape_or_constant_is_obeyed(sess):
    axis, number = tf.constant(0), tf.constant(2.0)
    total = tf.reduce_sum(tf.ones([2, 2]) * [1.0, 3.0], axis) * number
    for _ in EVERY_WAY:
        assert sess.run(total).tolist() == [4, 12]
        assert sess.run(total, {axis: 1, number: 1}).tolist() == [4, 4]


def test_eval_and_run_use_the_default_session():
    v = tf.Variable(1)
    with pytest.raises(ValueError, match="no default session"):
        v.eval()
    sess = tf.InteractiveSession()
    v.initializer.run()
    assert (v + 1).eval() == 2
    sess.close()
    assert tf.get_default_session() is None


def test_sessions_keep_their_own_values():
    v = tf.Variable([1])
    first, second = tf.Session(), tf.Session()
    for sess in (first, second):
        sess.run(v.initializer)
    first.run(v.assign_add([1]))
    assert (first.run(v), second.run(v)) == ([2], [1])


def test_the_order_of_reads_and_updates(sess):
    (v,) = started(sess, 1.0)
    add, double = tf.assign_add(v, 1.0), tf.assign(v, v * 2)
    before = v + 0
    with tf.control_dependencies([add]):
        after = v + 0
    assert sess.run([v, after, add, before]) == [2, 2, 2, 1]
    assert sess.run([double, add, v]) == [4, 3, 4]


def test_no_array_is_shared_with_the_caller(sess):
    x = tf.placeholder(tf.float32, [2])
    (v,) = started(sess, [0.0, 0.0])
    fetches = [x, tf.identity(x), tf.constant([1.0, 1.0]), tf.assign(v, x), v]
    grow = tf.assign_add(v, x)
    for _ in EVERY_WAY:
        fed = np.ones(2, np.float32)
        results = sess.run(fetches, {x: fed})
        sess.run(grow, {x: fed})
        for result in results:
            assert result.tolist() == [1, 1]
            result[:] = 9
        assert (fed.tolist(), sess.run(v).tolist()) == ([1, 1], [2, 2])


def test_overflow_is_silent_and_leaves_numpy_as_it_was(sess):
    x = tf.placeholder(tf.float32)
    fetches, settings = [tf.exp(x), x / 0, tf.log(-x), x * 1e38], np.geterr()
    for _ in EVERY_WAY:
        np.testing.assert_equal(sess.run(fetches, {x: 1e3}), [np.inf, np.inf, np.nan, np.inf])
    assert sess.run(x, {x: 1e300}) == np.inf
    assert np.geterr() == settings


def test_strings(sess):
    x = tf.placeholder(tf.string)
    for _ in EVERY_WAY:
        assert sess.run(x + " wörld", {x: "hello"}) == "hello wörld".encode()


def test_a_variable_may_change_shape_if_told_so(sess):
    (v,) = started(sess, [1.0])
    doubled, grow = v * 2, tf.assign(v, tf.concat([v, v], 0), validate_shape=False)
    for size in (1, 2, 4):
        for _ in EVERY_WAY:
            assert sess.run(doubled).tolist() == [2] * size
        sess.run(grow)


def test_a_long_chain_needs_no_recursion(sess):
    y = x = tf.placeholder(tf.float64, [])
    for _ in range(3 * sys.getrecursionlimit()):
        y = y + 1
    assert sess.run([y, *tf.gradients(y, x)], {x: 0}) == [3 * sys.getrecursionlimit(), 1]


def test_threads_share_a_session(sess):
    x = tf.placeholder(tf.float32, [None])
    (count,) = started(sess, np.zeros(500))
    fetches = [tf.tanh(x) * 2 + x, tf.assign_add(count, np.ones(500))]

    def work(seed):
        for i in range(60):
            fed = np.full(600 + i % 12, seed, np.float32)
            np.testing.assert_allclose(sess.run(fetches, {x: fed})[0], np.tanh(fed) * 2 + fed)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (sess.run(count) == 240).all()


def test_the_session_works_after_an_interrupt_at_any_line(sess):
    x = tf.placeholder(tf.float32, [None, 2])
    w, b = started(sess, np.ones((2, 1), np.float32), [0.0])
    step = tf.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_sum(x @ w + b))
    feeds = {x: [[4, 4]]}

    def interrupt_after(lines):
        def trace(frame, event, _):
            nonlocal lines
            # Between a block's last line and its exit, CPython itself delivers no signal.
            text = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            lines -= event == "line" and not text.lstrip().startswith("with ")
            if lines < 0:
                raise KeyboardInterrupt
            return trace

        return trace

    interrupted, tracer = 0, sys.gettrace()
    for lines in [*range(20000, 0, -251), *range(40)]:
        sess.plans.clear() if lines > 40 else None
        old = sess.run(w)
        sys.settrace(interrupt_after(lines))
        try:
            sess.run(step, feeds)
        except KeyboardInterrupt:
            interrupted += 1
        finally:
            sys.settrace(tracer)
        now = sess.run(w)
        assert (now == old).all() or (now == old - 1).all()
        sess.run(step, feeds)
        assert (sess.run(w) == now - 1).all()
    assert interrupted > 10


def test_plans_and_their_source_are_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MOST_KINDS_OF_RUN", 4)
    x = tf.placeholder(tf.float32, [None])
    total, sess = tf.reduce_sum(x), tf.Session()
    sources_before = set(linecache.cache)
    for size in range(1, 60):
        assert sess.run(total, {x: np.ones(size)}) == size
        fresh = total + size
        for _ in EVERY_WAY:
            assert sess.run(fresh, {x: [1]}) == 1 + size
    gc.collect()
    plans = [name for name in set(linecache.cache) - sources_before if "minigrad plan" in name]
    assert 0 < len(plans) <= 2 * (4 + cache.MOST_SHAPES_PER_KIND)


def test_names_never_become_code():
    x = tf.placeholder(tf.float32, [2], name="np")
    names = ["import", "variables", "0", "a.b-c", "run", "rows", "ones", "t", "None"]
    ys = [tf.add(x, i, name) for i, name in enumerate(names)]
    v = tf.Variable([1.0, 1.0], name="def")
    sess = tf.Session()
    sess.run(v.initializer)
    assert sess.run(tf.reduce_sum(tf.add_n(ys) * v), {x: [0, 0]}) == 72


def test_ctrl_c_waits_for_an_update_that_goes_block_by_block():
    v, sess = tf.Variable(np.ones((600, 600), np.float32)), tf.Session()
    step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(v * v))
    started(sess)
    usual, tracer, visits = signal.getsignal(signal.SIGINT), sys.gettrace(), itertools.count()

    def trace(frame, event, _):
        in_loop = "for rows" in linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        if in_loop and "minigrad plan" in frame.f_code.co_filename and next(visits) == 3:
            signal.raise_signal(signal.SIGINT)
        return trace

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.settrace(trace)
    try:
        with pytest.raises(KeyboardInterrupt):
            sess.run(step)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        sys.settrace(tracer)
        signal.signal(signal.SIGINT, usual)
    np.testing.assert_allclose(sess.run(v), 0.8)
