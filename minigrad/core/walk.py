"""Walks over a graph. None of them recurses, so a graph may be as deep as memory allows."""

from __future__ import annotations

from collections.abc import Container, Iterable

from minigrad.core.tensor import Operation, Tensor


def ancestors(
    targets: Iterable[Tensor | Operation], given: Container[Tensor] = (), control: bool = True
) -> list[Operation]:
    """The ops that `targets` need, in the order they were built. `given` tensors need none."""
    found: set[Operation] = set()
    pending = list(targets)
    while pending:
        item = pending.pop()
        if item in given:
            continue
        op = item.op if isinstance(item, Tensor) else item
        if op not in found and not (len(op.outputs) == 1 and op.outputs[0] in given):
            found.add(op)
            pending += op.inputs
            pending += op.control_inputs if control else ()
    return sorted(found, key=lambda op: op.index)
