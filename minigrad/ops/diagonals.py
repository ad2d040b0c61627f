"""Diagonals, bands and transposes of matrices, and of stacks of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_alike, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.broadcasting import broadcast_to
from minigrad.ops.comparisons import where
from minigrad.ops.constants import ones, ones_like, range_
from minigrad.ops.gathering import one_hot
from minigrad.ops.joining import concat
from minigrad.ops.reductions import reduce_prod, reduce_sum
from minigrad.ops.repeating import pad
from minigrad.ops.rules import with_least_rank
from minigrad.ops.shaping import rank, reshape, shape, transpose

__all__ = [
    "diag",
    "diag_part",
    "eye",
    "matrix_band_part",
    "matrix_diag",
    "matrix_diag_part",
    "matrix_set_diag",
    "matrix_transpose",
    "trace",
]


def matrix_transpose(
    a: TensorLike, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """`a` with its last two axes swapped."""
    with name_scope(name, "matrix_transpose", [a]):
        axes = rank(a)
        return transpose(
            a, concat([range_(axes - 2), [axes - 1, axes - 2]], 0), conjugate=conjugate
        )


def matrix_diag(diagonal: TensorLike, name: str | None = "diag") -> Tensor:
    """For each vector along the last axis, the matrix that has it on its diagonal."""
    return apply("MatrixDiag", diagonal, name=name)


def _matrix_diag(diagonal: Array) -> Array:
    result = np.zeros(diagonal.shape + diagonal.shape[-1:], diagonal.dtype)
    np.einsum("...ii->...i", result)[...] = diagonal
    return result


def _matrix_diag_rule(x: Spec) -> Spec:
    dims = with_least_rank(x, 1)
    return Spec(x.dtype, dims and dims + dims[-1:])


define_op(
    "MatrixDiag",
    "diagonal",
    kernel=_matrix_diag,
    rule=_matrix_diag_rule,
    gradient=lambda op, grad: [matrix_diag_part(grad)],
)


def matrix_diag_part(input: TensorLike, name: str | None = "diag_part") -> Tensor:
    """The diagonal of each matrix."""
    return apply("MatrixDiagPart", input, name=name)


def _diag_part_rule(x: Spec) -> Spec:
    dims: Any = with_least_rank(x, 2)
    return Spec(x.dtype, dims and (*dims[:-2], None if None in dims[-2:] else min(dims[-2:])))


def _diag_like(x: Tensor, diagonal: Tensor) -> Tensor:
    """`matrix_diag`, as wide or as tall as `x`."""
    square = matrix_diag(diagonal)
    return pad(square, (shape(x) - shape(square))[:, None] * [0, 1])


define_op(
    "MatrixDiagPart",
    "input",
    kernel=lambda x: np.diagonal(x, axis1=-2, axis2=-1),
    rule=_diag_part_rule,
    gradient=lambda op, grad: [_diag_like(op.inputs[0], grad)],
    view=True,
)


def matrix_set_diag(
    input: TensorLike, diagonal: TensorLike, name: str | None = "set_diag"
) -> Tensor:
    """`input`, with `diagonal` in place of each matrix's own."""
    with name_scope(name, "set_diag", [input, diagonal]) as scope:
        x, values = convert_alike(input=input, diagonal=diagonal)
        on_diagonal = ones_like(matrix_diag_part(x), bool)
        values = reshape(values, shape(on_diagonal))  # which refuses one of another length
        return where(_diag_like(x, on_diagonal), _diag_like(x, values), x, scope)


def diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """The tensor of twice the rank that has `diagonal[i]` at `[i, i]`, and zeros elsewhere."""
    with name_scope(name, "Diag", [diagonal]) as scope:
        x = convert_to_tensor(diagonal, name="diagonal")
        if x.dims is not None and len(x.dims) <= 1:
            return matrix_diag(x, scope)
        return reshape(matrix_diag(reshape(x, [-1])), concat([shape(x), shape(x)], 0), scope)


def diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The opposite of `diag`."""
    with name_scope(name, "DiagPart", [input]) as scope:
        x = convert_to_tensor(input)
        if x.dims is not None and not shapes.compatible(x.dims, x.dims[: len(x.dims) // 2] * 2):
            raise ValueError(f"The two halves of the shape of {x!r} must be equal.")
        half = shape(x)[: rank(x) // 2]
        side = reduce_prod(half)
        return reshape(matrix_diag_part(reshape(x, [side, side])), half, scope)


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    with name_scope(name, "Trace", [x]) as scope:
        return reduce_sum(matrix_diag_part(x), [-1], name=scope)


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: TensorLike = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a stack of them."""
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        if num_columns is None:
            matrix = matrix_diag(ones([num_rows], dtype))
        else:
            matrix = one_hot(range_(num_rows), num_columns, dtype=dtype)
        if batch_shape is None:
            return matrix
        return broadcast_to(matrix, concat([batch_shape, shape(matrix)], 0))


def matrix_band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    """`input` with only so many diagonals kept below and above the main one; -1 keeps all."""
    return apply("MatrixBandPart", input, num_lower, num_upper, name=name)


def _band_part(x: Array, num_lower: Array, num_upper: Array) -> Array:
    rows, columns = x.shape[-2:]
    in_band = np.tri(rows, columns, columns if num_upper < 0 else int(num_upper), bool)
    if num_lower >= 0:
        in_band &= ~np.tri(rows, columns, -1 - int(num_lower), bool)
    return np.where(in_band, x, np.zeros((), x.dtype))


define_op(
    "MatrixBandPart",
    "input num_lower:#Tindex num_upper:#Tindex",
    kernel=_band_part,
    rule=lambda x, num_lower, num_upper: Spec(x.dtype, with_least_rank(x, 2)),
    gradient=lambda op, grad: [matrix_band_part(grad, *op.inputs[1:]), None, None],
)
