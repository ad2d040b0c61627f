"""The demos reach the numbers that TensorFlow 1.15.5 gives for the same tutorials."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minigrad as tf

DIVERGING_LOSSES = [
    3.30516e13, 1.02875e14, 3.22531e14, 1.01237e15, 3.17825e15, 9.97822e15, 3.13272e16, 9.83534e16,
    3.08786e17, 9.69452e17, 3.04365e18, 9.55571e18, 3.00007e19, 9.41889e19, 2.95712e20,
]  # fmt: skip


def test_least_squares(demo):
    run = demo("least_squares --start 0.5 -0.5")
    assert run.printed.startswith(
        'Tensor("add:0", shape=(1,), dtype=int32)\narray([7], dtype=int32)\n'
    )
    assert (run.W.name, run.b.name) == ("weight:0", "bias:0")
    assert len(run.history) == run.printed.count("epoch ") == 13
    last = run.history[-1]
    assert_allclose(
        [last["cost"], last["W"], last["b"]], [0.17986313, 0.4291436, -0.48895058], 1e-5
    )
    assert "optimum   cost 0.0769" in run.printed


def test_linear_system_diverges_at_a_high_rate_and_says_so(demo):
    run = demo("linear_system --rate 1e-7")
    assert_allclose(run.losses[:15], DIVERGING_LOSSES, rtol=1e-5)
    assert "Diverged" in run.printed
    assert "which is 7.2e-08 here" in run.printed


def test_linear_system_stops_at_the_floor_of_float32_with_exact_weights(demo):
    run = demo("linear_system")
    assert_allclose(run.losses[0], 6.09262e12, rtol=1e-5)
    assert run.losses[-1] == run.losses[-2]
    assert 100 < run.losses[-1] < 10_000
    assert_array_equal(run.rounded_w[:, 0], [42, 465, 890, 84, 488])
    assert "Squared error of the rounded weights: 0\n" in run.printed


def test_a_larger_linear_system_gets_a_rate_that_converges(demo):
    size = "linear_system --equations 100 --unknowns 20"
    assert "Diverged" in demo(f"{size} --rate 1e-8").printed
    run = demo(size)
    assert_array_equal(run.rounded_w, run.true_w)


def test_linear_system_as_the_tutorial_spells_it(demo):
    """A dtype as `trainable`, an array on the left, an unused feed and a new op on every pass."""
    data = demo("linear_system --steps 1")
    x, y = tf.placeholder(tf.float32, [10, 5]), tf.placeholder(tf.float32, [10, 1])
    w = tf.Variable(np.zeros([5, 1], np.float32), tf.float32)
    loss = tf.reduce_sum(tf.square(data.y_data - tf.matmul(x, w)))
    train_step = tf.train.GradientDescentOptimizer(1e-7).minimize(loss)
    feed, losses = {x: data.x_data, y: data.y_data}, []
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        while len(losses) < 2 or losses[-1] != losses[-2]:
            sess.run(train_step, feed)
            losses.append(sess.run(loss, feed))
            assert not sess.run(loss < tf.constant(1e-5), feed)
    assert_allclose(losses[:15], DIVERGING_LOSSES, rtol=1e-5)
    assert losses[-1] == np.inf


def test_boston_univariate_nears_the_least_squares_line(demo):
    run = demo("boston_univariate --epochs 200 --rate 0.3")
    assert (len(run.train_x), len(run.test_x)) == (354, 152)
    assert run.printed.count("epoch ") == 4
    errors = run.slope * run.test_x + run.intercept - run.test_y
    assert_allclose(run.test_cost, np.mean(errors**2) / 2, rtol=1e-5)
    assert abs(run.test_cost - 19.9) < 1.5

    slope, intercept = np.polyfit(run.train_x, run.train_y, 1)
    feed = {run.X: run.test_x, run.Y: run.test_y, run.W: slope, run.b: intercept}
    with tf.Session() as sess:
        assert sess.run(run.cost_of_test, feed) == pytest.approx(19.9, abs=0.05)


def test_boston_multivariate(demo):
    run = demo("boston_multivariate --steps 2000 --rate 0.1")
    assert_allclose([run.train_cost, run.test_cost], [0.235455, 0.32084], rtol=2e-5)
    assert run.restored_cost == run.test_cost
    assert run.distance < 1e-3
    assert "divide    / [[3.5, 2.0], [4.5, 2.5]] == [[3.5, 2.0], [4.5, 2.5]]" in run.printed
    assert "mod       % [[1, 0], [1, 2]] == [[1, 0], [1, 2]]" in run.printed

    with tf.Session() as sess:
        run.saver.restore(sess, "linear_regression")  # the folder itself
        assert sess.run(run.cost, run.test_feed) == run.test_cost


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (20, [0.05342153, 0.32313728]),
        (40, [0.08880574, 0.30556062]),
        (180, [0.09999949, 0.30000028]),
    ],
)
def test_line_fit_follows_the_tutorials_path(demo, monkeypatch, steps, expected):
    # The path depends on the data only through the means of x and of x squared.
    mean, mean_square = 0.46255951, 0.29857596
    x = np.linspace(0, 1, 100)
    x = mean + (x - x.mean()) / x.std() * np.sqrt(mean_square - mean**2)
    monkeypatch.setattr(np.random, "rand", lambda points: x)
    run = demo(f"line_fit --start -0.04776853 0.48895872 --steps {steps}")
    assert_allclose([run.slope, run.intercept], expected, rtol=0, atol=1e-6)


def test_quadratic_network_ends_where_tensorflow_does(demo):
    """Over 200 seeds, TensorFlow's 5th, 50th and 95th percentiles are 0.0026, 0.0033 and 0.0053."""
    runs = [demo(f"quadratic_nn --seed {seed}") for seed in range(30)]
    low, middle, high = np.percentile([run.losses[999] for run in runs], [20, 50, 80])
    assert low > 0.0026
    assert high < 0.0053
    assert middle == pytest.approx(0.0033, abs=0.0004)
    assert list(runs[0].losses) == [*range(0, 1000, 50), 999]
    assert "ndarray of shape (300, 1) before" in runs[0].printed
    assert "ndarray of shape (300,) after" in runs[0].printed


def test_the_three_ways_agree(demo):
    run = demo("three_ways --steps 50")
    assert "The three agree" in run.printed
    assert_allclose(run.losses["tape"], run.losses["session"], rtol=1e-4)
    assert_allclose(run.losses["function"], run.losses["session"], rtol=1e-4)
    assert run.losses["session"][-1] < run.losses["session"][0] / 10
    runs_of_the_python = [line.split()[-1] for line in run.printed.splitlines()[1:4]]
    assert runs_of_the_python == ["1", "50", "1"]
