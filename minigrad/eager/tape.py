"""The gradient tape: it writes down ops as they run, so that the backward walk can follow them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from minigrad.autodiff.backward import backpropagate, fill_unconnected, seed_for
from minigrad.autodiff.gradients import source_of
from minigrad.core import nest, shapes
from minigrad.core.context import graph_for, name_scope
from minigrad.core.graph import defaults, remove_last
from minigrad.core.tensor import Operand, Operation, Tensor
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
        remove_last(defaults.tapes, self)
        try:
            yield
        finally:
            defaults.tapes.append(self)

    def watch(self, tensor: Any) -> None:
        for item in nest.flatten(tensor):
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
        for x in op.inputs:
            if x.owner is not None:
                self._meet_variable(x)
            elif not op.graph.is_eager and x.op.type == "Identity" and x.op.variable is not None:
                if x not in self._watched:  # `w/read` was built with `w`, before the tape began
                    self.record(x.op)
        if not self._watched.isdisjoint(op.inputs):
            self.ops.append(op)
            self._watched.update([y for y in op.outputs if y.dtype.is_floating])

    def _meet_variable(self, ref: Tensor) -> None:
        variable = ref.owner and ref.owner()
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
        ys = nest.flatten(target)
        weights = [None] * len(ys) if output_gradients is None else nest.flatten(output_gradients)
        with self._reading():
            grads = self._backward(ys, weights, nest.flatten(sources), unconnected_gradients)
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
        y, xs = _source(target), nest.flatten(sources)
        count = shapes.size_of(y.dims)
        if count is None:
            raise ValueError(f"jacobian needs to know the shape of {y!r}.")
        with self._reading():
            units = (reshape(one_hot(i, count, dtype=y.dtype), y.dims) for i in range(count))
            rows = [self._backward([y], [unit], xs, unconnected_gradients) for unit in units]
            results: list[Tensor | None] = []
            for position, x in enumerate(xs):
                full, grads = concat([shape(y), shape(x)], 0), [row[position] for row in rows]
                if not grads:
                    results.append(zeros(full, x.dtype))
                else:
                    results.append(None if grads[0] is None else reshape(stack(grads), full))
        return nest.pack_sequence_as(sources, results)

    def _backward(
        self, ys: list[Any], weights: list[Any], sources: list[Any], how: str
    ) -> list[Any]:
        xs = list(map(_source, sources))
        pairs = zip(map(_source, ys), weights, strict=True)
        seeds = [
            (y, seed_for(y, weight))
            for y, weight in pairs
            if y in self._watched and y.dtype.is_floating
        ]
        return fill_unconnected(backpropagate(self.ops, seeds, xs), xs, how)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if self._is_spent:
            raise RuntimeError(
                "This tape is spent. A graph stays, and can be differentiated again and again; in "
                "eager mode the tape holds every value, so it lets them go after one use. "
                "Ask for all the gradients in one call, or use GradientTape(persistent=True)."
            )
        if not self.persistent:
            remove_last(defaults.tapes, self)
        try:
            with name_scope("gradient_tape", values=self._watched):
                yield
        finally:
            if not self.persistent:
                self._is_spent, variables = True, self._variables
                self.reset()
                self._variables = variables


def _source(item: Any) -> Tensor:
    if not isinstance(item, Operand):
        raise TypeError(f"Gradients are of tensors and for tensors or variables, not {item!r}.")
    return graph_for([item]).capture(source_of(item))
