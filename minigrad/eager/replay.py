"""The quick way back along a tape that has been seen before.

A tape is a graph, written down as it ran. When the same one comes up step after step, the backward
walk is done once on a real graph, and compiled. The tape's values are then only fed to that.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from minigrad.autodiff.backward import backpropagate, seed_for
from minigrad.core.apply import add_op
from minigrad.core.graph import Graph
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.registry import OPS
from minigrad.core.tensor import Operation, Tensor
from minigrad.eager.tensors import EagerTensor
from minigrad.ops.constants import constant, placeholder
from minigrad.runtime.arguments import read_fetches
from minigrad.runtime.session import Session

# Compiling costs about as much as this many walks, so it waits until they have been spent.
WALKS_BEFORE_COMPILING = 8
_LONGEST_TAPE = 2000
_LONGEST_SHAPE_VECTOR = 8


def replay(ops: Sequence[Operation], ys: list[Tensor], xs: list[Tensor]) -> list[Any] | None:
    """The gradients of `ys` for `xs`, or None if they are left to the backward walk."""
    if len(ops) > _LONGEST_TAPE:
        return None
    numbers: dict[Tensor, int] = {}
    form: list[Any] = []
    for op in ops:
        form += op.op_def, *op.attrs.values()
        for x in (*op.inputs, *op.outputs):
            if x not in numbers:
                numbers[x] = len(numbers)
                form += x.dtype, x.dims, x.dtype.is_integer and _shape_vector(x)
            form.append(numbers[x])
    form += len(ys), *map(numbers.get, ys), *map(numbers.get, xs)
    try:
        backward = _backward_for(tuple(form))
    except TypeError:  # an attribute has no hash
        return None
    backward.walks += 1
    if backward.walks == WALKS_BEFORE_COMPILING + 1 and _follows_from_form(ops, numbers, ys + xs):
        backward.compile(ops, list(numbers), ys, xs)
    return None if backward.session is None else backward.run(list(numbers))


def _shape_vector(x: Tensor) -> bytes | None:
    """A few integers may be a shape or axes, which the compiler does better to know."""
    is_short = x.known is not None and x.known.size <= _LONGEST_SHAPE_VECTOR
    return x.known.tobytes() if x.known is not None and is_short else None


def _follows_from_form(ops: Sequence[Operation], on_tape: Any, ends: list[Tensor]) -> bool:
    """A user's gradient function may look at values, or at anything else, so it must run anew."""
    return all(x in on_tape and x.dtype.is_floating for x in ends) and all(
        op.op_def is OPS.get(op.type) and op.op_def.trusted and not op.op_def.num_updated
        for op in ops
    )


class _Backward:
    """The compiled gradients of one form of tape. It keeps none of the tape's tensors."""

    walks = 0
    session: Session | None = None

    def compile(
        self, ops: Sequence[Operation], tensors: list[Tensor], ys: list[Tensor], xs: list[Tensor]
    ) -> None:
        with Graph().as_default() as graph:
            twins = {x: _stand_in(x) for x in tensors}
            for op in ops:
                again = add_op(graph, op.op_def, [twins[x] for x in op.inputs], op.attrs, op.type)
                for y, twin in zip(op.outputs, again.outputs, strict=True):
                    twin.set_shape(y.dims)
                    twins[y] = twin
            forward = graph.get_operations()
            seeds = [(twins[y], seed_for(twins[y], None)) for y in ys]
            self.grads = backpropagate(forward, seeds, [twins[x] for x in xs])
        self.fetches = [grad for grad in self.grads if grad is not None]
        used: set[Any] = {x for op in graph.get_operations()[len(forward) :] for x in op.inputs}
        used.update(read_fetches(graph, self.fetches))
        self.fed = {
            twins[x]: number
            for number, x in enumerate(tensors)
            if twins[x] in used and twins[x].op.type != "Const"
        }
        if any(tensors[number].known is None for number in self.fed.values()):
            return  # a rule looks at a variable itself, of which the tape holds no value
        # Without this pass, which changes rounding, the numbers stay those of the walk.
        self.session = Session(graph=graph, skip_passes=["gather_factors"])

    def run(self, tensors: list[Tensor]) -> list[Any]:
        assert self.session is not None
        feeds = {twin: tensors[number].known for twin, number in self.fed.items()}
        values, graph = iter(self.session.run(self.fetches, feeds)), tensors[0].graph
        return [None if g is None else _eager(graph, g, next(values)) for g in self.grads]


def _stand_in(x: Tensor) -> Tensor:
    is_fixed = x.dtype.is_integer and _shape_vector(x) is not None
    return constant(x.known) if is_fixed else placeholder(x.dtype.base_dtype, x.dims)


def _eager(graph: Graph, grad: Any, value: Any) -> Any:
    if isinstance(grad, Tensor):
        return EagerTensor(graph, grad.dtype, np.asarray(value))
    parts = zip((grad.values, grad.indices, grad.dense_shape), value, strict=True)
    return IndexedSlices(*[_eager(graph, part, v) for part, v in parts if part is not None])


@lru_cache(maxsize=32)
def _backward_for(form: Any) -> _Backward:
    return _Backward()
