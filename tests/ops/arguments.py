"""The words that the tables in `cases/` use to describe an op's arguments.

A shape is a string. Each letter is a size from 0 to 3, the same wherever it appears in one example,
and a capital is a size of at least 1. `...` is some leading axes, and `~` is any shape that
broadcasts to those. A number is itself, and "" is a scalar.
"""

from dataclasses import dataclass

import numpy as np

import minigrad as tf
from minigrad.core.apply import apply


@dataclass(frozen=True)
class Example:
    """What Hypothesis chooses. Everything else about an example follows from it."""

    sizes: tuple = (2, 3, 2, 3, 1)  # handed out in turn to the axes that a case names
    rank: int = 2  # of `...`
    known: str = "shapes"  # what the graph is told: "shapes", "ranks" or "nothing"
    seed: int = 0


class Draw:
    """One example in the making. `draw.m` is the size of the letter m."""

    def __init__(self, example):
        self.example, self.random = example, np.random.default_rng(example.seed)
        # Choices have a stream of their own, so that other sizes leave them as they were.
        self.choices = np.random.default_rng([example.seed, 1])
        self.letters, self.values = {}, []

    def __getattr__(self, letter):
        if letter not in self.letters:
            sizes = self.example.sizes
            size = sizes[len(self.letters) % len(sizes)]
            self.letters[letter] = max(size, 1) if letter.isupper() else size
        return self.letters[letter]

    def shape(self, pattern):
        sizes = []
        for word in pattern.split():
            if word in ("...", "~"):
                leading = [getattr(self, f"axis{i}") for i in range(self.example.rank)]
                sizes += leading if word == "..." else self._shrunk(leading)
            else:
                sizes.append(int(word) if word.isdigit() else getattr(self, word))
        return tuple(sizes)

    def _shrunk(self, sizes):
        dropped = self.pick([0, 0, 1, len(sizes)])
        return [self.pick([size, size, 1]) for size in sizes[dropped:]]

    def pick(self, choices):
        return choices[self.choices.integers(len(choices))]

    @property
    def first(self):
        """The case's first argument."""
        return self.values[0]


# An argument is a function of a Draw. An array that it returns becomes a tensor.


def between(low, high, pattern="..."):
    return lambda draw: np.asarray(draw.random.uniform(low, high, draw.shape(pattern)))


def positive(pattern="..."):
    return between(0.5, 2, pattern)


def real(pattern="..."):
    """Of either sign, and away from the kink or pole that many ops have at 0."""

    def argument(draw):
        sizes = positive(pattern)(draw)
        return np.asarray(sizes * draw.random.choice([-1, 1], sizes.shape))

    return argument


def with_zeros(pattern="..."):
    return lambda draw: np.asarray(real(pattern)(draw) * flags(pattern)(draw))


def definite(pattern="... n n"):
    """Positive definite matrices, well conditioned and with eigenvalues well apart."""

    def argument(draw):
        noise = between(-0.2, 0.2, pattern)(draw)
        return noise + noise.swapaxes(-1, -2) + np.diag(2.0 + 2 * np.arange(noise.shape[-1]))

    return argument


def flags(pattern="..."):
    return lambda draw: np.asarray(draw.random.random(draw.shape(pattern)) < 0.5)


def indices(pattern, below, least=0):
    """Integers up to the size `below`."""

    def argument(draw):
        (limit,) = draw.shape(below)
        return np.asarray(draw.random.integers(least, limit, draw.shape(pattern)), np.int32)

    return argument


def ints(function):
    return lambda draw: np.array(function(draw), np.int32)


def shape(pattern):
    return ints(lambda draw: draw.shape(pattern))


def size(letter):
    return ints(lambda draw: draw.shape(letter)[0])


def one_of(*choices):
    return lambda draw: draw.pick(choices)


either = one_of(False, True)


def an_axis(draw):
    """An axis of the first argument, counted from either end."""
    return draw.pick(range(-draw.first.ndim, draw.first.ndim))


def some_axes(draw):
    rank = draw.first.ndim
    return [axis - draw.pick([0, rank]) for axis in range(rank) if either(draw)]


def all_axes_shuffled(draw):
    return draw.choices.permutation(draw.first.ndim)


class variable:
    """An argument that starts a variable, in place of a tensor."""

    def __init__(self, argument):
        self.argument = argument

    def __call__(self, draw):
        return self.argument(draw)


class Case:
    """`function(*arguments, **options)` builds an op of type `op_type`.

    An argument or option is one of the words above, or else a plain value.
    """

    def __init__(self, op_type, function, *arguments, **options):
        self.op_type, self.function = op_type, function
        self.arguments, self.options = arguments, options

    def draw(self, example):
        """The values of the arguments, and of the options."""
        draw = Draw(example)
        for argument in self.arguments:
            draw.values.append(argument(draw) if callable(argument) else argument)
        return draw.values, {k: v(draw) if callable(v) else v for k, v in self.options.items()}


def raw(op_type, *arguments, **attrs):
    """A case for an op that only gradients build, and that has no public function."""
    return Case(op_type, lambda *xs, **given: apply(op_type, *xs, **given), *arguments, **attrs)


def gradient_of(function):
    """The function from an input to the gradient of a loss on `function`'s result."""

    def gradient(x, **options):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.sin(function(x, **options))
        return tape.gradient(y, x)

    return gradient
