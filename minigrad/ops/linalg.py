"""Inverses, determinants and factorisations of square matrices, by NumPy's LAPACK."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, apply_op
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import div_no_nan
from minigrad.ops.constants import zeros_like
from minigrad.ops.diagonals import matrix_band_part, matrix_diag, matrix_transpose
from minigrad.ops.matmul import matmul
from minigrad.ops.rules import same_size, with_least_rank

__all__ = [
    "cholesky",
    "cholesky_solve",
    "matrix_determinant",
    "matrix_inverse",
    "matrix_solve",
    "matrix_triangular_solve",
    "self_adjoint_eig",
    "self_adjoint_eigvals",
]

_define_linalg = partial(define_op, dtypes={dtypes.float32, dtypes.float64}, refuses_values=True)


def _square_rule(x: Spec, **_: Any) -> Spec:
    dims = with_least_rank(x, 2)
    if dims is None:
        return Spec(x.dtype, None)
    side = same_size(dims[-2], dims[-1], "the matrix's rows and columns")
    return Spec(x.dtype, (*dims[:-2], side, side))


def _symmetric(x: Tensor) -> Any:
    return 0.5 * (x + matrix_transpose(x))


def matrix_inverse(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix or, with `adjoint`, of its transpose."""
    return apply("MatrixInverse", input, name=name, adjoint=adjoint)


def _inverse_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    inverse = op.outputs[0]
    result = -matmul(inverse, matmul(grad, inverse, transpose_b=True), transpose_a=True)
    return [matrix_transpose(result) if op.attrs["adjoint"] else result]


_define_linalg(
    "MatrixInverse",
    "input",
    kernel=lambda x, adjoint: np.linalg.inv(x.mT if adjoint else x),
    rule=_square_rule,
    gradient=_inverse_gradient,
)


def matrix_determinant(input: TensorLike, name: str | None = None) -> Tensor:
    return apply("MatrixDeterminant", input, name=name)


def _determinant_rule(x: Spec) -> Spec:
    dims = _square_rule(x).dims
    return Spec(x.dtype, dims and dims[:-2])


def _determinant_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    return [(grad * op.outputs[0])[..., None, None] * matrix_inverse(op.inputs[0], adjoint=True)]


_define_linalg(
    "MatrixDeterminant",
    "input",
    kernel=lambda x: np.linalg.det(x),
    rule=_determinant_rule,
    gradient=_determinant_gradient,
)


def matrix_solve(
    matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The `x` for which `matmul(matrix, x)` is `rhs`."""
    return apply("MatrixSolve", matrix, rhs, name=name, adjoint=adjoint)


def _solve_rule(matrix: Spec, rhs: Spec, adjoint: bool) -> Spec:
    left, right = _square_rule(matrix).dims, with_least_rank(rhs, 2, "the right-hand side")
    return Spec(rhs.dtype, shapes.merge(left and (*left[:-1], None), right))


def _solve_gradient(op: Operation, grad: Tensor) -> list[Any]:
    adjoint, solution = op.attrs["adjoint"], op.outputs[0]
    for_rhs = matrix_solve(op.inputs[0], grad, not adjoint)
    left, right = (solution, for_rhs) if adjoint else (for_rhs, solution)
    return [lambda: -matmul(left, right, transpose_b=True), for_rhs]


_define_linalg(
    "MatrixSolve",
    "matrix rhs",
    kernel=lambda matrix, rhs, adjoint: np.linalg.solve(matrix.mT if adjoint else matrix, rhs),
    rule=_solve_rule,
    gradient=_solve_gradient,
    strict_shapes=True,
)


def matrix_triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """`matrix_solve`, reading only the lower or the upper triangle of `matrix`."""
    with name_scope(name, "MatrixTriangularSolve", [matrix, rhs]) as scope:
        triangle = matrix_band_part(matrix, -1, 0) if lower else matrix_band_part(matrix, 0, -1)
        return matrix_solve(triangle, rhs, adjoint, scope)


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    """The lower triangular `L` for which `L Lᵀ` is `input`, which must be positive definite."""
    return apply("Cholesky", input, name=name)


def _cholesky_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    """Murray, "Differentiation of the Cholesky decomposition" (2016)."""
    factor = op.outputs[0]
    inverse, product = matrix_inverse(factor), matmul(factor, grad, transpose_a=True)
    lower = matrix_band_part(product, -1, 0) - 0.5 * matrix_band_part(product, 0, 0)
    return [_symmetric(matmul(matmul(inverse, lower, transpose_a=True), inverse))]


_define_linalg(
    "Cholesky",
    "input",
    kernel=lambda x: np.linalg.cholesky(x),
    rule=_square_rule,
    gradient=_cholesky_gradient,
)


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """`matrix_solve`, given the matrix's Cholesky factor."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)


def self_adjoint_eig(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, ...]:
    """A symmetric matrix's eigenvalues, rising, and its eigenvectors as columns, up to sign."""
    return apply_op("SelfAdjointEigV2", tensor, name=name).values()


def self_adjoint_eigvals(tensor: TensorLike, name: str | None = None) -> Tensor:
    return self_adjoint_eig(tensor, name)[0]


def _eig(x: Array) -> tuple[Array, ...]:
    return tuple(np.linalg.eigh(x))


def _eig_rule(x: Spec) -> list[Spec]:
    vectors = _square_rule(x)
    return [Spec(x.dtype, vectors.dims and vectors.dims[:-1]), vectors]


def _eig_gradient(
    op: Operation, for_values: Tensor | None, for_vectors: Tensor | None
) -> list[Any]:
    values, vectors = op.outputs
    inner = matrix_diag(zeros_like(values) if for_values is None else for_values)
    if for_vectors is not None:
        gaps = values[..., None, :] - values[..., :, None]
        inner += div_no_nan(matmul(vectors, for_vectors, transpose_a=True), gaps)
    full = _symmetric(matmul(vectors, matmul(inner, vectors, transpose_b=True)))
    # Only the lower triangle is read, so it takes the upper one's share too.
    return [2 * matrix_band_part(full, -1, 0) - matrix_band_part(full, 0, 0)]


_define_linalg("SelfAdjointEigV2", "input", kernel=_eig, rule=_eig_rule, gradient=_eig_gradient)
