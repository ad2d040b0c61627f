"""`tf.contrib.layers`: `tf.layers` with older names and other defaults."""

from __future__ import annotations

from typing import Any

from minigrad import layers
from minigrad.compat.contrib import weights
from minigrad.compat.contrib.weights import *  # noqa: F403
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import GraphKeys, control_dependencies, get_default_graph, name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.layers.geometry import is_channels_first
from minigrad.nn.normalization import batch_normalization, moments
from minigrad.ops import activations
from minigrad.ops.gathering import one_hot
from minigrad.ops.shaping import identity
from minigrad.variables.initializers import ones_initializer, zeros_initializer
from minigrad.variables.scopes import get_variable, variable_scope

__all__ = ["avg_pool2d", "batch_norm", "conv2d", "conv2d_transpose", "convolution2d", "dropout"]
__all__ += ["convolution2d_transpose", "flatten", "fully_connected", "layer_norm", "linear"]
__all__ += ["max_pool2d", "one_hot_encoding", "relu", "softmax"]
__all__ += weights.__all__

_XAVIER, _ZEROS = weights.xavier_initializer(), zeros_initializer()
_FORMATS = {None: "channels_last", "NHWC": "channels_last", "NCHW": "channels_first"}


def _collect(variables: list[Any], collections: Any) -> None:
    """`collections` is a list for all the variables, or a dict of lists by their short names."""
    for variable in variables:
        name = variable.name.rpartition("/")[2].partition(":")[0]
        keys = collections.get(name) if isinstance(collections, dict) else collections
        for key in [GraphKeys.MODEL_VARIABLES, *(keys or ())]:
            if variable not in variable.graph.get_collection_ref(key):
                variable.graph.add_to_collection(key, variable)


def _finish(outputs: Tensor, activation_fn: Any, outputs_collections: Any) -> Tensor:
    if activation_fn is not None:
        outputs = activation_fn(outputs)
    get_default_graph().add_to_collections(outputs_collections or [], outputs)
    return outputs


def _affine(
    kind: Any,
    default_name: str,
    sizes: list[Any],
    inputs: TensorLike,
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """The layer `kind(*sizes)`, then `normalizer_fn` in place of a bias, then `activation_fn`."""
    with variable_scope(scope, default_name, [inputs], reuse=reuse) as opened:
        layer = kind(
            *sizes,
            use_bias=normalizer_fn is None and biases_initializer is not None,
            kernel_initializer=weights_initializer,
            bias_initializer=biases_initializer,
            kernel_regularizer=weights_regularizer,
            bias_regularizer=biases_regularizer,
            trainable=trainable,
            _scope=opened,
        )
        layer.variable_names = "weights", "biases"
        outputs = layer(inputs)
        _collect(layer.weights, variables_collections)
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **normalizer_params or {})
        return _finish(outputs, activation_fn, outputs_collections)


def fully_connected(inputs: TensorLike, num_outputs: int, *args: Any, **options: Any) -> Tensor:
    """A dense layer that ends in a ReLU unless told otherwise. `_affine` lists the options."""
    return _affine(layers.Dense, "fully_connected", [num_outputs], inputs, *args, **options)


relu = fully_connected


def linear(inputs: TensorLike, num_outputs: int, **options: Any) -> Tensor:
    return fully_connected(inputs, num_outputs, **{"activation_fn": None} | options)


def conv2d(
    inputs: TensorLike,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    *args: Any,
    **options: Any,
) -> Tensor:
    sizes = [
        num_outputs,
        kernel_size,
        stride,
        padding,
        _FORMATS.get(data_format, data_format),
        rate,
    ]
    return _affine(layers.Conv2D, "Conv", sizes, inputs, *args, **options)


def conv2d_transpose(
    inputs: TensorLike,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    *args: Any,
    **options: Any,
) -> Tensor:
    sizes = [num_outputs, kernel_size, stride, padding, _FORMATS.get(data_format, data_format)]
    return _affine(layers.Conv2DTranspose, "Conv2d_transpose", sizes, inputs, *args, **options)


convolution2d, convolution2d_transpose = conv2d, conv2d_transpose


def _pooling(pool: Any, default_name: str) -> Any:
    def pool2d(
        inputs: TensorLike,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str | None = None,
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Tensor:
        layout = _FORMATS.get(data_format, data_format)
        outputs = pool(inputs, kernel_size, stride, padding, layout, scope or default_name)
        return _finish(outputs, None, outputs_collections)

    return pool2d


max_pool2d = _pooling(layers.max_pooling2d, "MaxPool2D")
avg_pool2d = _pooling(layers.average_pooling2d, "AvgPool2D")


def flatten(inputs: TensorLike, outputs_collections: Any = None, scope: Any = None) -> Tensor:
    with name_scope(scope, "Flatten", [inputs]):
        return _finish(layers.flatten(inputs), None, outputs_collections)


def softmax(logits: TensorLike, scope: str | None = None) -> Tensor:
    with name_scope(scope, "softmax", [logits]):
        return activations.softmax(logits)


def one_hot_encoding(
    labels: TensorLike,
    num_classes: TensorLike,
    on_value: TensorLike = 1.0,
    off_value: TensorLike = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    with name_scope(scope, "OneHotEncoding", [labels]):
        return _finish(one_hot(labels, num_classes, on_value, off_value), None, outputs_collections)


def dropout(
    inputs: TensorLike,
    keep_prob: TensorLike = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: str | None = None,
    seed: int | None = None,
) -> Tensor:
    with name_scope(scope, "Dropout", [inputs]) as name:
        outputs = layers.dropout(inputs, 1 - keep_prob, noise_shape, seed, is_training, name)
        return _finish(outputs, None, outputs_collections)


class _BatchNorm(layers.BatchNormalization):
    """It is fused for matrices too, and leaves the placing of its updates to `batch_norm`."""

    fused_ranks = (2, 4)

    def add_update(self, update: Tensor) -> None:
        self.updates.append(update)


def batch_norm(
    inputs: TensorLike,
    decay: TensorLike = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: dict[str, Any] | None = None,
    param_regularizers: dict[str, Any] | None = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    *,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
) -> Tensor:
    """Batch normalisation. With `updates_collections=None`, each run updates the averages."""
    if zero_debias_moving_mean:
        raise NotImplementedError("minigrad's batch_norm has no zero_debias_moving_mean.")
    options = {f"{key}_initializer": value for key, value in (param_initializers or {}).items()}
    options |= {f"{key}_regularizer": value for key, value in (param_regularizers or {}).items()}
    axis = 1 if is_channels_first(_FORMATS.get(data_format, data_format)) else -1
    with variable_scope(scope, "BatchNorm", [inputs], reuse=reuse) as opened:
        x = convert_to_tensor(inputs)
        options |= {"fused": fused, "trainable": trainable, "_scope": opened}
        layer = _BatchNorm(axis, decay, epsilon, center, scale, **options)
        is_fused_matrix = layer.fused and len(x.shape) == 2
        if is_fused_matrix or updates_collections != GraphKeys.UPDATE_OPS:
            # Here TensorFlow has code older than the layer, which differs in two small ways.
            layer.parameter_names, layer.moves_averages = ("beta", "gamma"), True
        outputs = layer(x, training=is_training)
        _collect(layer.weights, variables_collections)
        if updates_collections is None or outputs.graph.outer is not None:  # or in a branch
            with control_dependencies(layer.updates):
                outputs = identity(outputs)
        else:
            for update in layer.updates:
                outputs.graph.add_to_collections(updates_collections, update)
        return _finish(outputs, activation_fn, outputs_collections)


def layer_norm(
    inputs: TensorLike,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Tensor:
    """Normalise each item of the batch by its own mean and variance."""
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse):
        x = convert_to_tensor(inputs)

        def parameter(name: str, initializer: Any) -> Any:
            sizes = x.shape[begin_params_axis:]
            variable = get_variable(name, sizes, x.dtype, initializer, trainable=trainable)
            _collect([variable], variables_collections)
            return variable

        beta = parameter("beta", _ZEROS) if center else None
        gamma = parameter("gamma", ones_initializer()) if scale else None
        mean, variance = moments(x, list(range(len(x.shape)))[begin_norm_axis:], keepdims=True)
        epsilon = 1e-3 if x.dtype.size == 2 else 1e-12
        outputs = batch_normalization(x, mean, variance, beta, gamma, epsilon)
        return _finish(outputs, activation_fn, outputs_collections)
