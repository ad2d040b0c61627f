"""`tf.gradients`: differentiate a graph by adding more graph."""

from __future__ import annotations

from typing import Any

from minigrad.autodiff.backward import backpropagate, fill_unconnected, seed_for
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import get_default_graph, name_scope
from minigrad.core.graph import Graph
from minigrad.core.registry import OPS
from minigrad.core.shapes import size_of
from minigrad.core.tensor import Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.ops.joining import concat, stack
from minigrad.ops.shaping import reshape, shape

__all__ = ["gradients", "hessians"]


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: str = "none",
) -> list[Any]:
    """For each of `xs`, a tensor that holds the gradient of the sum of `ys`; None if unconnected.

    Nothing is computed: the results are new tensors of the graph, which can be run, or
    differentiated again. `grad_ys` weights `ys`, and `stop_gradients` are treated as constants.
    The arguments about devices, gates and aggregation cannot change a result here.
    """
    ys, xs = as_list(ys), as_list(xs)
    weights = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    if len(weights) != len(ys):
        raise ValueError(f"There are {len(ys)} ys, but {len(weights)} grad_ys.")
    with name_scope(name, "gradients", ys + xs):
        if get_default_graph().is_eager:
            raise RuntimeError("tf.gradients needs a graph. In eager mode, use tf.GradientTape.")
        ys = [convert_to_tensor(y) for y in ys]
        sources, stops = list(map(source_of, xs)), set(map(source_of, as_list(stop_gradients)))
        for x in sources:
            get_default_graph().capture(x)  # refuses a tensor of some other graph
        seeds = [
            (y, seed_for(y, w)) for y, w in zip(ys, weights, strict=True) if y.dtype.is_floating
        ]
        grads = backpropagate(_ops_behind(ys), seeds, sources, stops)
        return fill_unconnected(grads, sources, unconnected_gradients)


def _ops_behind(ys: list[Tensor]) -> list[Operation]:
    """The ops that `ys` come from, in order. Inside a branch or function they go on outside."""
    graph: Graph | None = get_default_graph()
    ops: list[Operation] = []
    while graph is not None and not graph.is_eager:
        doors = [_door(graph, outer, inner) for inner, outer in graph.stands_for.items()]
        ops = doors + ancestors([y for y in ys if y.graph is graph], control=False) + ops
        ys, graph = [*ys, *graph.stands_for.values()], graph.outer
    return ops


def _door(graph: Graph, outer: Tensor, inner: Tensor) -> Operation:
    """For the backward walk alone, an op from an outer tensor to its stand-in."""
    op = Operation(graph, OPS["Identity"], [outer], {})
    op.outputs = [inner]
    return op


def as_list(items: Any) -> list[Any]:
    return [] if items is None else list(items) if isinstance(items, list | tuple) else [items]


def source_of(x: Any) -> Tensor:
    """A variable's gradient is taken at the variable itself, where all its reads meet."""
    return convert_to_tensor(getattr(x, "ref", x))


def hessians(ys: Any, xs: Any, name: str | None = "hessians", **options: Any) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in the shape `x.shape * 2`."""
    results = []
    with name_scope(name, "hessians", as_list(ys)):
        for x, grad in zip(as_list(xs), gradients(ys, xs, **options), strict=True):
            count = size_of(source_of(x).dims)
            if grad is None or count is None:
                raise ValueError(f"{x!r} needs a known shape, and must affect ys.")
            flat = reshape(grad, [count])
            rows = [gradients(flat[i], x, unconnected_gradients="zero")[0] for i in range(count)]
            results.append(reshape(stack(rows), concat([shape(x), shape(x)], 0)))
    return results
