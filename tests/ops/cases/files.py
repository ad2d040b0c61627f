"""Summaries, and the ops that only imported graphs hold."""

import numpy as np
from ops.arguments import Case, ints, one_of, real, shape

import minigrad as tf
from minigrad.core.apply import apply, apply_op


def two_summaries(x):
    return tf.summary.merge([tf.summary.scalar("a", x), tf.summary.scalar("b", x)])


CASES = [
    Case("ScalarSummary", tf.summary.scalar, "tag", real("")),
    Case("HistogramSummary", tf.summary.histogram, "tag", real()),
    Case("ImageSummary", tf.summary.image, "tag", real("b H W 3"), max_outputs=one_of(1, 2)),
    Case("MergeSummary", two_summaries, real("")),
    Case(
        "BroadcastGradientArgs",
        lambda s0, s1: apply_op("BroadcastGradientArgs", s0, s1).outputs,
        shape("..."),
        shape("~"),
    ),
    Case(
        "DynamicStitch",
        lambda order, values: apply("DynamicStitch", [order, order[:1]], [values, values[:1]]),
        ints(lambda draw: np.arange(draw.n)[::-1]),
        ints(lambda draw: np.arange(draw.n) + 5),
    ),
]
