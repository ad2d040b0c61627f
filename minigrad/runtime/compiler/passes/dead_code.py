"""Leave out what nothing needs any more."""

from __future__ import annotations

from minigrad.runtime.compiler.program import Program


def drop_unused(program: Program) -> None:
    """Drop the calls that lead to no fetch and no variable, as one needed only for its shape."""
    needed, kept = set(program.outputs()), []
    for call in reversed(program.calls):
        if not call.pure or call.may_refuse or not needed.isdisjoint(call.results):
            kept.append(call)
            needed.update(call.inputs)
    program.calls = kept[::-1]
    program.loads = {name: value for name, value in program.loads.items() if value in needed}
