"""TensorFlow's other spellings, and what a program is told of names that are not there."""

import inspect

import numpy as np
import pytest

import minigrad as tf
from minigrad.compat.lookup import resolve
from minigrad.compat.namespaces import EXTRAS, KEYWORDS, LINKS, MODULES


def test_every_listed_name_is_there():
    for path in [*MODULES, *EXTRAS]:
        namespace = resolve(path)
        assert all(hasattr(namespace, name) for name in namespace.__all__), path
    for path, target in LINKS.items():
        assert inspect.unwrap(resolve(path)) is inspect.unwrap(resolve(target))


@pytest.mark.parametrize("path", KEYWORDS)
def test_old_keywords_lead_to_real_ones(path):
    assert set(KEYWORDS[path].values()) <= set(inspect.signature(resolve(LINKS[path])).parameters)


def test_dir_shows_the_names_that_load_late():
    assert {"matmul", "to_float", "mul", "layers", "math", "ConfigProto"} <= set(dir(tf))
    assert {"AdamOptimizer", "SummaryWriter"} <= set(dir(tf.train))
    assert not {"ops", "runtime", "abs_"} & set(dir(resolve("")))


def test_math_has_what_lives_in_other_modules():
    for name in ["log_sigmoid", "unsorted_segment_sum", "segment_max", "confusion_matrix", "pow"]:
        assert getattr(tf.math, name) is getattr(tf, name)


def test_other_spellings_compute_the_same():
    x = tf.constant([[1.0, 2.0], [3.0, 5.0]])
    spelt = [
        (tf.sub(tf.mul(x, x), tf.neg(x))[1], [12, 30]),
        (tf.pack(tf.unpack(x)[::-1])[0], [3, 5]),
        (tf.batch_matmul(x=[x], y=[x], adj_y=True)[0, 0], [5, 13]),
        (tf.select([True, False], t=[1, 2], e=[3, 4]), [1, 4]),
        (tf.arg_min(-x, 1, tf.int32), [1, 1]),
        (tf.to_int64(tf.accumulate_n([x, x], [2, 2], tf.float32) / 4)[1], [1, 2]),
        (tf.linalg.diag([1, 2])[1], [0, 2]),
        (tf.linalg.inv(x)[0], [-5, 2]),
        (tf.math.divide_no_nan(x[0], [0.0, 4.0]), [0, 0.5]),
        (tf.random.categorical([[-np.inf, 0]], 2, tf.int32)[0], [1, 1]),
        (tf.numpy_function(np.flip, [x[0]], tf.float32), [2, 1]),
    ]
    with tf.Session() as sess:
        for tensor, expected in spelt:
            np.testing.assert_allclose(sess.run(tensor), expected, rtol=1e-5)
    assert (tf.to_float([1]).name, tf.to_double(x).dtype) == ("ToFloat:0", tf.float64)
    assert [tf.is_tensor(value) for value in (x, tf.Variable(1), np.ones(1))] == [True, True, False]


@pytest.mark.parametrize(
    "path, feature",
    [
        ("keras.layers.Dense", "Keras"),
        ("nn.rnn_cell.LSTMCell", "RNN cells"),
        ("contrib.rnn", "RNN cells"),
        ("while_loop", "loops in the graph"),
        ("data.Dataset", "tf.data"),
        ("FIFOQueue", "queues and readers"),
        ("train.shuffle_batch", "queues and readers"),
        ("TFRecordReader", "TFRecord files"),
        ("estimator.Estimator", "Estimators"),
        ("contrib.learn.DNNClassifier", "Estimators"),
        ("train.ClusterSpec", "distributed training"),
    ],
)
def test_what_is_left_out_says_so(path, feature):
    with pytest.raises(AttributeError, match=rf"^minigrad lacks {feature}, so there is no \S+$"):
        resolve(path)


@pytest.mark.parametrize(
    "path, meant",
    [
        ("placeholdr", "placeholder"),
        ("session", "Session"),
        ("variable", "Variable"),
        ("relu", "nn.relu"),
        ("nn.AdamOptimizer", "train.AdamOptimizer"),
        ("train.AdamOptimiser", "train.AdamOptimizer"),
        ("layers.dence", "layers.dense"),
        ("sparse_softmax_cross_entropy_with_logits", "nn.sparse_softmax_cross_entropy_with_logits"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(path, meant):
    with pytest.raises(AttributeError) as failure:
        resolve(path)
    assert str(failure.value) == f"minigrad has no tf.{path}. Did you mean tf.{meant}?"


def test_minigrads_own_modules_explain_too():
    with pytest.raises(AttributeError, match="lacks RNN cells"):
        _ = tf.nn.dynamic_rnn
    with pytest.raises(AttributeError, match=r"^minigrad has no tf\.xyzzy\.$"):
        _ = tf.xyzzy
