"""Inverses, determinants and factorisations of matrices, by NumPy's LAPACK."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, apply_op, convert_alike
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import div_no_nan
from minigrad.ops.constants import or_zeros, zeros_like
from minigrad.ops.diagonals import (
    eye,
    matrix_band_part,
    matrix_diag,
    matrix_diag_part,
    matrix_transpose,
)
from minigrad.ops.elementary import log
from minigrad.ops.matmul import matmul
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import same_size, with_least_rank
from minigrad.ops.shaping import cast

__all__ = [
    "cholesky",
    "cholesky_solve",
    "logdet",
    "matrix_determinant",
    "matrix_inverse",
    "matrix_solve",
    "matrix_solve_ls",
    "matrix_triangular_solve",
    "qr",
    "self_adjoint_eig",
    "self_adjoint_eigvals",
    "svd",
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


def matrix_solve_ls(
    matrix: TensorLike,
    rhs: TensorLike,
    l2_regularizer: TensorLike = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    """The least-squares `x`, or the shortest if many fit. The matrix's shape must be known."""
    with name_scope(name, "matrix_solve_ls", [matrix, rhs]):
        matrix, rhs = convert_alike(matrix=matrix, rhs=rhs)
        rows, columns = map(int, matrix.shape[-2:])
        if not fast:  # which also copes with dependent columns, and has no regularizer
            s, u, v = svd(matrix)
            noise = s[..., :1] * float(np.finfo(s.dtype.numpy).eps * max(rows, columns))
            kept = s * cast(s > noise, s.dtype)
            return matmul(v, div_no_nan(matmul(u, rhs, transpose_a=True), kept[..., None]))
        is_tall = rows >= columns
        gram = matmul(matrix, matrix, transpose_a=is_tall, transpose_b=not is_tall)
        ridge = cast(l2_regularizer, matrix.dtype) * eye(min(rows, columns), dtype=matrix.dtype)
        factor = cholesky(gram + ridge)
        if is_tall:
            return cholesky_solve(factor, matmul(matrix, rhs, transpose_a=True))
        return matmul(matrix, cholesky_solve(factor, rhs), transpose_a=True)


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


def logdet(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of a positive definite matrix's determinant, which does not overflow."""
    with name_scope(name, "logdet", [matrix]):
        return reduce_sum(2 * log(matrix_diag_part(cholesky(matrix))), -1)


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


def qr(
    input: TensorLike, full_matrices: bool = False, name: str | None = None
) -> tuple[Tensor, ...]:
    """`Q` with orthonormal columns and an upper triangular `R`, for which `Q R` is `input`."""
    return apply_op("Qr", input, name=name, full_matrices=full_matrices).values()


def _factor_specs(x: Spec, full_matrices: bool, *patterns: str) -> list[Spec]:
    """The input is m by n, and k is the smaller. M and N are k too, unless `full_matrices`."""
    dims = with_least_rank(x, 2)
    if dims is None:
        return [Spec(x.dtype, None) for _ in patterns]
    *stack, m, n = dims
    k = None if m is None or n is None else min(m, n)
    sizes = {"m": m, "n": n, "k": k, "M": m if full_matrices else k, "N": n if full_matrices else k}
    return [Spec(x.dtype, (*stack, *[sizes[letter] for letter in each])) for each in patterns]


def _qr_gradient(op: Operation, *grads: Tensor | None) -> list[Tensor]:
    """Seeger et al., "Auto-differentiating linear algebra" (2017)."""
    (q, r), (for_q, for_r) = op.outputs, or_zeros(op, grads)
    if r.dims is not None and not shapes.compatible(r.dims[-1:], r.dims[-2:-1]):
        raise NotImplementedError("qr has a gradient only where R is square.")
    inner = matmul(r, for_r, transpose_b=True) - matmul(for_q, q, transpose_a=True)
    lower = matrix_band_part(inner, -1, 0)
    total = for_q + matmul(q, 2 * _symmetric(lower) - matrix_band_part(inner, 0, 0))
    return [matrix_transpose(matrix_solve(r, matrix_transpose(total)))]


_define_linalg(
    "Qr",
    "input",
    kernel=lambda x, full_matrices: tuple(
        np.linalg.qr(x, "complete" if full_matrices else "reduced")
    ),
    rule=lambda x, full_matrices: _factor_specs(x, full_matrices, "mM", "Mn"),
    gradient=_qr_gradient,
)


def svd(
    tensor: TensorLike,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Any:
    """The singular values `s`, falling, and `U` and `V`, up to sign: `tensor` is `U diag(s) Vᵀ`."""
    op = apply_op("Svd", tensor, name=name, full_matrices=full_matrices and compute_uv)
    return op.values() if compute_uv else op.outputs[0]


def _svd(x: Array, full_matrices: bool) -> tuple[Array, ...]:
    u, s, v_transposed = np.linalg.svd(x, full_matrices)
    return s, u, v_transposed.mT


def _svd_gradient(op: Operation, *grads: Tensor | None) -> list[Tensor]:
    """Townsend, "Differentiating the singular value decomposition" (2016)."""
    if op.attrs["full_matrices"]:
        raise NotImplementedError("svd has a gradient only without full_matrices.")
    (s, u, v), (for_s, for_u, for_v) = op.outputs, or_zeros(op, grads)
    row = s[..., None, :]
    gaps = row * row - (s * s)[..., None]

    def through(vectors: Tensor, grad: Tensor, others: Tensor) -> Tensor:
        """Singular vectors can turn among themselves, or out of the space that they span."""
        inside = matmul(vectors, grad, transpose_a=True)
        among = matmul(vectors, div_no_nan(inside - matrix_transpose(inside), gaps)) * row
        outward = div_no_nan(grad - matmul(vectors, inside), row)
        return matmul(among + outward, others, transpose_b=True)

    total = matmul(u * for_s[..., None, :], v, transpose_b=True)
    return [total + through(u, for_u, v) + matrix_transpose(through(v, for_v, u))]


_define_linalg(
    "Svd",
    "input",
    kernel=_svd,
    rule=lambda x, full_matrices: _factor_specs(x, full_matrices, "k", "mM", "nN"),
    gradient=_svd_gradient,
)
