"""Compute nothing twice."""

from __future__ import annotations

from typing import Any

from minigrad.runtime.compiler.program import Call, Program, Value, constant_key


def share_subexpressions(program: Program) -> None:
    """Replace a call that repeats an earlier one, on the same inputs, by that one's results."""
    earlier: dict[Any, Call] = {}

    def share(call: Call) -> list[Value] | None:
        if not call.pure or call.overwrites:
            return None
        key = (call.function, *map(_identity, call.args), repr(call.kwargs) if call.kwargs else "")
        first = earlier.setdefault(key, call)
        return None if first is call else first.results

    program.rewrite(share)


def _identity(arg: Any) -> Any:
    if type(arg) is not Value:
        return repr(arg)  # slices cannot be hashed before Python 3.12
    return arg if arg.constant is None else constant_key(arg)
