"""Matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply, convert_alike
from minigrad.core.context import name_scope
from minigrad.core.dtypes import NUMBERS, Array
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.broadcasting import sum_to_shape_of
from minigrad.ops.rules import same_size, with_least_rank, with_rank

__all__ = ["matmul"]

# NumPy's inner loops follow memory, and short ones are slow. A product with at most this many
# columns is laid out column by column, so that the ops after it get long loops.
_FEW_COLUMNS = 32


@registered
def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of two matrices, or of two stacks of them. The sparse flags are only hints."""
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = convert_alike(a=a, b=b)
        if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
            raise ValueError("Ask for a matrix's transpose or its adjoint, not both.")
        flip_a, flip_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
        are_matrices = all(x.dims is not None and len(x.dims) <= 2 for x in (a, b))
        if a.dtype.is_complex and (adjoint_a or adjoint_b or not are_matrices):
            raise NotImplementedError("minigrad multiplies complex matrices only plainly.")
        if are_matrices:
            return apply("MatMul", a, b, name=scope, transpose_a=flip_a, transpose_b=flip_b)
        return apply("BatchMatMulV2", a, b, name=scope, adj_x=flip_a, adj_y=flip_b)


def _matmul(a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> Any:
    if a.dtype == np.float16:  # which BLAS lacks
        wide = _matmul(a.astype(np.float32), b.astype(np.float32), transpose_a, transpose_b)
        return wide.astype(a.dtype)
    if transpose_b:
        b = b.T
    if transpose_a:  # most often a weight's gradient, which should be laid out like the weight
        return a.T.dot(b)
    rows, columns = a.shape[0], b.shape[1]
    if 1 < columns <= _FEW_COLUMNS and rows > 2 * columns:
        return b.T.dot(a.T).T
    return a.dot(b)


def _product_dims(a: Any, b: Any, transpose_a: bool, transpose_b: bool) -> tuple[Any, Any]:
    rows, inner_a = a[::-1] if transpose_a else a
    inner_b, columns = b[::-1] if transpose_b else b
    same_size(inner_a, inner_b, "the columns of the first matrix and the rows of the second")
    return rows, columns


def _matmul_rule(a: Spec, b: Spec, transpose_a: bool, transpose_b: bool) -> Spec:
    left, right = (with_rank(x, 2, "each input (reshape a vector to [n, 1])") for x in (a, b))
    return Spec(a.dtype, _product_dims(left, right, transpose_a, transpose_b))


def _product_gradients(op: Operation, grad: Tensor, flip_a: bool, flip_b: bool) -> list[Any]:
    """For c = a b, the gradients are grad bᵀ and aᵀ grad. A transposed input gets the transpose."""
    a, b = op.inputs
    return [
        lambda: matmul(b, grad, flip_b, True) if flip_a else matmul(grad, b, False, not flip_b),
        lambda: matmul(grad, a, True, flip_a) if flip_b else matmul(a, grad, not flip_a, False),
    ]


def _matmul_gradient(op: Operation, grad: Tensor) -> list[Any]:
    return _product_gradients(op, grad, op.attrs["transpose_a"], op.attrs["transpose_b"])


define_op(
    "MatMul", "a b", kernel=_matmul, rule=_matmul_rule, gradient=_matmul_gradient, dtypes=NUMBERS
)


def _batch_matmul(x: Array, y: Array, adj_x: bool, adj_y: bool) -> Any:
    if x.ndim == y.ndim == 2:
        return _matmul(x, y, adj_x, adj_y)
    return np.matmul(x.mT if adj_x else x, y.mT if adj_y else y)


def _batch_matmul_rule(x: Spec, y: Spec, adj_x: bool, adj_y: bool) -> Spec:
    left, right = (with_least_rank(z, 2, "each input") for z in (x, y))
    if left is None or right is None:
        return Spec(x.dtype, None)
    stack = shapes.broadcast(left[:-2], right[:-2]) or ()
    return Spec(x.dtype, stack + _product_dims(left[-2:], right[-2:], adj_x, adj_y))


def _batch_matmul_gradient(op: Operation, grad: Tensor) -> list[Any]:
    x, y = op.inputs
    for_x, for_y = _product_gradients(op, grad, op.attrs["adj_x"], op.attrs["adj_y"])
    return [lambda: sum_to_shape_of(x, for_x()), lambda: sum_to_shape_of(y, for_y())]


define_op(
    "BatchMatMulV2",
    "x y",
    kernel=_batch_matmul,
    rule=_batch_matmul_rule,
    gradient=_batch_matmul_gradient,
    dtypes=NUMBERS,
)
