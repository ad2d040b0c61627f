"""The ops that hold sub-graphs: `If`, which runs one of two, and `Call`, which runs its only one.

Such an op's inputs are the variables that it updates, then its other inputs. Its outputs are those
variables' new values, its results, and what its gradient could not compute again.
"""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from minigrad.autodiff.backward import backpropagate
from minigrad.control.subgraph import SubGraph
from minigrad.core import shapes
from minigrad.core.apply import add_op
from minigrad.core.context import get_default_graph, name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.ops.arithmetic import add_n
from minigrad.ops.constants import zeros_like
from minigrad.ops.shaping import identity
from minigrad.runtime.session import Session
from minigrad.runtime.state import State


class Body:
    """A traced sub-graph, with its results, and the outer tensors given for its arguments."""

    def __init__(
        self, graph: SubGraph, results: list[Tensor], arguments: dict[Tensor, Tensor] | None = None
    ) -> None:
        self.graph, self.results = graph, results
        self.ops = ancestors([*results, *graph.effects])
        used = {y for op in self.ops for y in op.outputs}
        sources = graph.stands_for | (arguments or {})
        self.sources = {inner: outer for inner, outer in sources.items() if inner in used}
        self.updated = {
            variable.outputs[0]
            for op in self.ops
            for x in op.inputs[: op.op_def.num_updated]
            if (variable := x.op.variable) is not None
        }
        # The gradient computes the body again, but cannot draw the same random numbers, or see
        # a variable as it was.
        self.saved = [
            y
            for op in self.ops
            if not op.op_def.pure or not self.updated.isdisjoint(op.inputs)
            for y in op.outputs
        ]

    def bind(self, inputs: list[Tensor]) -> None:
        """From here on the body knows its inputs by position, and keeps no outer tensor alive."""
        self.position_of = {inner: inputs.index(outer) for inner, outer in self.sources.items()}
        self.sources = {}


def call(bodies: Sequence[Body], predicate: Tensor | None, name: str, **record: Any) -> Operation:
    """Add the op that runs `bodies[0]`, or `bodies[1]` if there is a predicate and it is false."""
    graph = get_default_graph()
    updated = [
        outer for body in bodies for inner, outer in body.sources.items() if inner in body.updated
    ]
    updated = list(dict.fromkeys(updated))
    others = [outer for body in bodies for outer in body.sources.values() if outer not in updated]
    inputs = [*updated, *dict.fromkeys(others), *([] if predicate is None else [predicate])]
    for body in bodies:
        body.bind(inputs)
    op_def = replace(
        _CALL if predicate is None else _IF,
        signature=" ".join(["variable:&any"] * len(updated) + ["inputs:any*"]),
        side_effects=any(op.op_def.side_effects for body in bodies for op in body.ops),
        takes_uninitialized=0 if predicate is None else len(inputs) - 1,
        **record,
    )
    with graph.control_dependencies([op for body in bodies for op in body.graph.outer_waits]):
        return add_op(graph, op_def, inputs, {"bodies": bodies, "updates": len(updated)}, name)


def results_of(op: Operation) -> list[Tensor]:
    return op.outputs[op.attrs["updates"] :][: len(op.attrs["bodies"][0].results)]


def _rule(*inputs: Spec, bodies: Sequence[Body], updates: int) -> list[Spec]:
    if len(bodies) > 1 and inputs[-1].dims not in (None, (), (1,)):
        raise ValueError(
            "the predicate must be one true or false; to choose by element, use tf.where"
        )
    outputs = [Spec(x.dtype, x.dims) for x in inputs[:updates]]
    for choices in zip(*(body.results for body in bodies), strict=True):
        outputs.append(Spec(choices[0].dtype, reduce(shapes.common, [y.dims for y in choices])))
    return outputs + [Spec(y.dtype, y.dims) for body in bodies for y in body.saved]


class _Sessions:
    """Each body runs in a session of its own, with its own plans and random streams."""

    def __init__(self, op: Operation, state: State) -> None:
        bodies = op.attrs["bodies"]
        self.sessions = [Session(graph=body.graph, executor=state.executor) for body in bodies]

    def __deepcopy__(self, memo: Any) -> _Sessions:
        twin = copy.copy(self)
        twin.sessions = [session.fork() for session in self.sessions]
        return twin


def _kernel(kept: _Sessions, *inputs: Array, bodies: Sequence[Body], updates: int) -> list[Any]:
    taken = 0 if len(bodies) == 1 or inputs[-1] else 1
    body, session = bodies[taken], kept.sessions[taken]
    given = {x: inputs[place] for x, place in body.position_of.items() if inputs[place] is not None}
    variables = [inner for inner in body.position_of if inner in body.updated]
    if variables:
        session.load({inner: given.pop(inner) for inner in variables if inner in given})
    fetched = session.run([*variables, *body.results, *body.saved, *body.graph.effects], given)
    outputs, values = list(inputs[:updates]), iter(fetched)
    for inner in variables:
        outputs[body.position_of[inner]] = next(values)
    outputs += [next(values) for _ in body.results]
    for other in bodies:
        outputs += [next(values) if other is body else _filler(y) for y in other.saved]
    return outputs


def _filler(y: Tensor) -> Array:
    """What stands in for a value of the branch not taken. Nothing looks at it."""
    return np.zeros([size or 0 for size in y.dims or ()], y.dtype.numpy)


class _GradientGraph(SubGraph):
    """The gradient of a body. It gets the body's tensors by building their ops again."""

    def __init__(self, op: Operation, body: Body, outputs: list[tuple[Tensor, int]]) -> None:
        super().__init__(get_default_graph())
        self._body = body
        self._outside = {y: op.outputs[position] for y, position in outputs if y in body.saved}
        self._outside |= {
            inner: op.inputs[position] for inner, position in body.position_of.items()
        }
        self._again: dict[Tensor, Tensor] = {}

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is not self._body.graph:
            return super().capture(tensor)
        if tensor in self._outside:
            return super().capture(self._outside[tensor])
        for op in ancestors([tensor], ChainMap(self._outside, self._again), control=False):
            again = self.create_op(op.op_def, op.inputs, op.attrs, "again")
            self._again.update(zip(op.outputs, again.outputs, strict=True))
        return self._again[tensor]


def gradient_of_call(op: Operation, *grads: Tensor | None) -> list[Tensor | None]:
    """The same kind of op again, holding the gradient of each body."""
    bodies: Sequence[Body] = op.attrs["bodies"]
    graphs, found = [], []
    first_saved = op.attrs["updates"] + len(bodies[0].results)
    with name_scope("backward") as scope:
        for body in bodies:
            outputs = [(y, op.attrs["updates"] + i) for i, y in enumerate(body.results)]
            outputs += [(y, first_saved + i) for i, y in enumerate(body.saved)]
            first_saved += len(body.saved)
            graphs.append(_GradientGraph(op, body, outputs))
            with graphs[-1].tracing():
                seeds = [(y, _seed(g, y)) for y, i in outputs if (g := grads[i]) is not None]
                for_inputs = backpropagate(body.ops, seeds, list(body.position_of))
            pairs = zip(body.position_of.values(), for_inputs, strict=True)
            found.append([(position, grad) for position, grad in pairs if grad is not None])
        positions = sorted({position for pairs_found in found for position, _ in pairs_found})
        backward = []
        for graph, pairs_found in zip(graphs, found, strict=True):
            with graph.tracing():
                totals = [
                    _total(op.inputs[p], [g for q, g in pairs_found if q == p]) for p in positions
                ]
                backward.append(Body(graph, list(map(graph.as_result, totals))))
        if not positions:
            return [None] * len(op.inputs)
        results = results_of(call(backward, op.inputs[-1] if len(bodies) > 1 else None, scope))
    by_position = dict(zip(positions, results, strict=True))
    return [by_position.get(position) for position in range(len(op.inputs))]


def _seed(grad: Tensor, y: Tensor) -> Tensor:
    """A copy of its own for each body, since each may know something else about its shape."""
    seed = identity(grad)
    seed.set_shape(y.dims)
    return seed


def _total(x: Tensor, grads: list[Any]) -> Any:
    return add_n(grads) if grads else zeros_like(x)


_IF, _CALL = (
    define_op(
        op_type,
        "inputs:any*",
        kernel=_kernel,
        rule=_rule,
        gradient=gradient_of_call,
        state=_Sessions,
        trusted=False,
    )
    for op_type in ("If", "Call")
)
