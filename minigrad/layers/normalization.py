"""Batch normalisation (Ioffe and Szegedy, 2015)."""

from __future__ import annotations

from typing import Any

from minigrad.core.shapes import TensorShape
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.layers.base import Layer, as_flag, size_along
from minigrad.nn import normalization
from minigrad.ops.arithmetic import maximum
from minigrad.ops.comparisons import where_v2
from minigrad.ops.rules import positive_axis
from minigrad.ops.shaping import cast, reshape, size
from minigrad.train.moving_averages import assign_moving_average
from minigrad.variables.initializers import ones_initializer, zeros_initializer

__all__ = ["BatchNormalization", "batch_normalization"]

_ZEROS, _ONES = zeros_initializer(), ones_initializer()
# TensorFlow's fused kernel, which it uses for images, takes no smaller epsilon.
_LEAST_FUSED_EPSILON = 1.001e-5


class BatchNormalization(Layer):
    """Gives each channel along `axis` a mean of `beta` and a deviation of `gamma`.

    While `training` it uses the batch's own mean and variance, and otherwise moving averages of
    them. The ops that update those are in the collection UPDATE_OPS: run them with each step.
    """

    #: The ranks at which TensorFlow is `fused`. There the moving variance is the unbiased one.
    fused_ranks: tuple[int, ...] = (4,)
    #: The order in which the trained variables are made.
    parameter_names = "gamma", "beta"

    def __init__(
        self,
        axis: Any = -1,
        momentum: TensorLike = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = _ZEROS,
        gamma_initializer: Any = _ONES,
        moving_mean_initializer: Any = _ZEROS,
        moving_variance_initializer: Any = _ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        *,
        renorm: bool = False,
        renorm_clipping: Any = None,  # these two count only with `renorm`
        renorm_momentum: float = 0.99,
        fused: bool | None = None,
        **options: Any,
    ) -> None:
        if renorm:
            raise NotImplementedError("minigrad has no batch renormalisation.")
        super().__init__(**options)
        self.axis = list(axis) if isinstance(axis, list | tuple) else [axis]
        self.momentum, self.epsilon, self.center, self.scale = momentum, epsilon, center, scale
        self.fused = fused is None or fused
        self.moves_averages = self.trainable
        self._parameters = {
            "beta": center and (beta_initializer, beta_regularizer, True, beta_constraint),
            "gamma": scale and (gamma_initializer, gamma_regularizer, True, gamma_constraint),
        }
        self._first_mean, self._first_variance = (
            moving_mean_initializer,
            moving_variance_initializer,
        )

    def build(self, input_shape: TensorShape) -> None:
        input_shape = TensorShape(input_shape)
        rank = len(input_shape)
        self.axis = [positive_axis(axis, rank) for axis in self.axis]
        self.fused = self.fused and rank in self.fused_ranks and self.axis in ([1], [3])
        self._across = [axis for axis in range(rank) if axis not in self.axis]
        self._aligned = [
            size_along(input_shape, i, self) if i in self.axis else 1 for i in range(rank)
        ]
        sizes = self._sizes = self._aligned if self.axis[1:] else [self._aligned[self.axis[0]]]
        add = self.add_weight
        wanted = [(name, self._parameters[name]) for name in self.parameter_names]
        made = {name: add(name, sizes, None, *options) for name, options in wanted if options}
        self.gamma, self.beta = made.get("gamma"), made.get("beta")
        self.moving_mean = add("moving_mean", sizes, None, self._first_mean, trainable=False)
        self.moving_variance = add(
            "moving_variance", sizes, None, self._first_variance, trainable=False
        )
        self.built = True

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        statistics: list[Any] = [self.moving_mean, self.moving_variance]
        training = as_flag(training)
        if training is not False:
            statistics = self._learn_from(inputs, training)
        per_channel = [*statistics, self.beta, self.gamma]
        if self._sizes != self._aligned and self.axis != [len(self._aligned) - 1]:
            per_channel = [None if x is None else reshape(x, self._aligned) for x in per_channel]
        mean, variance, beta, gamma = per_channel
        epsilon = max(self.epsilon, _LEAST_FUSED_EPSILON) if self.fused else self.epsilon
        return normalization.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)

    def _learn_from(self, inputs: Tensor, training: Tensor | bool) -> list[Any]:
        """The mean and variance to use, after building the updates of their averages."""

        def chosen(from_batch: Tensor, average: Any) -> Tensor:
            return from_batch if training is True else where_v2(training, from_batch, average)

        mean, variance = normalization.moments(inputs, self._across, keepdims=len(self.axis) > 1)
        estimate = variance
        if self.fused:
            count = cast(size(inputs) // self._sizes[0], variance.dtype)
            estimate = variance * (count / maximum(count - 1, 1))
        used = [chosen(mean, self.moving_mean), chosen(variance, self.moving_variance)]
        # Outside training, each average moves toward itself, and so stays.
        self._follow(self.moving_mean, used[0])
        self._follow(self.moving_variance, chosen(estimate, self.moving_variance))
        return used

    def _follow(self, average: Any, value: Tensor) -> None:
        if self.moves_averages:
            self.add_update(assign_moving_average(average, value, self.momentum, zero_debias=False))


def batch_normalization(
    inputs: TensorLike, *args: Any, training: Any = False, reuse: Any = None, **options: Any
) -> Tensor:
    """Make a `BatchNormalization` from the other arguments, and call it on `inputs`."""
    layer = BatchNormalization(*args, _scope=options.get("name"), _reuse=reuse, **options)
    return layer(inputs, training=training)
