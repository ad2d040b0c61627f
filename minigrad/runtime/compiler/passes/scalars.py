"""NumPy computes with a scalar ten times as quickly as with an array of one element."""

from __future__ import annotations

import numpy as np

from minigrad.core import shapes
from minigrad.runtime.compiler.program import RESHAPE, Call, Program, Value, Write
from minigrad.runtime.compiler.tracing import Traced, as_scalar, call_ufunc


def use_scalars(program: Program) -> None:
    """Take the element out of each array that has only one, and put it back only at the end."""

    def is_lone(x: Value) -> bool:
        return x.size == 1 and x.dims != () and x.constant is None

    def with_scalars(call: Call) -> list[Value] | None:
        ufunc = call.function
        if not isinstance(ufunc, np.ufunc) or not any(map(is_lone, call.args)):
            return None
        dims = call.results[0].dims
        if not all(shapes.is_full(x.dims) for x in [*call.args, *call.results]):
            return None
        operands = [as_scalar(program, x) if x.size == 1 and x.dims else x for x in call.args]
        return [Traced(program, call_ufunc(program, ufunc, *operands)).reshape(dims).value]

    program.rewrite(with_scalars)
    given_away = {x for call in program.calls for x in call.args[: call.overwrites]}
    for name, value in list(program.stores.items()):
        scalar = value.call.args[0] if value.call and value.made_by(RESHAPE) else None
        if scalar is not None and scalar.dims == () and program.loads[name] not in given_away:
            scalar.tensor = program.stores.pop(name).tensor
            program.writes.append(Write(program.loads[name], (0,) * len(value.dims or ()), scalar))
