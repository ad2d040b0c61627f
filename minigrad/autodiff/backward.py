"""The backward walk. `tf.gradients` and the gradient tape both come down to this."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from minigrad.core import shapes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import get_default_graph
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.tensor import Operation, Tensor
from minigrad.ops.arithmetic import add_n
from minigrad.ops.broadcasting import broadcast_to
from minigrad.ops.constants import fill, zeros_like
from minigrad.ops.joining import concat
from minigrad.ops.shaping import cast, shape

Gradient = Tensor | IndexedSlices


def backpropagate(
    ops: Sequence[Operation],
    seeds: Iterable[tuple[Tensor, Gradient]],
    xs: Sequence[Tensor],
    stops: Collection[Tensor] = (),
) -> list[Gradient | None]:
    """Carry gradients from `seeds` back to `xs`, through `ops`, which are in forward order.

    Going through the ops in reverse means that every use of a tensor has handed in its part of
    the gradient by the time the walk gets to the op that made it.
    """
    path, depends_on_xs = ops_downstream_of(xs, ops)
    parts: dict[Tensor, list[Gradient]] = defaultdict(list)
    for y, seed in seeds:
        parts[y].append(seed)

    def total(tensor: Tensor) -> Gradient | None:
        if len(parts[tensor]) > 1:
            parts[tensor] = [_labelled(_sum(parts[tensor]), tensor)]
        return parts[tensor][0] if parts[tensor] else None

    for op in reversed(path):
        if not any(parts[y] for y in op.outputs):
            continue
        with working_on(op):
            grads = [None if y in stops else total(y) for y in op.outputs]
            for x, grad in zip(op.inputs, _apply_rule(op, grads), strict=True):
                if x in depends_on_xs:
                    grad = grad() if callable(grad) else grad  # a rule may wait to be asked
                    if grad is not None:
                        parts[x].append(_labelled(_checked(grad, x, op), x))
    results = []
    for x in xs:
        with working_on(x.op if not x.graph.is_eager else None):
            results.append(total(x) if x in depends_on_xs else None)
    return results


def ops_downstream_of(
    xs: Iterable[Tensor], ops: Sequence[Operation]
) -> tuple[list[Operation], set[Tensor]]:
    """The ops and tensors that `xs` affect smoothly: no others can pass a gradient back."""
    reached, path = {x for x in xs if x.dtype.is_floating}, []
    for op in ops:
        is_flat = isinstance(op.op_def.gradient, str)  # a sentence on why it has no gradient
        if not is_flat and not reached.isdisjoint(op.inputs):
            path.append(op)
            reached.update([y for y in op.outputs if y.dtype.is_floating])
    return path, reached


def _apply_rule(op: Operation, grads: list[Gradient | None]) -> Sequence[Any]:
    rule = op.op_def.gradient
    if all(grad is None for grad in grads):
        return [None] * len(op.inputs)
    if not callable(rule):
        raise LookupError(f"No gradient is defined for {op.describe()}")
    if op.type != "Identity":  # a sparse gradient stays sparse on its way to a variable
        grads = [None if grad is None else grad.as_tensor() for grad in grads]
    results = rule(op, *grads)
    results = results if isinstance(results, list | tuple) else [results]
    if len(results) != len(op.inputs):
        raise ValueError(
            f"{len(results)} gradients came back for the {len(op.inputs)} inputs of {op.describe()}"
        )
    return results


def _checked(grad: Any, x: Tensor, op: Operation) -> Gradient:
    """A gradient has the dtype and the shape of what it is the gradient for."""
    if isinstance(grad, IndexedSlices):
        return grad
    tensor = grad if isinstance(grad, Tensor) else convert_to_tensor(grad, preferred_dtype=x.dtype)
    fits = shapes.compatible(tensor.dims, x.dims)
    if not fits or tensor.dtype.base_dtype is not x.dtype.base_dtype:
        fix = "Use tf.cast" if fits else "If that was broadcast, use tf.sum_to_shape_of"
        raise ValueError(
            f"{tensor!r} cannot be the gradient for {x!r}. {fix} in the gradient of {op.describe()}"
        )
    if tensor.dims != x.dims:
        tensor.set_shape(x.dims)
    return tensor


def _labelled(grad: Gradient, x: Tensor) -> Gradient:
    """Note whose gradient this is: generated code names it after that."""
    if isinstance(grad, Tensor) and grad.gradient_of is None and not grad.graph.is_eager:
        grad.gradient_of = x if grad.op.forward is not None else None
    return grad


def _sum(parts: list[Gradient]) -> Gradient:
    sparse = [part for part in parts if isinstance(part, IndexedSlices)]
    if len(sparse) < len(parts):
        return add_n(parts)
    indices = concat([cast(part.indices, sparse[0].indices.dtype) for part in sparse], 0)
    values = concat([part.values for part in sparse], 0)
    return IndexedSlices(values, indices, sparse[0].dense_shape)


class working_on:
    """A block whose ops are named after `op`, and tied to it as part of its gradient."""

    def __init__(self, op: Operation | None) -> None:
        self._op, self._building = op, get_default_graph().building

    def __enter__(self) -> None:
        self._before = self._building.scope, self._building.forward
        if self._op is not None and self._op.name:
            self._building.scope += f"{self._op.name}_grad/"
            self._building.forward = self._op

    def __exit__(self, *_: object) -> None:
        self._building.scope, self._building.forward = self._before


def seed_for(y: Tensor, given: Any) -> Gradient:
    """Where the walk starts: the gradient of `y` with respect to itself is 1."""
    with working_on(None if y.graph.is_eager else y.op):
        if given is None:
            return _labelled(fill(shape(y), convert_to_tensor(1, y.dtype), "seed"), y)
        if isinstance(given, IndexedSlices):
            return given
        seed = convert_to_tensor(given, name="grad_ys", preferred_dtype=y.dtype)
        if seed.dtype.base_dtype is not y.dtype.base_dtype:
            raise TypeError(f"The starting gradient {seed!r} must have the dtype of {y!r}.")
        return seed if seed.dims == y.dims == () else broadcast_to(seed, shape(y))


class UnconnectedGradients:
    """What to give for a tensor that does not affect the result."""

    NONE = "none"
    ZERO = "zero"


def fill_unconnected(grads: list[Any], xs: Sequence[Tensor], how: str) -> list[Any]:
    if how not in (UnconnectedGradients.NONE, UnconnectedGradients.ZERO):
        raise ValueError(f"unconnected_gradients is 'none' or 'zero', not {how!r}.")
    if how == UnconnectedGradients.NONE:
        return grads
    return [zeros_like(x) if grad is None else grad for x, grad in zip(xs, grads, strict=True)]
