"""Every primitive op and its gradient, beside TensorFlow's, at a small and a large size.

Each is one `Session.run` that fetches the result. The inputs are float32 variables, so that nothing
is folded away or fed. A matrix is 32x32 when small and 1024x1024 when large; images, and the
matrices that are factorised, grow in step. A gradient's time includes what it needs of the op.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.harness import Settings, seconds_per_call, tf1
from benchmarks.table import Table, duration, figure, ratio

SIZES = {"small": 32, "large": 1024}
WORST_SHOWN = 20

OF_ONE = """
    abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor identity is_finite
    is_inf is_nan log log1p negative reciprocal rint round rsqrt sigmoid sign sin sinh sqrt square
    stop_gradient tan tanh transpose
"""
OF_TWO = """
    add atan2 div_no_nan equal floor_div floormod greater greater_equal less less_equal matmul
    maximum minimum multiply not_equal pow realdiv squared_difference subtract truncatemod
"""
ACTIVATIONS = "elu leaky_relu log_softmax relu relu6 selu softmax softplus softsign"
ALONG_AN_AXIS = (
    "argmax argmin cumprod cumsum reduce_max reduce_mean reduce_min reduce_prod reduce_sum"
)
OF_SQUARES = "cholesky matrix_determinant matrix_inverse qr self_adjoint_eig svd"

# A function, and its arguments. Those that are arrays become variables.
Call = tuple[Callable[..., Any], Sequence[Any]]


def calls(tf: Any, n: int) -> dict[str, Call]:
    random = np.random.default_rng(0)

    def floats(*shape: int) -> Any:
        return random.uniform(-1, 1, shape).astype(np.float32)

    def ints(below: int, *shape: int) -> Any:
        return random.integers(0, below, shape, np.int32)

    x, y, row, rows = floats(n, n), floats(n, n), floats(n), ints(n, n)
    flags, tall, side = x > 0, floats(n * n // 8, 8), n // 4
    square = x[:side, :side] @ x[:side, :side].T / side + np.eye(side, dtype=np.float32)
    cubes = floats(n // 16, 64, side)
    images, filters = floats(n // 16, 14, 14, 32), floats(5, 5, 32, 64)
    # Outside their domains, these would time the making of NaNs.
    domains = dict.fromkeys(
        ["acosh", "cumprod", "log", "pow", "reduce_prod", "rsqrt", "sqrt"], 1 + abs(x) / n
    )

    table: dict[str, Call] = {}
    for name in OF_ONE.split():
        table[name] = getattr(tf, name), [domains.get(name, x)]
    for name in OF_TWO.split():
        table[name] = getattr(tf, name), [domains.get(name, x), y]
    for name in ACTIVATIONS.split():
        table[name] = getattr(tf.nn, name), [x]
    for name in ALONG_AN_AXIS.split():
        for axis in (0, 1):
            table[f"{name}, axis {axis}"] = getattr(tf, name), [domains.get(name, x), axis]
    for name in OF_SQUARES.split():
        table[name] = getattr(tf, name), [square]
    for name in ("random_normal", "random_uniform", "truncated_normal"):
        table[name] = getattr(tf, name), [[n, n]]
        table[f"{name}, seeded"] = partial(getattr(tf, name), seed=1), [[n, n]]
    for name in ("scatter_add", "scatter_sub", "scatter_update"):
        table[name] = getattr(tf, name), [x, rows, y]
    for name in ("assign", "assign_add", "assign_sub"):
        table[name] = getattr(tf, name), [x, y]
    for name in ("unsorted_segment_sum", "unsorted_segment_max", "unsorted_segment_min"):
        table[name] = getattr(tf, name), [x, rows, n]
    return table | {
        "add, broadcast": (lambda a, b: a + b, [x, row]),
        "add_n": (lambda *terms: tf.add_n(terms), [x, y, x, y]),
        "argmax, 8 columns": (tf.argmax, [tall, 1]),
        "avg_pool": (tf.nn.avg_pool, [images, 2, 2, "SAME"]),
        "bias_add": (tf.nn.bias_add, [x, row]),
        "broadcast_to": (tf.broadcast_to, [row, [n, n]]),
        "cast": (tf.cast, [x, tf.float64]),
        "cross-entropy": (
            lambda a, b: tf.nn.softmax_cross_entropy_with_logits_v2(tf.stop_gradient(a), b),
            [abs(y) / n, x],
        ),
        "cross-entropy, sparse": (
            lambda a, b: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=a, logits=b),
            [rows, x],
        ),
        "concat": (lambda a, b: tf.concat([a, b], 1), [x, y]),
        "conv2d": (tf.nn.conv2d, [images, filters, 1, "SAME"]),
        "conv2d, 1 channel": (
            tf.nn.conv2d,
            [floats(n // 16, 28, 28, 1), floats(5, 5, 1, 32), 1, "SAME"],
        ),
        "conv2d, stride 2": (tf.nn.conv2d, [images, filters, 2, "SAME"]),
        "expand_dims": (tf.expand_dims, [x, 1]),
        "fill": (tf.fill, [[n, n], floats()]),
        "gather": (tf.gather, [x, rows]),
        "gather, axis 1": (partial(tf.gather, axis=1), [x, rows]),
        "gather_nd": (tf.gather_nd, [x, ints(n, n * n // 8, 2)]),
        "index": (lambda a: a[1:, ::2], [x]),
        "invert_permutation": (tf.invert_permutation, [random.permutation(n * n)]),
        "linspace": (tf.linspace, [floats(), floats(), n * n]),
        "logical_and": (tf.logical_and, [flags, y > 0]),
        "logical_not": (tf.logical_not, [flags]),
        "logical_or": (tf.logical_or, [flags, y > 0]),
        "matmul, stacked": (partial(tf.matmul, transpose_b=True), [cubes, cubes]),
        "matrix_band_part": (tf.matrix_band_part, [x, -1, 0]),
        "matrix_diag": (tf.matrix_diag, [row]),
        "matrix_diag_part": (tf.matrix_diag_part, [x]),
        "matrix_solve": (tf.matrix_solve, [square, square]),
        "max_pool": (tf.nn.max_pool, [images, 2, 2, "SAME"]),
        "max_pool, overlapping": (tf.nn.max_pool, [images, 3, 2, "SAME"]),
        "multinomial": (tf.multinomial, [x, 8]),
        "one_hot": (tf.one_hot, [rows, n]),
        "pad": (tf.pad, [x, [[1, 1], [2, 2]]]),
        "pad, with ones": (partial(tf.pad, constant_values=1), [x, [[1, 1], [2, 2]]]),
        "random_shuffle": (tf.random_shuffle, [tall]),
        "random_uniform, int32": (tf.random_uniform, [[n, n], 0, 10, tf.int32]),
        "range": (tf.range, [np.array(n * n, np.int32)]),
        "reduce_all": (tf.reduce_all, [flags, 1]),
        "reduce_any": (tf.reduce_any, [flags, 1]),
        "reduce_max, 8 columns": (tf.reduce_max, [tall, 1]),
        "reduce_sum": (tf.reduce_sum, [x]),
        "reduce_sum, middle axis": (tf.reduce_sum, [cubes, 1]),
        "reshape": (tf.reshape, [x, [-1]]),
        "reverse": (tf.reverse, [x, [1]]),
        "scatter_nd": (tf.scatter_nd, [rows[:, None], x, [n, n]]),
        "slice": (tf.slice, [x, [1, 1], [n // 2, -1]]),
        "softmax, 8 columns": (tf.nn.softmax, [tall]),
        "split": (tf.split, [x, 4, 1]),
        "split, by sizes": (tf.split, [x, [1, -1]]),
        "squeeze": (tf.squeeze, [x[None]]),
        "stack": (lambda a, b: tf.stack([a, b], 1), [x, y]),
        "tile": (tf.tile, [x, [2, 2]]),
        "top_k": (tf.nn.top_k, [x, 5]),
        "truncatediv": (tf.truncatediv, [ints(n, n, n), 1 + ints(n, n, n)]),
        "unique": (tf.unique, [ints(n, n * n // 8)]),
        "unstack": (tf.unstack, [cubes]),
        "where": (tf.where, [flags, x, y]),
        "where, coordinates": (tf.where, [flags]),
        "where_v2": (tf.where_v2, [flags, x, floats()]),
        "zeros_like": (partial(tf.zeros_like, optimize=False), [x]),
    }


def fetches(tf: Any, call: Call) -> Iterator[tuple[str, Any]]:
    """Build the op, and then its gradient if it has one."""
    function, arguments = call
    xs = [tf.Variable(x) if isinstance(x, np.ndarray) else x for x in arguments]
    results = tf.nest.flatten(function(*xs))
    yield "", results
    ys = [y for y in results if y.dtype.is_floating]
    xs = [x for x in xs if isinstance(x, tf.Variable) and x.dtype.is_floating]
    if xs and ys:
        weights = [tf.Variable(tf.ones(y.shape, y.dtype.base_dtype)) for y in ys]
        try:
            grads = [grad for grad in tf.gradients(ys, xs, weights) if grad is not None]
        except LookupError:  # how TensorFlow says of some ops that they have none
            return
        if grads:
            yield " (gradient)", grads


def measure(side: str, seconds: float, sizes: Sequence[str]) -> dict[str, float]:
    tf, times = tf1(side), {}
    for size in sizes:
        for name, call in calls(tf, SIZES[size]).items():
            with tf.Graph().as_default(), tf.Session() as session:
                for kind, fetch in fetches(tf, call):
                    session.run(tf.global_variables_initializer())
                    run = partial(session.run, fetch)
                    times[f"{name}{kind}, {size}"] = seconds_per_call(run, seconds)
    return times


def section(settings: Settings) -> Table:
    sizes = ["small"] if settings.quick else list(SIZES)
    ours, theirs = settings.beside_tensorflow(measure, settings.seconds / 20, sizes)
    theirs = theirs or {}
    speedups = {name: theirs[name] / ours[name] for name in ours if name in theirs}
    worst_first = sorted(ours, key=lambda name: (speedups.get(name, math.inf), -ours[name]))
    table = Table("Primitive, worst first", "minigrad", "TensorFlow", "Speed-up")
    for name in worst_first[:WORST_SHOWN]:
        speedup = figure(ratio(theirs.get(name), ours[name]), "x")
        table.add(name, duration(ours[name]), duration(theirs.get(name)), speedup)
    for size in sizes if speedups else []:
        ratios = [speedup for name, speedup in speedups.items() if name.endswith(size)]
        table.notes.append(
            f"Of {len(ratios)} {size} cases, minigrad is the quicker in "
            f"{sum(speedup > 1 for speedup in ratios)}; the geometric mean of the speed-ups is "
            f"{figure(geometric_mean(ratios), 'x')}."
        )
    return table
