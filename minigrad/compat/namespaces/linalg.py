"""`tf.linalg`: shorter names for the functions on matrices."""

# ruff: noqa: F403, F405
import minigrad as _tf
from minigrad.nn import l2_normalize as l2_normalize
from minigrad.ops.contraction import *
from minigrad.ops.linalg import *
from minigrad.ops.matmul import *

band_part, set_diag = _tf.matrix_band_part, _tf.matrix_set_diag
diag, diag_part = _tf.matrix_diag, _tf.matrix_diag_part
tensor_diag, tensor_diag_part = _tf.diag, _tf.diag_part
det, inv = matrix_determinant, matrix_inverse
eigh, eigvalsh = self_adjoint_eig, self_adjoint_eigvals
solve, triangular_solve, lstsq = matrix_solve, matrix_triangular_solve, _tf.matrix_solve_ls
transpose = matrix_transpose = _tf.matrix_transpose
cross, eye, global_norm, norm, trace = _tf.cross, _tf.eye, _tf.global_norm, _tf.norm, _tf.trace
