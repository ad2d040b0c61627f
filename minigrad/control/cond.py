"""Branching inside a graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from minigrad.control.calls import Body, call, results_of
from minigrad.control.debugging import Assert
from minigrad.control.subgraph import OrderedGraph, SubGraph
from minigrad.core import dtypes, nest
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import control_dependencies, get_default_graph, name_scope
from minigrad.core.tensor import Operation, TensorLike
from minigrad.ops.joining import stack
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import either_keyword
from minigrad.ops.searching import argmax
from minigrad.ops.shaping import cast, identity, reshape

__all__ = ["case", "cond"]

Branch = Callable[[], Any]


def cond(
    pred: TensorLike,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Branch | None = None,
    fn2: Branch | None = None,
) -> Any:
    """What `true_fn` builds if `pred` is true in a run, and otherwise what `false_fn` builds.

    Both functions are called now, once, each to build a graph of its own. A run carries out only
    one of those; but an op built outside, and used by either, runs in any case.
    """
    branches = [
        either_keyword("true_fn", true_fn, "fn1", fn1),
        either_keyword("false_fn", false_fn, "fn2", fn2),
    ]
    if not all(map(callable, branches)):
        raise TypeError("cond takes two functions, such as `lambda: x + 1`.")
    with name_scope(name, "cond", [pred]) as scope:
        if get_default_graph().is_eager:
            return _unwrapped(branches[0]() if pred else branches[1](), strict)
        if isinstance(pred, bool):
            raise TypeError("cond takes a tensor to branch on. For a Python bool, use `if`.")
        predicate = convert_to_tensor(pred, name="pred")
        if predicate.dtype.base_dtype is not dtypes.bool_:
            raise TypeError(f"cond branches on a bool, not on {predicate!r}.")
        if_true, then_body = _trace(branches[0], "then", strict)
        if_false, else_body = _trace(branches[1], "else", strict)
        _check_alike(if_true, if_false, then_body, else_body)
        results = iter(results_of(call([then_body, else_body], predicate, scope)))

        def result_for(leaf: Any) -> Any:
            if leaf is None:
                return None
            return identity(next(results)).op if isinstance(leaf, Operation) else next(results)

        return nest.map_structure(result_for, if_true)


def _unwrapped(result: Any, strict: bool) -> Any:
    is_lone = isinstance(result, list | tuple) and len(result) == 1
    return result[0] if is_lone and not strict else result


def _trace(branch: Branch, label: str, strict: bool) -> tuple[Any, Body]:
    outer = get_default_graph()
    graph = OrderedGraph(outer) if isinstance(outer, OrderedGraph) else SubGraph(outer)
    with graph.tracing(), name_scope(label):
        returned = _unwrapped(branch(), strict)
        if returned is None:
            raise ValueError("Each branch of cond must return something; tf.no_op() will do.")
        results = [graph.as_result(leaf) for leaf in nest.flatten(returned) if leaf is not None]
    return returned, Body(graph, results)


def _check_alike(if_true: Any, if_false: Any, then_body: Body, else_body: Body) -> None:
    kinds = [[y.dtype.name for y in body.results] for body in (then_body, else_body)]
    layouts = [_layout(returned) for returned in (if_true, if_false)]
    if kinds[0] != kinds[1] or layouts[0] != layouts[1]:
        raise ValueError(
            "The branches of cond must return the same structure and dtypes, but they returned "
            f"{if_true!r} and {if_false!r}."
        )


def _layout(returned: Any) -> Any:
    if isinstance(returned, dict):
        return {key: _layout(item) for key, item in returned.items()}
    return list(map(_layout, returned)) if isinstance(returned, list | tuple) else returned is None


def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = "case",
) -> Any:
    """What the first function with a true predicate builds, or else what `default` builds."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    with name_scope(name, "case", [pred for pred, _ in pairs]):
        truths = stack([reshape(cast(pred, dtypes.int32), []) for pred, _ in pairs] + [1])
        count, branches = reduce_sum(truths) - 1, [branch for _, branch in pairs]
        checks = [Assert(count <= 1, ["More than one case is true."])] if exclusive else []
        if default is None:
            checks.append(Assert(count > 0, ["No case is true, and there is no default."]))
        first = argmax(truths)

        def choose(among: list[Branch], start: int) -> Any:
            """By halves, so that many cases do not nest deeply."""
            half = len(among) // 2
            if not half:
                return _unwrapped(among[0](), strict)
            lower = partial(choose, among[:half], start)
            upper = partial(choose, among[half:], start + half)
            return cond(first < start + half, lower, upper, strict)

        with control_dependencies(checks):
            return choose(branches + ([] if default is None else [default]), 0)
