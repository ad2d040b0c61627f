"""Write results into arrays that are no longer needed, and update variables in place."""

from __future__ import annotations

from minigrad.core import shapes
from minigrad.runtime.compiler.passes.copies import is_new
from minigrad.runtime.compiler.program import Program


def reuse_buffers(program: Program) -> None:
    """Give each ufunc, as its `out`, an input that dies with it.

    Feeds and constants are never written to. A variable is written to only by its own update's
    last step, so an interrupted run leaves it with its old value or its new one.
    """
    last_use = program.last_uses()
    old_value_of = {new: program.loads.get(name) for name, new in program.stores.items()}
    for position, call in enumerate(program.calls):
        if not call.is_ufunc or not call.results[0].dims:
            continue
        result, is_update = call.results[0], call.op is not None and call.op.op_def.num_updated
        variable = old_value_of.get(result) if is_update else None
        own = [x for x in call.inputs if x is variable]
        for x in own + [x for x in call.inputs if is_new(x)]:
            fits = x.dtype == result.dtype and x.dims == result.dims
            is_largest = shapes.is_full(x.dims) or not any(
                shapes.may_stretch(x.dims, other.dims) for other in call.args if other is not x
            )
            if fits and is_largest and last_use[x] == position:
                call.out = x
                break
