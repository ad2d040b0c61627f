from ops.cases import arrays, draws, elementwise, images, matrices, reductions

import minigrad as tf
from benchmarks import primitives

# These take the same time at any size, or only a second derivative builds them.
NOT_TIMED = {"Shape", "Size", "Rank", "EnsureShape", "PlaceholderWithDefault", "MaxPoolGradGrad"}


def test_the_benchmark_builds_every_primitive():
    for call in primitives.calls(tf, primitives.SIZES["small"]).values():
        list(primitives.fetches(tf, call))
    built = {op.type for op in tf.get_default_graph().get_operations()}
    tables = [arrays, draws, elementwise, images, matrices, reductions]
    assert {case.op_type for table in tables for case in table.CASES} - built <= NOT_TIMED
