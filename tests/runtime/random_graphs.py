"""Random programs, with variables and updates, on which the two executors must agree.

For a long run: python tests/runtime/random_graphs.py 20000
"""

import random
import sys
from unittest import mock

import numpy as np

import minigrad as tf
from minigrad.runtime.compiler import cache
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES, blocks, packing

SHAPES = [(), (1,), (3,), (1, 3), (3, 1), (1, 1), (3, 3), (7, 3), (2, 3, 3)]
SMOOTH = [tf.tanh, tf.sin, tf.sigmoid, tf.square, tf.negative, tf.identity, tf.nn.softplus]
OTHER = [tf.nn.relu, tf.abs, tf.nn.elu, tf.stop_gradient, tf.zeros_like, tf.ones_like]
BINARY = [tf.add, tf.subtract, tf.multiply, tf.maximum, tf.squared_difference]
REDUCTIONS = [tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_prod]
OPTIMIZERS = [
    lambda: tf.train.GradientDescentOptimizer(0.05),
    lambda: tf.train.GradientDescentOptimizer(1.0),
    lambda: tf.train.MomentumOptimizer(0.05, 0.5),
    lambda: tf.train.AdagradOptimizer(0.05),
    lambda: tf.train.RMSPropOptimizer(0.05, momentum=0.5),
    lambda: tf.train.AdamOptimizer(0.05, epsilon=0.1),  # a tiny epsilon would amplify rounding
]


class RandomGraph:
    """Adds random ops to the default graph. Any batch size fits the first axis of `batched`."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        pick = self.random.choice
        self.variables = [tf.Variable(self.array(pick(SHAPES))) for _ in range(3)]
        self.fixed = [tf.placeholder(tf.float64, pick(SHAPES)) for _ in range(2)]
        self.batched = tf.placeholder(tf.float64, [None, 3])
        self.flag = tf.placeholder(tf.bool, [])
        self.tensors = [*self.variables, *self.fixed, self.batched]
        self.updates = []
        for _ in range(self.random.randint(2, 24)):
            self.grow()

    def array(self, shape):
        return np.asarray(self.numbers.uniform(-1, 1, shape))

    def any(self):
        recent = self.tensors[-4:] if self.random.random() < 0.6 else self.tensors
        return self.random.choice(recent)

    def grow(self, moves=None):
        move = self.random.choice(moves or self.PURE * 2 + self.STATEFUL)
        waits = self.random.sample(
            self.updates, min(len(self.updates), self.random.choice([0, 0, 1]))
        )
        try:
            with tf.control_dependencies(waits):
                made = move(self, self.any())
        except ValueError:  # the shapes did not fit
            return
        self.tensors += [] if made is None else made if isinstance(made, list) else [made]

    def like(self, variable):
        """Some tensor with the variable's shape: often one that is there already."""
        fitting = [x for x in self.tensors if x.shape.as_list() == variable.shape.as_list()]
        if self.random.random() < 0.7:
            return self.random.choice(fitting)
        return tf.broadcast_to(tf.tanh(tf.reduce_mean(self.any())), variable.shape.as_list())

    def unary(self, x):
        return self.random.choice(SMOOTH + OTHER)(x)

    def binary(self, x):
        return self.random.choice(BINARY)(x, self.any())

    def with_constant(self, x):
        c = self.random.choice([0.0, 1.0, -1.0, 2.0, 0.3, self.array(3), np.ones((3, 3))])
        forms = [lambda: x * c, lambda: c - x, lambda: x / (abs(c) + 1), lambda: x**2, lambda: x**1]
        return self.random.choice(forms)()

    def product(self, x):
        flips = [self.random.random() < 0.3 for _ in range(2)]
        y = self.any()
        inner = [z.shape.as_list()[-2:][k : k + 1] for z, k in ((x, 1 - flips[0]), (y, flips[1]))]
        return None if [None] in inner else tf.matmul(x, y, *flips)

    def reduction(self, x):
        axes = [axis for axis in range(x.shape.ndims) if self.random.random() < 0.6]
        return self.random.choice(REDUCTIONS)(x, axes, self.random.random() < 0.5)

    def view(self, x):
        views = [
            lambda: tf.transpose(x),
            lambda: tf.reshape(x, tf.shape(x)),
            lambda: tf.reshape(x, [-1]) if x.shape.is_fully_defined() else x[:, 0:1],
            lambda: x[::-1],
            lambda: x[0],
            lambda: x[..., :1],
            lambda: x[None] if x.shape.ndims < 3 else x[-1],
            lambda: tf.broadcast_to(x, [3, 3]) if x.shape.is_fully_defined() else None,
            lambda: tf.unstack(x, axis=-1)[:2],
            lambda: tf.split(x, [1, -1], -1)[0],
        ]
        return self.random.choice(views)()

    def copying(self, x):
        copies = [
            lambda: tf.concat([x, x * 2], -1) if x.shape.is_fully_defined() else None,
            lambda: tf.gather(x, [0, 0, 0]),
            lambda: tf.where(x > 0.1, x, -2 * x),
            lambda: tf.add_n([x, x, tf.sin(x)]),
            lambda: tf.nn.softmax(x),
            lambda: tf.cumsum(x) if x.shape.ndims else None,
            lambda: tf.reduce_sum(tf.boolean_mask(x, x > 0.1)),
            lambda: tf.nn.softmax_cross_entropy_with_logits_v2(tf.sigmoid(x), x),
        ]
        return self.random.choice(copies)()

    def noise(self, x):
        return x + tf.random_uniform(tf.shape(x), dtype=tf.float64, seed=self.random.randint(1, 9))

    def gradient(self, x):
        grads = tf.gradients(tf.reduce_mean(tf.square(x)), [self.any(), *self.variables])
        return [tf.convert_to_tensor(grad) for grad in grads if grad is not None]

    def assignment(self, _):
        variable = self.random.choice(self.variables)
        update = self.random.choice([tf.assign, tf.assign_add, tf.assign_sub])
        self.updates.append(update(variable, self.like(variable)))
        return self.updates[-1]

    def scatter(self, _):
        variable = self.random.choice(self.variables)
        rows = self.like(variable)[::-1]
        update = self.random.choice([tf.scatter_add, tf.scatter_update])
        self.updates.append(update(variable, list(range(variable.shape[0])), rows))
        return self.updates[-1]

    def training(self, x):
        loss = tf.reduce_mean(tf.square(tf.tanh(x) - 0.5))
        self.updates.append(self.random.choice(OPTIMIZERS)().minimize(loss))

    def branch(self, x):
        def body():
            outside = self.tensors[:], self.updates[:]
            for _ in range(3):
                self.grow([*self.PURE, RandomGraph.noise, RandomGraph.assignment])
            result = x * tf.reduce_mean(self.tensors[-1])
            self.tensors, self.updates = outside
            return result

        return tf.cond(self.flag, body, body)

    PURE = (unary, binary, binary, with_constant, product, reduction, view, copying)
    STATEFUL = (
        noise,
        gradient,
        gradient,
        assignment,
        assignment,
        scatter,
        training,
        training,
        branch,
    )

    def fetches(self):
        some = self.random.sample(self.tensors, self.random.randint(0, 3))
        updates = [update for update in self.updates if self.random.random() < 0.7]
        return [*some, self.tensors[-1], *updates]

    def feeds(self, rows):
        feeds = {x: self.array(x.shape.as_list()) for x in self.fixed}
        batch = self.array((rows, 3))
        feeds[self.batched] = np.asfortranarray(batch) if self.random.random() < 0.2 else batch
        return feeds | {self.flag: self.random.random() < 0.5}


def outcome(session, fetches, feeds):
    try:
        return session.run(fetches, feeds)
    except tf.errors.InvalidArgumentError:
        return "refused"


def assert_alike(got, expected):
    assert type(got) is type(expected)
    if isinstance(expected, list):
        for pair in zip(got, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, np.ndarray | np.generic):
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=1e-7, atol=1e-9 * scale)


def compare_executors(seed):
    """Returns how many runs gave numbers to compare."""
    # Small limits bring loops over blocks, packed updates and plans with no batch size into play.
    with (
        tf.Graph().as_default(),
        mock.patch.object(blocks, "BLOCK_BYTES", 8 if seed % 2 else blocks.BLOCK_BYTES),
        mock.patch.object(packing, "FEWEST_PACKED", 1 + seed % 3),
        mock.patch.object(cache, "MOST_SHAPES_PER_KIND", 1),
    ):
        graph = RandomGraph(seed)
        skipped = [
            name for name in OPTIONAL_PASSES if seed % 5 == 0 and graph.random.random() < 0.3
        ]
        compiled, reference = tf.Session(skip_passes=skipped), tf.Session(executor="interpreter")
        initializer, variables = tf.global_variables_initializer(), tf.global_variables()
        for session in (compiled, reference):
            session.run(initializer)
        first, second = graph.fetches(), graph.fetches()
        size, compared, handed_out = graph.random.choice([3, 7]), 0, []
        for fetches, rows in [(first, size)] * 3 + [
            (second, size),
            (first, 1),
            (first, 3),
            (first, 7),
        ]:
            feeds = graph.feeds(rows)
            originals = {x: np.copy(value) for x, value in feeds.items()}
            got, expected = (outcome(session, fetches, feeds) for session in (compiled, reference))
            assert_alike(got, expected)
            if isinstance(expected, str):  # a run that fails may have made some of its updates
                break
            compared += 1
            for x, value in feeds.items():
                np.testing.assert_array_equal(value, originals[x], "a fed array was written to")
            for array in [*got, *feeds.values()]:
                if isinstance(array, np.ndarray):  # if it is shared, someone will notice this
                    array[...] = len(handed_out)
                    handed_out.append(array)
            values = reference.run(variables)
            assert_alike(compiled.run(variables), values)
            if max(np.abs(value).max() for value in values) > 1e3:
                break
        for mark, array in enumerate(handed_out):
            assert (array == mark).all(), "an array changed after it was handed out"
    return compared


if __name__ == "__main__":
    count = int(sys.argv[1])
    runs = 0
    for seed in range(count):
        try:
            runs += compare_executors(seed)
        except Exception:
            print(f"The executors differ for seed {seed}.")
            raise
    print(f"The executors agree on {count} graphs, over {runs} runs.")
