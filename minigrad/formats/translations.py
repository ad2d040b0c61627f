"""TensorFlow's ops that minigrad never builds, but can run when a file holds them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply
from minigrad.core.dtypes import Array, DType
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor
from minigrad.formats.messages import AttrValue, NodeDef
from minigrad.formats.tensors import HIGHEST_RANK
from minigrad.ops.gathering import gather
from minigrad.ops.rules import check_indices
from minigrad.ops.shaping import reshape, shape

_UPDATE_RULES = "GradientDescent Momentum Adagrad Adadelta RMSProp CenteredRMSProp Adam"
# Older names, and the ops of resource variables, which here are variables like any other.
_RENAMED = {
    "Variable": "VariableV2",
    "BatchMatMul": "BatchMatMulV2",
    "Inv": "Reciprocal",
    "VarHandleOp": "VariableV2",
    "VarIsInitializedOp": "IsVariableInitialized",
    "ReadVariableOp": "Identity",
    "AssignVariableOp": "Assign",
    "AssignAddVariableOp": "AssignAdd",
    "AssignSubVariableOp": "AssignSub",
    "ResourceGather": "Gather",
    **{f"ResourceScatter{kind}": f"Scatter{kind}" for kind in ("Update", "Add", "Sub")},
    **{
        f"Resource{sparse}Apply{rule}": f"{sparse}Apply{rule}"
        for sparse in ("", "Sparse")
        for rule in _UPDATE_RULES.split()
    },
}


def renamed(node: NodeDef) -> NodeDef:
    """The node under the name that minigrad knows its op by."""
    if node.op not in _RENAMED:
        return node
    op_type, attrs = _RENAMED[node.op], dict(node.attr)
    if node.op == "VarHandleOp":
        attrs = {key: attrs[key] for key in ("dtype", "shape") if key in attrs}
    if op_type != "VariableV2" and "dtype" in attrs:
        attrs["Tparams" if op_type == "Gather" else "T"] = attrs.pop("dtype")
    if op_type == "Assign":
        attrs.setdefault("validate_shape", AttrValue(b=False))
    return NodeDef(name=node.name, op=op_type, input=node.input, attr=attrs)


def _batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor,
    variance: Tensor,
    epsilon: float,
    is_training: bool,
) -> list[Tensor]:
    if is_training:
        raise NotImplementedError("minigrad runs this op only with is_training=False")
    y = (x - mean) * (scale * apply("Rsqrt", variance + epsilon)) + offset
    return [y, mean, variance, mean, variance, variance]  # the last three are its gradient's notes


#: For each op, a function that builds its outputs from its inputs and attributes.
COMPOSED: dict[str, Callable[..., list[Tensor]]] = {
    "Div": lambda x, y: [apply("TruncateDiv" if x.dtype.is_integer else "RealDiv", x, y)],
    "Gather": lambda params, indices: [gather(params, indices)],
    "PreventGradient": lambda x: [x],
    "OnesLike": lambda x: [apply("ZerosLike", x) + 1],
    "ShapeN": lambda *xs, out_type: [shape(x, out_type=out_type) for x in xs],
    "TanhGrad": lambda y, grad: [grad * (1 - y * y)],
    "SigmoidGrad": lambda y, grad: [grad * y * (1 - y)],
    "BiasAddGrad": lambda grad: [reshape(grad, [-1, shape(grad)[-1]]).reduce_sum(0)],
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _batch_norm),
}

# TensorFlow's gradients work shapes out with these two, where minigrad's have SumToShape and
# SpreadOver.


def _stretched_axes(*two_shapes: Array) -> list[Array]:
    """For each of two shapes that are broadcast together, the axes along which it has size 1."""
    rank = max(map(len, two_shapes))
    padded = [[1] * (rank - len(dims)) + dims.tolist() for dims in two_shapes]
    if padded[0] == padded[1]:
        padded = [[], []]
    return [np.flatnonzero(np.equal(dims, 1)).astype(two_shapes[0].dtype) for dims in padded]


def _stitch(*arrays: Array) -> Array:
    """Half of `arrays` are indices, and half the values that go there. The last one wins."""
    indices, values = (
        np.concatenate([array.ravel() for array in half])
        for half in (arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :])
    )
    check_indices(indices, len(indices))
    result = np.zeros(indices.max(initial=-1) + 1, values.dtype)
    for index, value in zip(indices, values, strict=True):
        result[index] = value
    return result


def _vectors(kernel: Callable[..., Any], count: int, dtype: DType, *inputs: Spec) -> Any:
    """The rule of an op whose results are vectors, with lengths that depend on its inputs."""
    values = [x.constant for x in inputs]
    if any(value is None or value.size > HIGHEST_RANK for value in values):
        return [Spec(dtype, (None,))] * count if count > 1 else Spec(dtype, (None,))
    results = kernel(*values)
    return [Spec(dtype, y.shape) for y in results] if count > 1 else Spec(dtype, results.shape)


define_op(
    "BroadcastGradientArgs",
    "s0:#T s1:#T",
    kernel=_stretched_axes,
    rule=lambda s0, s1: _vectors(_stretched_axes, 2, s0.dtype, s0, s1),
    gradient="it works on shapes",
)
define_op(
    "DynamicStitch",
    "indices:int32* data:T*",
    kernel=_stitch,
    rule=lambda *inputs: _vectors(_stitch, 1, inputs[-1].dtype, *inputs),
    gradient="minigrad has it only for working on shapes",
    dtypes=dtypes.INDICES,
    refuses_values=True,
)
