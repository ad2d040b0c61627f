"""Updates to some rows of a variable, which cost nothing for the other rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.apply import apply
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.gathering import update_rows
from minigrad.ops.rules import check_indices, with_least_rank
from minigrad.ops.state import UPDATES_STATE

__all__ = ["scatter_add", "scatter_sub", "scatter_update"]


def _rows_rule(ref: Spec, indices: Spec, updates: Spec) -> Spec:
    dims = with_least_rank(ref, 1, "the variable")
    if dims is not None and indices.dims is not None and updates.dims != ():
        shapes.merge(indices.dims + dims[1:], updates.dims)
    return Spec(ref.dtype, dims)


def _scatter(op_type: str, ufunc: np.ufunc | None, verb: str) -> Callable[..., Tensor]:
    def function(
        ref: Any,
        indices: TensorLike,
        updates: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return apply(op_type, ref, indices, updates, name=name)

    def kernel(variable: Array, indices: Array, updates: Array) -> Array:
        check_indices(indices, len(variable))
        if ufunc is not None:
            return update_rows(ufunc, variable, indices, updates)
        variable[indices] = updates
        return variable

    function.__name__ = function.__qualname__ = op_type.lower().replace("scatter", "scatter_")
    function.__doc__ = f"An op that, when run, {verb} the rows `indices` of the variable `ref`."
    define_op(
        op_type,
        "ref:&T indices:#Tindices updates",
        kernel=kernel,
        rule=_rows_rule,
        gradient=UPDATES_STATE,
        strict_shapes=True,
        refuses_values=True,
    )
    return function


scatter_update = _scatter("ScatterUpdate", None, "puts `updates` in")
scatter_add = _scatter("ScatterAdd", np.add, "adds `updates` to")
scatter_sub = _scatter("ScatterSub", np.subtract, "subtracts `updates` from")
