"""Products and factorisations."""

from ops.arguments import (
    Case,
    definite,
    either,
    indices,
    raw,
    real,
)

import minigrad as tf


def squared(function):
    """Eigenvectors and singular vectors are known only up to their sign."""
    return lambda x: [tf.square(part) for part in function(x)]


CASES = [
    Case("Qr", tf.qr, real("b 3 N")),
    Case("Svd", squared(tf.svd), real("b M N")),
    raw("MatMul", real("m k"), real("k n"), transpose_a=False, transpose_b=False),
    raw("MatMul", real("k m"), real("k n"), transpose_a=True, transpose_b=False),
    raw("MatMul", real("m k"), real("n k"), transpose_a=False, transpose_b=True),
    raw("MatMul", real("k m"), real("n k"), transpose_a=True, transpose_b=True),
    Case("BatchMatMulV2", tf.matmul, real("~ 1 m k"), real("~ b k n")),
    Case("BatchMatMulV2", tf.matmul, real("b n n"), real("n n"), either, either),
    Case("MatrixDiag", tf.matrix_diag, real("... n")),
    Case("MatrixDiagPart", tf.matrix_diag_part, real("b m n")),
    Case(
        "MatrixBandPart",
        tf.matrix_band_part,
        real("b m n"),
        indices("", "1", -1),
        indices("", "1", -1),
    ),
    Case("MatrixInverse", tf.matrix_inverse, definite("b n n"), adjoint=either),
    Case("MatrixDeterminant", tf.matrix_determinant, definite("b n n")),
    Case("MatrixSolve", tf.matrix_solve, definite("b n n"), real("b n m"), adjoint=either),
    # As in TensorFlow, the gradient takes the input to be symmetric.
    Case("Cholesky", lambda x: tf.cholesky(x + tf.matrix_transpose(x)), definite("b n n")),
    Case(
        "SelfAdjointEigV2",
        squared(tf.self_adjoint_eig),
        definite("b n n"),
    ),
]
