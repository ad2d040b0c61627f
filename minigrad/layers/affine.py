"""Layers of the form `activation(inputs * kernel + bias)`, for a product or a convolution."""

from __future__ import annotations

from typing import Any

from minigrad.core.dtypes import as_dtype
from minigrad.core.shapes import TensorShape
from minigrad.core.tensor import Tensor
from minigrad.layers import geometry
from minigrad.layers.base import Layer, as_function, size_along
from minigrad.nn import sequences
from minigrad.ops import activations, convolution
from minigrad.ops.constants import constant
from minigrad.ops.contraction import tensordot
from minigrad.ops.matmul import matmul
from minigrad.ops.repeating import pad
from minigrad.ops.shaping import shape
from minigrad.variables.initializers import zeros_initializer

__all__ = ["Conv1D", "Conv2D", "Conv2DTranspose", "Dense"]
__all__ += ["conv1d", "conv2d", "conv2d_transpose", "dense"]

_ZEROS = zeros_initializer()
_ACTIVATIONS = {name: getattr(activations, name) for name in activations.__all__} | {"linear": None}


class Affine(Layer):
    """The kernel starts from the scope's initializer, or else from Glorot's; the bias from zero."""

    variable_names = "kernel", "bias"

    def __init__(
        self,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = _ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **options)
        self.activation = _ACTIVATIONS.get(activation, activation)
        if not (self.activation is None or callable(self.activation)):
            raise ValueError(f"activation is a function such as tf.nn.relu, not {activation!r}.")
        self.use_bias = use_bias
        self._kernel_options = kernel_initializer, kernel_regularizer, True, kernel_constraint
        self._bias_options = bias_initializer, bias_regularizer, True, bias_constraint

    def _add_weights(self, kernel_shape: list[int], outputs: int) -> None:
        if self.dtype is not None and not as_dtype(self.dtype).is_floating:
            raise TypeError(
                f"The layer {self.name!r} takes floats, not {self.dtype!r}. Use tf.cast, or "
                "tf.one_hot for classes."
            )
        kernel, bias = self.variable_names
        self.kernel = self.add_weight(kernel, kernel_shape, None, *self._kernel_options)
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(bias, [outputs], None, *self._bias_options)
        self.built = True

    def _biased(self, x: Tensor) -> Tensor:
        return x if self.bias is None else activations.bias_add(x, self.bias)

    def _activated(self, x: Tensor) -> Tensor:
        return x if self.activation is None else self.activation(x)


class Dense(Affine):
    """`units` outputs, each from all the inputs along the last axis. See `Affine` for the rest."""

    def __init__(self, units: int, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.units = int(units)

    def build(self, input_shape: TensorShape) -> None:
        input_shape = TensorShape(input_shape)
        if input_shape.rank in (0, 1):
            raise ValueError(f"A dense layer takes [batch, features], not shape {input_shape}.")
        self._add_weights([size_along(input_shape, -1, self), self.units], self.units)

    def call(self, inputs: Tensor) -> Tensor:
        is_matrix = len(inputs.shape) == 2
        product = matmul(inputs, self.kernel) if is_matrix else tensordot(inputs, self.kernel, 1)
        return self._activated(self._biased(product))


class Conv2D(Affine):
    """`filters` channels, each from a window of all the input's. See `Affine` for the rest."""

    axes = 2

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        *args: Any,
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self.filters, self.padding = int(filters), padding.upper()
        self.kernel_size = geometry.per_axis(kernel_size, self.axes, "kernel_size")
        self.strides = geometry.per_axis(strides, self.axes, "strides")
        self.dilation_rate = geometry.per_axis(dilation_rate, self.axes, "dilation_rate")
        self._is_channels_first = geometry.is_channels_first(data_format)

    def _channels(self, input_shape: TensorShape) -> int:
        input_shape = TensorShape(input_shape)
        if input_shape.rank not in (None, self.axes + 2):
            raise ValueError(
                f"The layer {self.name!r} takes a batch axis, {self.axes} spatial and a channel "
                f"axis, not shape {input_shape}. Use tf.reshape."
            )
        return size_along(input_shape, 1 if self._is_channels_first else -1, self)

    def build(self, input_shape: TensorShape) -> None:
        channels = self._channels(input_shape)
        self._add_weights([*self.kernel_size, channels, self.filters], self.filters)
        # TensorFlow's layer has this node, though no op reads it. Later ops' seeds count it.
        constant(self.dilation_rate, name="dilation_rate")

    def call(self, inputs: Tensor) -> Tensor:
        if not self._is_channels_first:
            return self._activated(self._biased(self._convolve(inputs)))
        outputs = self._biased(self._convolve(geometry.channels_to_last(inputs)))
        return self._activated(geometry.channels_to_first(outputs))

    def _convolve(self, x: Tensor) -> Tensor:
        return convolution.conv2d(
            x, self.kernel, self.strides, self.padding, dilations=self.dilation_rate
        )


class Conv1D(Conv2D):
    """The same along sequences, [batch, steps, channels]. "causal" padding is all at the start."""

    axes = 1

    def _convolve(self, x: Tensor) -> Tensor:
        padding = self.padding
        if padding == "CAUSAL":
            earlier = self.dilation_rate[0] * (self.kernel_size[0] - 1)
            x, padding = pad(x, [[0, 0], [earlier, 0], [0, 0]]), "VALID"
        return sequences.conv1d(x, self.kernel, self.strides, padding, dilations=self.dilation_rate)


class Conv2DTranspose(Conv2D):
    """A convolution run backward, which makes images `strides` times as large."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        *args: Any,
        **options: Any,
    ) -> None:
        super().__init__(filters, kernel_size, strides, padding, data_format, 1, *args, **options)

    def build(self, input_shape: TensorShape) -> None:
        channels = self._channels(input_shape)
        self._add_weights([*self.kernel_size, self.filters, channels], self.filters)

    def _convolve(self, x: Tensor) -> Tensor:
        sizes = shape(x)
        count, rows, columns = sizes[0], sizes[1], sizes[2]
        larger = [count, self._grown(rows, 0), self._grown(columns, 1), self.filters]
        return convolution.conv2d_transpose(x, self.kernel, larger, self.strides, self.padding)

    def _grown(self, size: Any, axis: int) -> Any:
        stride, window = self.strides[axis], self.kernel_size[axis]
        return size * stride if self.padding == "SAME" else size * stride + max(window - stride, 0)


dense, conv1d, conv2d = as_function(Dense), as_function(Conv1D), as_function(Conv2D)
conv2d_transpose = as_function(Conv2DTranspose)
