"""One trace of a `tf.function`: the graph that its Python built, and the ways to run it."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from minigrad.control.calls import Body, call, gradient_of_call, results_of
from minigrad.control.subgraph import OrderedGraph
from minigrad.core import nest
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import get_default_graph, name_scope
from minigrad.core.graph import Graph, defaults
from minigrad.core.registry import OpDef, Spec
from minigrad.core.tensor import Operation, Tensor
from minigrad.eager.mode import EAGER
from minigrad.eager.tensors import EagerTensor
from minigrad.ops.constants import placeholder
from minigrad.ops.shaping import identity
from minigrad.runtime.session import Session

_MOST_GRADIENTS = 16


class FunctionGraph(OrderedGraph):
    """The body of a `tf.function`, which may make variables in its first trace only."""

    def __init__(self, outer: Graph, may_make_variables: bool) -> None:
        super().__init__(outer)
        self.may_make_variables, self.made_variables = may_make_variables, False

    def variable_class(self) -> Any:
        if not self.may_make_variables:
            raise ValueError(
                "This tf.function makes a variable each time it is traced. Eager code would make "
                "a new one in every call, but a graph is built once and run many times, so the "
                "two would disagree. Make the variable outside, or only in the first call."
            )
        self.made_variables = True
        return super().variable_class()


def is_tensor_like(value: Any) -> bool:
    return isinstance(value, Tensor | np.ndarray | np.generic)


class Trace:
    """`described` is the pair (args, kwargs), with a Spec in place of each tensor."""

    def __init__(
        self, function: Callable[..., Any], described: Any, may_make_variables: bool
    ) -> None:
        words = re.findall("[A-Za-z0-9]+", getattr(function, "__name__", ""))
        self.name = "_".join(words) or "f"
        self.graph = FunctionGraph(get_default_graph(), may_make_variables)
        self.described, self.times_run = described, 0
        self.inputs: list[Tensor] = []
        self._session: Session | None = None
        self._gradients: dict[Any, Trace] = {}
        with self.graph.tracing(), name_scope(None):
            args, kwargs = nest.map_structure(self._argument, described)
            returned = function(*args, **kwargs)
            returned = nest.map_structure(
                lambda y: None if isinstance(y, Operation) else y, returned
            )
            self.outputs = [
                self.graph.as_result(y) for y in nest.flatten(returned) if y is not None
            ]
        self.layout = nest.map_structure(lambda y: y is not None, returned)
        self.fetches: list[Tensor | Operation] = [*self.outputs, *self.graph.effects]
        outside = self.graph.stands_for.items()
        self.captured: dict[Tensor, Any] = {x: y.known for x, y in outside if y.owner is None}
        self.updated = {x.op.name for x in Body(self.graph, self.outputs).updated}

    def _argument(self, described: Any) -> Any:
        if not isinstance(described, Spec) or isinstance(described, Tensor):
            return described
        name = getattr(described, "name", None) or "argument"
        self.inputs.append(placeholder(described.dtype, described.dims, name))
        return self.inputs[-1]

    @property
    def is_reusable(self) -> bool:
        """A trace made inside another sub-graph refers to that one, and is no good elsewhere."""
        return self.graph.outer.outer is None

    @property
    def session(self) -> Session:
        """It runs the graph on eager mode's own variables."""
        if self._session is None:
            self._session = Session(graph=self.graph)
            self._session.state.variables = EAGER.state.variables
            self._session.state.of_ops = self.graph.streams
        return self._session

    def __call__(self, *args: Any) -> Any:
        tensors = [
            convert_to_tensor(x, inner.dtype) for x, inner in zip(args, self.inputs, strict=True)
        ]
        is_plain = get_default_graph() is EAGER and not defaults.tapes
        return self.run(tensors) if is_plain else self.call_as_op(tensors)

    def feeds(self, tensors: Sequence[Tensor]) -> dict[Tensor, Any]:
        values = [EAGER.capture(x).known for x in tensors]
        return dict(zip(self.inputs, values, strict=True)) | self.captured

    def run(self, tensors: Sequence[Tensor]) -> Any:
        self.times_run += 1
        with EAGER.lock:
            self.take_back_variables()
            return self.wrap(self.session.run(self.fetches, self.feeds(tensors)))

    def take_back_variables(self) -> None:
        """The plan updates in place, so it must not have an array that an eager tensor shares."""
        variables = EAGER.state.variables
        for name in self.updated & EAGER.lent:
            variables[name] = copy.deepcopy(variables[name])
            EAGER.lent.discard(name)

    def wrap(self, values: Sequence[Any]) -> Any:
        pairs = zip(self.outputs, values, strict=False)
        return self._nested(
            [EagerTensor(EAGER, y.dtype, np.asarray(v, y.dtype.numpy)) for y, v in pairs]
        )

    def call_as_op(self, tensors: Sequence[Tensor]) -> Any:
        """Run as one op that holds the graph, which a tape or an outer graph can differentiate."""
        body = Body(self.graph, self.outputs, dict(zip(self.inputs, tensors, strict=True)))
        if get_default_graph() is not EAGER:
            return self._nested(results_of(call([body], None, self.name)))
        for inner, outer in body.sources.items():
            if outer.owner is not None and inner not in body.updated:
                body.sources[inner] = identity(outer)  # a tape must keep the value that it has now
        return self._nested(results_of(call([body], None, self.name, gradient=self._gradient)))

    def _gradient(self, op: Operation, *grads: Tensor | None) -> Any:
        """In eager mode the gradient is a traced function too, so that it is built only once."""
        given = [identity(x) if x.dtype.is_ref else x for x in op.inputs], op.outputs, grads
        described = nest.map_structure(
            lambda x: None if x is None else Spec(x.dtype, x.dims), given
        )
        dims = [None if x is None else (x.dims,) for x in nest.flatten(given)]
        key = (*dims, *op.attrs["bodies"][0].position_of.values())
        if key not in self._gradients:
            if len(self._gradients) >= _MOST_GRADIENTS:
                self._gradients.clear()
            backward = partial(_backward, op.op_def, op.attrs)
            self._gradients[key] = Trace(backward, (described, {}), may_make_variables=False)
        return self._gradients[key](*[x for x in nest.flatten(given) if x is not None])

    def _nested(self, results: list[Tensor]) -> Any:
        remaining = iter(results)
        return nest.map_structure(
            lambda is_tensor: next(remaining) if is_tensor else None, self.layout
        )


def _backward(op_def: OpDef, attrs: dict[str, Any], inputs: Any, outputs: Any, grads: Any) -> Any:
    op = Operation(get_default_graph(), op_def, inputs, attrs)
    op.outputs = outputs
    return gradient_of_call(op, *grads)
