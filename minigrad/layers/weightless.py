"""Layers with no variables: flattening, dropout and pooling."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from minigrad.control.cond import cond
from minigrad.core import shapes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.layers import geometry
from minigrad.layers.base import Layer, as_flag
from minigrad.nn import regularization
from minigrad.nn.sequences import avg_pool1d, max_pool1d
from minigrad.ops.pooling import avg_pool, max_pool
from minigrad.ops.shaping import cast, identity, reshape, shape

__all__ = ["AveragePooling1D", "AveragePooling2D", "MaxPooling1D", "MaxPooling2D"]
__all__ += ["average_pooling1d", "average_pooling2d", "max_pooling1d", "max_pooling2d"]
__all__ += ["Dropout", "Flatten", "dropout", "flatten"]


def flatten(
    inputs: TensorLike, name: str | None = None, data_format: str | None = "channels_last"
) -> Tensor:
    """One row for each item of the batch, with the channels running fastest."""
    with name_scope(name, "flatten", [inputs]):
        x = convert_to_tensor(inputs)
        if geometry.is_channels_first(data_format):
            x = geometry.channels_to_last(x)
        width = shapes.size_of(x.dims and x.dims[1:])
        return reshape(x, [x.shape[0].value or shape(x)[0], -1 if width is None else width])


def dropout(
    inputs: TensorLike,
    rate: TensorLike = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Tensor:
    """`tf.nn.dropout` while `training`, which may be a tensor, and otherwise no change."""
    with name_scope(name, "dropout", [inputs]):
        x, training = convert_to_tensor(inputs), as_flag(training)
        drop = partial(regularization.dropout, x, None, noise_shape, seed)
        if not isinstance(training, Tensor):
            return drop(rate=rate) if training else identity(x)
        if seed is not None:  # the seed's masks are TensorFlow's only if other runs draw none
            branched: Tensor = cond(training, lambda: drop(rate=rate), lambda: x)
            return branched
        regularization.check_rate(rate)
        return drop(rate=cast(training, x.dtype) * rate)  # at 0 nothing is dropped


def _pooling(default_name: str, pool: Callable[..., Tensor], axes: int) -> Callable[..., Tensor]:
    def pooling(
        inputs: TensorLike,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        name: str | None = None,
    ) -> Tensor:
        """Pool each window of `pool_size`, going `strides` at a time."""
        window = geometry.per_axis(pool_size, axes, "pool_size")
        steps = geometry.per_axis(strides, axes, "strides")
        with name_scope(name, default_name, [inputs]):
            if not geometry.is_channels_first(data_format):
                return pool(inputs, window, steps, padding.upper())
            x = geometry.channels_to_last(convert_to_tensor(inputs))
            return geometry.channels_to_first(pool(x, window, steps, padding.upper()))

    pooling.__name__ = pooling.__qualname__ = default_name
    return pooling


max_pooling1d = _pooling("max_pooling1d", max_pool1d, 1)
max_pooling2d = _pooling("max_pooling2d", max_pool, 2)
average_pooling1d = _pooling("average_pooling1d", avg_pool1d, 1)
average_pooling2d = _pooling("average_pooling2d", avg_pool, 2)


class _Weightless(Layer):
    """One of the functions above, with its arguments after `inputs` given beforehand."""

    function: Callable[..., Tensor]

    def __init__(self, *args: Any, name: str | None = None, **options: Any) -> None:
        super().__init__(name=name)
        self._args, self._options = args, options | {"name": name}

    def __call__(self, inputs: TensorLike, **options: Any) -> Tensor:
        return type(self).function(inputs, *self._args, **self._options, **options)


def _as_class(name: str, function: Callable[..., Tensor]) -> type[Layer]:
    return type(name, (_Weightless,), {"function": function, "__doc__": function.__doc__})


class Dropout(_Weightless):
    function = dropout

    def __call__(self, inputs: TensorLike, training: Any = False) -> Tensor:  # type: ignore[override]
        return super().__call__(inputs, training=training)


class Flatten(_Weightless):
    function = flatten

    def __init__(self, data_format: str | None = None, name: str | None = None) -> None:
        super().__init__(data_format=data_format, name=name)


MaxPooling1D = _as_class("MaxPooling1D", max_pooling1d)
MaxPooling2D = _as_class("MaxPooling2D", max_pooling2d)
AveragePooling1D = _as_class("AveragePooling1D", average_pooling1d)
AveragePooling2D = _as_class("AveragePooling2D", average_pooling2d)
