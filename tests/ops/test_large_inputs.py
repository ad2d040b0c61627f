"""Many kernels change their method with size. Here each method meets plain NumPy's answer."""

import itertools
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minigrad as tf
from minigrad.ops import convolution, pooling, strips
from minigrad.ops.philox import Stream, philox


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def ints(low, high, *shape):
    return np.random.default_rng(shape).integers(low, high, shape, np.int32)


def results(function, *arrays):
    """What `function` gives on each executor, with the arrays laid out by rows and by columns."""
    xs = [tf.placeholder(array.dtype, array.shape) for array in arrays]
    ys = function(*xs)
    for executor, order in itertools.product(["interpreter", "compiler"], "CF"):
        feeds = {x: np.array(array, order=order) for x, array in zip(xs, arrays, strict=True)}
        yield tf.Session(executor=executor).run(ys, feeds)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


ODD = np.resize(np.float32([np.inf, -0.0, np.nan, 1, -np.inf]), (80, 81))
TALL, WIDE = floats(3, 300, 7), floats(5, 4, 130)

# minigrad's function, NumPy's, and their inputs.
CLOSE = {
    "sum of all": (tf.reduce_sum, np.sum, floats(300, 300) + 1),
    "sum of many rows": (
        lambda x: tf.reduce_sum(x, [0, 1]),
        lambda x: x.sum((0, 1), float),
        floats(90, 800, 3) + 1,
    ),
    "sum of columns": (lambda x: tf.reduce_sum(x, -1), lambda x: x.sum(-1), TALL),
    "softmax of short rows": (tf.nn.softmax, softmax, floats(3, 6000, 4)),
    "cumsum of wide rows": (lambda x: tf.cumsum(x, 1), lambda x: x.cumsum(1), WIDE),
    "cumprod backward": (
        lambda x: tf.cumprod(x, exclusive=True, reverse=True),
        lambda x: x[::-1].cumprod(0)[::-1] / x,
        WIDE,
    ),
    "product of long rows": (
        lambda x: tf.reduce_prod(x, 1),
        lambda x: x.prod(1),
        1 + floats(3, 1032) / 99,
    ),
    "sum of wide segments": (
        lambda x, ids: tf.unsorted_segment_sum(x, ids, 50),
        lambda x, ids: np.eye(50)[ids].T @ x,
        floats(90, 64),
        ints(0, 50, 90),
    ),
    "sum of lone segments": (
        lambda x: tf.unsorted_segment_sum(x, np.arange(90)[::-1], 90),
        lambda x: x[::-1],
        floats(90, 8, 8),
    ),
    "narrow product": (tf.matmul, np.matmul, floats(200, 9), floats(9, 4)),
}
EXACT = {
    "where": (tf.where, np.where, floats(80, 81) > 0, ODD, floats(80, 81)),
    "where, broadcast": (tf.where_v2, np.where, floats(80, 81) > 0, ODD[0, 2], ODD[1]),
    "where, widened": (tf.where_v2, np.where, floats(70, 70, 1) > 0, ints(-9, 9, 2), np.int32(-1)),
    "max of short rows": (lambda x: tf.reduce_max(x, -1), lambda x: x.max(-1), floats(600, 7)),
    "min of short rows": (lambda x: tf.reduce_min(x, 2), lambda x: x.min(2), TALL),
    "top_k": (lambda x: tf.nn.top_k(x, 3)[1], lambda x: np.argsort(-x)[..., :3], WIDE),
    "top_k with ties": (
        lambda x: tf.nn.top_k(x, 3)[1],
        lambda x: np.argsort(-x, kind="stable")[..., :3],
        ints(0, 40, 9, 130),
    ),
    "truncatediv": (
        lambda x: tf.truncatediv(x, -7),
        lambda x: -np.sign(x) * (abs(x) // 7),
        ints(1 - 2**31, 2**31, 999),
    ),
}


@pytest.mark.parametrize("name", CLOSE | EXACT)
def test_like_numpy(name):
    ours, numpys, *arrays = (CLOSE | EXACT)[name]
    tolerance = 1e-5 if name in CLOSE else 0
    for result in results(ours, *arrays):
        np.testing.assert_allclose(result, numpys(*arrays), tolerance, tolerance)


def test_erf_in_float32_is_right_to_its_last_bits():
    sizes = np.concatenate([np.linspace(0, 6, 5000), np.logspace(-30, 38, 200), [np.inf]])
    x = np.float32([sizes, -sizes])
    for result in results(tf.erf, x):
        np.testing.assert_allclose(result, np.vectorize(math.erf)(x), rtol=5e-7)


@pytest.mark.parametrize("scale", [1, -1, 10**6, 0.5])
def test_unique(scale):
    x = ints(0, 300, 500) * scale
    for y, idx in results(tf.unique, x):
        assert y.tolist() == list(dict.fromkeys(x.tolist()))
        assert (y[idx] == x).all()


def test_an_unseeded_shuffle_moves_whole_rows():
    x = np.arange(200).reshape(100, 2)
    for result in results(tf.random_shuffle, x):
        assert sorted(result.tolist()) == x.tolist() != result.tolist()


def test_working_ahead_leaves_a_seeded_stream_as_it_is():
    stream, position = Stream(3, 4), 0
    for count in [5] * 70 + [0, 0, 6, 5, 5, 40000, 40000, 5]:
        expected = philox(3, 4, np.arange(position, position + count, dtype=np.uint64))
        np.testing.assert_array_equal(stream.words(count, 256 * count), expected.ravel()[:count])
        position += 256 * count


def cells_of(images, size, strides, dilations, padding):
    """The definition of a sliding window: each (stop, cell of the window, pixel that it sees)."""
    along = []
    for length, cells, stride, gap in zip(images.shape[1:3], size, strides, dilations, strict=True):
        reach = (cells - 1) * gap + 1
        stops = math.ceil((length if padding == "SAME" else length - reach + 1) / stride)
        before = max(0, (stops - 1) * stride + reach - length) // 2
        seen = [(i, k, i * stride + k * gap - before) for i in range(stops) for k in range(cells)]
        along.append([entry for entry in seen if 0 <= entry[2] < length])
    for down, across in itertools.product(*along):
        stop, cell, pixel = zip(down, across, strict=True)
        yield (slice(None), *stop), cell, (slice(None), *pixel)


pairs = st.tuples(st.integers(1, 3), st.integers(1, 3))
paddings = st.sampled_from(["SAME", "VALID"])
at_once = st.sampled_from([1, 300, 2000, 1 << 20])


def with_gradients(function, *arrays):
    """The result, the weights that it got, and the gradients."""
    with tf.Graph().as_default(), tf.Session() as session:
        xs = [tf.placeholder_with_default(array, array.shape) for array in arrays]
        y = function(*xs)
        weights = floats(*y.shape.as_list())
        result, grads = session.run([y, tf.gradients(y, xs, weights)])
    return result, weights, grads


def check_convolution(images, size, strides, dilations, padding):
    filter = floats(*size, images.shape[3], 4)
    y, weights, grads = with_gradients(
        lambda x, w: tf.nn.conv2d(x, w, strides, padding, dilations=dilations), images, filter
    )
    expected = [np.zeros(x.shape) for x in (y, images, filter)]
    for stop, cell, pixel in cells_of(images, size, strides, dilations, padding):
        expected[0][stop] += images[pixel] @ filter[cell]
        expected[1][pixel] += weights[stop] @ filter[cell].T
        expected[2][cell] += images[pixel].T @ weights[stop]
    for found, wanted in zip([y, *grads], expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=3e-4)


@settings(max_examples=60)
@given(pairs, pairs, pairs, paddings, st.sampled_from([1, 3, 5]), at_once)
def test_convolution_by_its_definition(size, strides, dilations, padding, channels, at_once):
    with mock.patch.object(convolution, "_UNFOLDED_AT_ONCE", at_once):
        check_convolution(floats(3, 7, 8, channels), size, strides, dilations, padding)


@pytest.mark.parametrize("count", [40, 300])
@pytest.mark.parametrize(
    ("size", "padding"),
    [((2, 1), "SAME"), ((3, 4), "SAME"), ((9, 5), "SAME"), ((3, 2), "VALID"), ((4, 3), "VALID")],
)
def test_convolution_in_strips_by_its_definition(size, padding, count):
    with mock.patch.object(strips, "correlate", wraps=strips.correlate) as correlate:
        check_convolution(floats(count, 4, 6, 5), size, (1, 1), (1, 1), padding)
    assert correlate.called


@settings(max_examples=40)
@given(pairs, pairs, paddings, at_once)
def test_max_pool_by_its_definition(size, strides, padding, at_once):
    images = np.round(floats(3, 7, 8, 2)) - 5  # with ties, and below any padding of zeros
    with mock.patch.object(pooling, "_POOLED_AT_ONCE", at_once):
        y, weights, [grad] = with_gradients(
            lambda x: tf.nn.max_pool(x, size, strides, padding), images
        )
    largest, expected = np.full(y.shape, -np.inf), np.zeros(images.shape)
    for stop, _, pixel in cells_of(images, size, strides, (1, 1), padding):
        is_first = (images[pixel] == y[stop]) & (largest[stop] < y[stop])
        expected[pixel] += is_first * weights[stop]
        largest[stop] = np.maximum(largest[stop], images[pixel])
    np.testing.assert_array_equal(y, largest)
    np.testing.assert_allclose(grad, expected, atol=1e-5)
