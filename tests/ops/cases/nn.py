"""The primitives of `tf.nn`'s library part."""

from ops.arguments import Case, either, indices, one_of, real

import minigrad as tf


def _sampling(sampler):
    def sample(classes, unique):
        return list(sampler(tf.cast(classes, tf.int64), 2, 4, unique, 9, seed=1))

    return sample


CASES = [
    Case("L2Loss", tf.nn.l2_loss, real()),
    Case("LRN", tf.nn.lrn, real("b M N C"), one_of(0, 1, 5), bias=2, alpha=0.3, beta=0.75),
    Case(
        "LogUniformCandidateSampler",
        _sampling(tf.nn.log_uniform_candidate_sampler),
        indices("b 2", "9"),
        either,
    ),
    Case(
        "UniformCandidateSampler",
        _sampling(tf.nn.uniform_candidate_sampler),
        indices("b 2", "9"),
        either,
    ),
]
