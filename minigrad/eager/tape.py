"""The gradient tape: it writes down ops as they run, so that the backward walk can follow them."""

from __future__ import annotations

from collections.abc import Iterator, ValuesView
from contextlib import contextmanager
from typing import Any

from minigrad.autodiff.backward import backpropagate, fill_unconnected, seed_for
from minigrad.autodiff.gradients import source_of
from minigrad.core import nest, shapes
from minigrad.core.context import get_default_graph, graph_for, name_scope
from minigrad.core.graph import defaults, remove_last
from minigrad.core.tensor import Operand, Operation, Tensor
from minigrad.eager.replay import replay
from minigrad.eager.tensors import EagerTensor, EagerVariable
from minigrad.ops.constants import zeros
from minigrad.ops.gathering import one_hot
from minigrad.ops.joining import concat, stack
from minigrad.ops.shaping import reshape, shape
from minigrad.variables.variable import Variable


class GradientTape:
    """Records the ops of its `with` block that depend on something watched.

    Trainable variables are watched when used; watch any other tensor with `watch`. Unless it is
    `persistent`, the tape lets go of its records after one call of `gradient` or `jacobian`.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self.persistent, self._watches_variables = persistent, watch_accessed_variables
        self.ops: list[Operation] = []
        self._watched: set[Tensor] = set()
        self._variables: dict[Variable, None] = {}
        self._is_spent = False

    def __enter__(self) -> GradientTape:
        if self in defaults.tapes:
            raise ValueError("This tape is already recording. For a second order, nest a new one.")
        defaults.tapes.append(self)
        self._is_spent = False
        return self

    def __exit__(self, *_: object) -> None:
        remove_last(defaults.tapes, self)

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block inside the tape's own, whose ops it does not record."""
        if self not in defaults.tapes:
            raise RuntimeError("This tape is not recording: stop_recording goes inside its block.")
        remove_last(defaults.tapes, self)
        try:
            yield
        finally:
            defaults.tapes.append(self)

    def watch(self, tensor: Any) -> None:
        for item in nest.flatten(_listed(tensor)):
            if not isinstance(item, Operand):
                raise ValueError(f"Only tensors and variables can be watched, not {item!r}.")
            self._watched.add(_source(item))
            if isinstance(item, Variable):
                self._variables[item] = None

    def watched_variables(self) -> tuple[Variable, ...]:
        return tuple(self._variables)

    def reset(self) -> None:
        """Forget all that was recorded and watched."""
        self.ops, self._watched, self._variables = [], set(), {}

    def record(self, op: Operation) -> None:
        watched, is_eager = self._watched, op.graph.is_eager
        for x in op.inputs:
            if x.owner is not None:
                self._meet_variable(x, x.owner())
            elif not is_eager and x.op.type == "Identity" and x.op.variable and x not in watched:
                self.record(x.op)  # `w/read` was built with `w`, before the tape began
        if not watched.isdisjoint(op.inputs):
            self.ops.append(op)
            for y in op.outputs:
                if y.dtype.is_floating:
                    watched.add(y)

    def _meet_variable(self, ref: Tensor, variable: Variable | None) -> None:
        if self._watches_variables and variable is not None and variable.trainable:
            self._watched.add(ref)
            self._variables[variable] = None

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: str = "none",
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, nested as they are."""
        ys, sources = nest.flatten(target), _listed(sources)
        weights = None if output_gradients is None else nest.flatten(output_gradients)
        self._begin_reading()
        try:
            grads = self._backward(ys, weights, nest.flatten(sources), unconnected_gradients)
        finally:
            self._end_reading()
        return nest.pack_sequence_as(sources, grads)

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: str = "none",
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The gradient of each element of `target`, in the shape `target.shape + source.shape`."""
        sources = _listed(sources)
        y, xs = _source(target), nest.flatten(sources)
        count = shapes.size_of(y.dims)
        if count is None:
            raise ValueError(f"jacobian needs to know the shape of {y!r}.")
        self._begin_reading()
        try:
            units = (reshape(one_hot(i, count, dtype=y.dtype), y.dims) for i in range(count))
            rows = [self._backward([y], [unit], xs, unconnected_gradients) for unit in units]
            results: list[Tensor | None] = []
            for position, x in enumerate(xs):
                full, grads = concat([shape(y), shape(x)], 0), [row[position] for row in rows]
                if not grads:
                    results.append(zeros(full, x.dtype))
                else:
                    results.append(None if grads[0] is None else reshape(stack(grads), full))
        finally:
            self._end_reading()
        return nest.pack_sequence_as(sources, results)

    def _backward(
        self, ys: list[Any], weights: list[Any] | None, sources: list[Any], how: str
    ) -> list[Any]:
        xs, ys = list(map(_source, sources)), list(map(_source, ys))
        watched, grads = [x for x in xs if x in self._watched], None
        if get_default_graph().is_eager and not defaults.tapes and weights is None:
            grads = replay(self.ops, ys, watched)
        if grads is None:
            with name_scope("gradient_tape", values=ys):
                pairs = zip(ys, weights or [None] * len(ys), strict=True)
                live = [(y, w) for y, w in pairs if y in self._watched and y.dtype.is_floating]
                grads = backpropagate(self.ops, [(y, seed_for(y, w)) for y, w in live], watched)
        found = dict(zip(watched, grads, strict=True))
        return fill_unconnected([found.get(x) for x in xs], xs, how)

    def _begin_reading(self) -> None:
        if self._is_spent:
            raise RuntimeError(
                "This tape is spent. A graph stays, and can be differentiated again and again; in "
                "eager mode the tape holds every value, so it lets them go after one use. "
                "Ask for all the gradients in one call, or use GradientTape(persistent=True)."
            )
        if not self.persistent:
            remove_last(defaults.tapes, self)

    def _end_reading(self) -> None:
        if not self.persistent:
            self._is_spent, self.ops, self._watched = True, [], set()


def _listed(items: Any) -> Any:
    return list(items) if isinstance(items, ValuesView) else items


def _source(item: Any) -> Tensor:
    if type(item) in (EagerTensor, EagerVariable) and get_default_graph().is_eager:
        tensor: Tensor = getattr(item, "ref", item)
        return tensor
    if not isinstance(item, Operand):
        raise TypeError(f"Gradients are of tensors and for tensors or variables, not {item!r}.")
    return graph_for([item]).capture(source_of(item))
