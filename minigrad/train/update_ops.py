"""Turning an optimizer's formula into ops: one for dense gradients, and one for a few rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from minigrad.core import shapes
from minigrad.core.dtypes import FLOATS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.ops.rules import all_alike, check_indices, with_least_rank, with_rank
from minigrad.ops.state import UPDATES_STATE

_define = partial(define_op, gradient=UPDATES_STATE, dtypes=FLOATS, strict_shapes=True)


def define_update(
    op_type: str, variables: str, others: str, formula: Callable[..., Any], sparse: bool = False
) -> None:
    """Define an op whose `formula(*variables, *others)` gives the variables' new values.

    One of `others` is the gradient, `grad`, and the rest are scalars. With `sparse`, there is also
    an op that takes `indices` after `grad`, and applies the formula to those rows alone.
    """
    count, names = len(variables.split()), others.split()
    grad_at = count + names.index("grad")
    refs = " ".join(f"{name}:&T" for name in variables.split())

    def rule(*inputs: Spec, **_: Any) -> Any:
        for scalar in inputs[count:grad_at] + inputs[grad_at + 1 :]:
            with_rank(scalar, 0, "the learning rate and each other setting")
        updated = all_alike(*inputs[:count], inputs[grad_at])
        return [updated] * count if count > 1 else updated

    _define(op_type, f"{refs} {others}", kernel=formula, rule=rule)
    if not sparse:
        return
    indices_at = grad_at + 1

    def sparse_rule(*inputs: Spec, **attrs: Any) -> Any:
        dims = with_least_rank(inputs[0], 1, "the variable")
        rows = with_rank(inputs[indices_at], 1, "indices")
        shapes.merge(dims and rows + dims[1:], inputs[grad_at].dims)
        return rule(*inputs[:grad_at], inputs[0], *inputs[indices_at + 1 :])

    def on_rows(*arrays: Array, **attrs: Any) -> Any:
        whole, rows = arrays[:count], arrays[indices_at]
        check_indices(rows, len(whole[0]))
        rest = arrays[count:indices_at] + arrays[indices_at + 1 :]
        new_rows = formula(*[x.take(rows, 0) for x in whole], *rest, **attrs)
        for x, new in zip(whole, new_rows, strict=True):
            x[rows] = new
        return whole

    with_indices = others.replace("grad", "grad indices:#Tindices")
    _define(f"Sparse{op_type}", f"{refs} {with_indices}", kernel=on_rows, rule=sparse_rule)
