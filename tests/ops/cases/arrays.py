"""Shapes, slices, constants and gathering."""

import numpy as np
from ops.arguments import (
    Case,
    all_axes_shuffled,
    an_axis,
    gradient_of,
    indices,
    ints,
    one_of,
    raw,
    real,
    shape,
    size,
    some_axes,
)

import minigrad as tf
from minigrad.core.apply import apply


def sliced(x, key):
    return x[key]


CASES = [
    Case("Identity", tf.identity, real()),
    Case("EnsureShape", tf.ensure_shape, real("m 2"), [None, 2]),
    Case("StopGradient", tf.stop_gradient, real()),
    Case("Cast", lambda x: tf.cast(tf.cast(x, tf.int16), x.dtype) * x, real()),
    raw("Cast", real(), DstT=tf.float64),
    Case("Shape", lambda x: apply("Shape", x, out_type=tf.int64), real()),
    Case("Size", lambda x: apply("Size", x, out_type=tf.int32), real()),
    Case("Rank", lambda x: apply("Rank", x), real()),
    Case("Reshape", tf.reshape, real("... m n"), shape("n ... m")),
    Case("Reshape", tf.reshape, real(), [-1]),
    Case("ExpandDims", tf.expand_dims, real("... n"), ints(an_axis)),
    Case("Squeeze", tf.squeeze, real("1 ... 1"), axis=one_of(None, 0, [0, -1])),
    Case("Transpose", tf.transpose, real(), ints(all_axes_shuffled)),
    Case("Transpose", tf.transpose, real()),
    Case("InvertPermutation", tf.invert_permutation, ints(lambda d: d.random.permutation(d.n))),
    Case("Pack", lambda *xs, axis: tf.stack(xs, axis), real(), real(), axis=one_of(0, -1)),
    Case("Unpack", tf.unstack, real("... 2"), num=2, axis=-1),
    Case("Unpack", lambda x: tf.unstack(x, 3)[1], real("3 ...")),
    Case("ConcatV2", lambda x, y: tf.concat([x, y, x], -1), real("... m"), real("... n")),
    Case(
        "ConcatV2", lambda x, y, at: tf.concat([x, y], at), real("m n"), real("m n"), ints(an_axis)
    ),
    Case("Split", tf.split, real("2 m 4"), 2, ints(one_of(0, 2, -1))),
    Case("SplitV", tf.split, real("... 4"), ints(lambda d: [d.m, -1, 1]), axis=-1, num=3),
    Case("Slice", tf.slice, real("4 4 k"), indices("3", "1"), ints(lambda d: [d.m, d.n, -1])),
    Case("Slice", tf.slice, real("4 4"), indices("2", "3"), indices("2", "3", -1)),
    Case("StridedSlice", sliced, real("... n"), key=one_of(np.s_[::-1], np.s_[..., None, 1:])),
    Case("StridedSlice", lambda x, i: x[i, ..., ::2], real("M ... n"), indices("", "M")),
    Case("StridedSlice", lambda x, i: x[:i], real("m ..."), indices("", "4", -4)),
    Case("StridedSliceGrad", gradient_of(sliced), real("M n"), key=one_of(-1, np.s_[:, ::-2])),
    Case("Pad", tf.pad, real("m n"), indices("2 2", "3")),
    Case(
        "PadV2", lambda x, c: tf.pad(x, [[1, 0], [0, 2]], constant_values=c), real("m n"), real("")
    ),
    Case("Tile", tf.tile, real("m n"), shape("p q")),
    Case("ReverseV2", tf.reverse, real(), ints(some_axes)),
    Case("Const", tf.constant, value=real()),
    Case("PlaceholderWithDefault", tf.placeholder_with_default, real(), shape=None),
    Case("Fill", tf.fill, shape("..."), real("")),
    Case("ZerosLike", tf.zeros_like, real(), optimize=False),
    Case("Range", tf.range, indices("", "1", -3), size("n"), indices("", "3", 1)),
    Case("LinSpace", tf.linspace, real(""), real(""), size("N")),
    Case("GatherV2", tf.gather, real("M n"), indices("...", "M")),
    Case(
        "GatherV2",
        lambda x, i, a: tf.gather(x, i, axis=a),
        real("N N N"),
        indices("p", "N"),
        ints(an_axis),
    ),
    Case("GatherNd", tf.gather_nd, real("N N m"), indices("... 2", "N")),
    Case("GatherNd", tf.gather_nd, real("A B C"), indices("p k", "1")),
    Case("ScatterNd", tf.scatter_nd, indices("... 2", "N"), real("... m"), shape("N N m")),
    Case(
        "UnsortedSegmentSum",
        tf.unsorted_segment_sum,
        real("... m"),
        indices("...", "n", -1),
        size("n"),
    ),
    Case(
        "UnsortedSegmentMax",
        tf.unsorted_segment_max,
        real("p m"),
        indices("p", "N", -1),
        size("N"),
    ),
    Case(
        "UnsortedSegmentMin",
        tf.unsorted_segment_min,
        real("p m"),
        indices("p", "N", -1),
        size("N"),
    ),
    Case("OneHot", tf.one_hot, indices("...", "4", -1), size("n"), real(""), axis=one_of(0, -1)),
]

# The session supplies these values, so their kernels never run.
TESTED_ELSEWHERE = {"Placeholder": "tests/runtime", "VariableV2": "tests/runtime"}
