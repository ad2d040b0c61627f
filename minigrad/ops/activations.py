"""Activation functions, and adding a bias: the heart of `tf.nn`."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import FLOATS, NUMBERS, REALS, Array
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import negative, square
from minigrad.ops.broadcasting import sum_to_shape_of
from minigrad.ops.comparisons import where_v2
from minigrad.ops.constants import zeros_like
from minigrad.ops.elementary import abs_, exp, unary
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import (
    either_keyword,
    elementwise,
    like_first,
    same_size,
    with_least_rank,
    with_rank,
)
from minigrad.ops.shaping import cast, on_last_axis
from minigrad.ops.summing import for_short_rows, sum_over

__all__ = [
    "bias_add",
    "elu",
    "leaky_relu",
    "log_sigmoid",
    "log_softmax",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "softmax",
    "softplus",
    "softsign",
    "tanh",
]

_define_activation = partial(define_op, signature="features", rule=like_first, dtypes=FLOATS)

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@registered
def relu(features: TensorLike, name: str | None = None) -> Tensor:
    """`max(features, 0)`. Its slope at 0 is taken to be 0."""
    return apply("Relu", features, name=name)


_define_activation(
    "Relu",
    kernel=lambda x: np.maximum(x, 0),
    gradient=lambda op, grad: [apply("ReluGrad", grad, op.outputs[0])],
    dtypes=REALS,
)

_define_activation(
    "ReluGrad",
    signature="gradients features",
    kernel=lambda grad, y: grad * (y > 0),
    rule=elementwise,
    gradient=lambda op, grad: [
        lambda: apply("ReluGrad", grad, op.inputs[1]),
        lambda: zeros_like(op.inputs[1]),
    ],
)


def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    """`relu`, capped at 6."""
    return apply("Relu6", features, name=name)


_define_activation(
    "Relu6",
    kernel=lambda x: np.minimum(np.maximum(x, 0), 6),
    gradient=lambda op, grad: [grad * cast((op.outputs[0] > 0) & (op.outputs[0] < 6), grad.dtype)],
    dtypes=REALS,
)


def leaky_relu(features: TensorLike, alpha: TensorLike = 0.2, name: str | None = None) -> Tensor:
    """`features` above zero, and `alpha * features` below."""
    with name_scope(name, "LeakyRelu", [features, alpha]) as scope:
        x = convert_to_tensor(features, name="features")
        x = cast(x, np.float32) if x.dtype.is_integer else x
        if isinstance(alpha, Operand):
            return where_v2(x > 0, x, alpha * x, scope)
        return apply("LeakyRelu", x, name=scope, alpha=float(np.float32(alpha)))


def _leaky_relu_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    x, alpha = op.inputs[0], op.attrs["alpha"]
    return [grad * (cast(x > 0, x.dtype) * (1 - alpha) + alpha)]


_define_activation(
    "LeakyRelu",
    kernel=lambda x, alpha: (np.fmax if alpha <= 1 else np.fmin)(x, x * alpha),
    gradient=_leaky_relu_gradient,
)


def elu(features: TensorLike, name: str | None = None) -> Tensor:
    """`features` above zero, and `exp(features) - 1` below."""
    return apply("Elu", features, name=name)


_define_activation(
    "Elu",
    kernel=lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    gradient=lambda op, grad: [grad * (1 - relu(-op.outputs[0]))],
)


def selu(features: TensorLike, name: str | None = None) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return apply("Selu", features, name=name)


def _selu_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    y = op.outputs[0]
    return [grad * where_v2(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)]


_define_activation(
    "Selu",
    kernel=lambda x: _SELU_SCALE * (np.maximum(x, 0) + _SELU_ALPHA * np.expm1(np.minimum(x, 0))),
    gradient=_selu_gradient,
)

# exp may overflow to inf, and 1 / inf is the right answer.
sigmoid = unary("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), lambda grad, x, y: grad * y * (1 - y))
tanh = unary("Tanh", np.tanh, lambda grad, x, y: grad * (1 - y * y))


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    """`log(1 + exp(features))`: a smooth `relu`."""
    return apply("Softplus", features, name=name)


_define_activation(
    "Softplus",
    kernel=lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    gradient=lambda op, grad: [grad * sigmoid(op.inputs[0])],
)


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, which stays finite where that would not."""
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return negative(softplus(negative(x)), scope)


def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    """`features / (1 + abs(features))`."""
    return apply("Softsign", features, name=name)


_define_activation(
    "Softsign",
    kernel=lambda x: x / (1 + np.abs(x)),
    gradient=lambda op, grad: [grad / square(1 + abs_(op.inputs[0]))],
)


def softmax(
    logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None
) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which is the last by default."""
    return _along("Softmax", logits, either_keyword("axis", axis, "dim", dim), name)


def log_softmax(
    logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None
) -> Tensor:
    """`log(softmax(logits))`, which stays finite where that would not."""
    return _along("LogSoftmax", logits, either_keyword("axis", axis, "dim", dim), name)


def _along(op_type: str, logits: TensorLike, axis: int | None, name: str | None) -> Tensor:
    x = convert_to_tensor(logits)
    if axis is None or axis == -1 or (x.dims is not None and axis == len(x.dims) - 1):
        return apply(op_type, x, name=name)
    return on_last_axis(partial(apply, op_type), x, axis, name)


def softmax_parts(logits: Array) -> tuple[Any, Any, Any]:
    """The logits less their maximum, so that exp cannot overflow; its exp; and the sum of that."""
    # Most logits come from `matmul`, by columns already: only for very many is it worth a look.
    logits = for_short_rows(logits, fewest_rows=1 << 14)
    shifted = logits - np.maximum.reduce(logits, axis=-1, keepdims=True, initial=-np.inf)
    exps = np.exp(shifted)
    return shifted, exps, sum_over(exps, (logits.ndim - 1,), keep_dims=True)


def _softmax(logits: Array) -> Any:
    _, exps, total = softmax_parts(logits)
    return exps / total


def _log_softmax(logits: Array) -> Any:
    shifted, _, total = softmax_parts(logits)
    return shifted - np.log(total)


def _softmax_rule(logits: Spec) -> Spec:
    return Spec(logits.dtype, with_least_rank(logits, 1))


def softmax_backward(probabilities: Tensor, grad: Tensor) -> Any:
    return (grad - reduce_sum(grad * probabilities, -1, keepdims=True)) * probabilities


_define_activation(
    "Softmax",
    signature="logits",
    kernel=_softmax,
    rule=_softmax_rule,
    gradient=lambda op, grad: [softmax_backward(op.outputs[0], grad)],
)

_define_activation(
    "LogSoftmax",
    signature="logits",
    kernel=_log_softmax,
    rule=_softmax_rule,
    gradient=lambda op, grad: [grad - reduce_sum(grad, -1, keepdims=True) * exp(op.outputs[0])],
)


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add the vector `bias` along the channels: the last axis, or with "NCHW" the second."""
    if data_format is None or re.fullmatch("N.*C", data_format):
        return apply("BiasAdd", value, bias, name=name)
    if not data_format.startswith("NC"):
        raise ValueError(f'data_format is "NHWC" or "NCHW", not {data_format!r}.')
    return on_last_axis(lambda x: apply("BiasAdd", x, bias), convert_to_tensor(value), 1, name)


def _bias_add_rule(value: Spec, bias: Spec) -> Spec:
    dims: shapes.Dims = with_least_rank(value, 2, "the value")
    (length,) = with_rank(bias, 1, "the bias")
    what = "the value's last size and the bias's length"
    return Spec(value.dtype, dims and (*dims[:-1], same_size(dims[-1], length, what)))


define_op(
    "BiasAdd",
    "value bias",
    kernel=np.add,
    rule=_bias_add_rule,
    gradient=lambda op, grad: [grad, lambda: sum_to_shape_of(op.inputs[1], grad)],
    dtypes=NUMBERS,
    strict_shapes=True,
)
