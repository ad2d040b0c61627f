"""Giving a function a gradient of your own, for a tape and for `tf.gradients` alike."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from minigrad.autodiff.gradients import as_list
from minigrad.core import nest
from minigrad.core.apply import add_op, convert_to_tensor
from minigrad.core.context import get_default_graph, graph_for
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operand, Operation, Tensor
from minigrad.eager.tape import GradientTape
from minigrad.ops.constants import zeros_like

_IDENTITY_N = define_op(
    "IdentityN",
    "input:any*",
    kernel=lambda *values: values,
    rule=lambda *inputs: [Spec(x.dtype, x.dims) for x in inputs],
    gradient=lambda op, *grads: grads,
    view=True,
)


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator for a function that returns its result and a function for its gradient.

    `grad_fn(*grads)` returns one gradient for each argument. If `f` uses trainable variables,
    `grad_fn(*grads, variables=...)` returns those gradients, and a list for the variables.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        xs = [convert_to_tensor(arg) for arg in args]
        passed = xs
        if get_default_graph().is_eager:  # as in TensorFlow, Python values then stay what they are
            passed = [x if isinstance(a, Operand) else a for a, x in zip(args, xs, strict=True)]
        with GradientTape() as witness:
            result, grad_fn = f(*passed, **kwargs)
        given = {x.op.variable for x in xs if not x.graph.is_eager}
        variables = [v for v in witness.watched_variables() if v.op not in given]
        if variables and not _takes_variables(grad_fn):
            raise TypeError(
                f"{f.__name__} uses the variables {[v.name for v in variables]}, so its gradient "
                "function must take `variables=`, and return their gradients too."
            )
        ys = [convert_to_tensor(y) for y in nest.flatten(result)]
        count, arity = len(ys), len(xs)

        def gradient(op: Operation, *grads: Tensor | None) -> list[Any]:
            dys = [
                zeros_like(y) if g is None else g
                for y, g in zip(op.outputs[:count], grads, strict=False)
            ]
            for_xs, for_variables = (
                grad_fn(*dys, variables=variables) if variables else (grad_fn(*dys), [])
            )
            for_xs = [None] * arity if for_xs is None else as_list(for_xs)
            return [None] * count + for_xs + as_list(for_variables)

        # The op passes the results through. Its gradient goes round them, to the arguments.
        inputs = ys + xs + [v.as_tensor() for v in variables]
        op = add_op(
            graph_for(inputs), replace(_IDENTITY_N, gradient=gradient), inputs, {}, "IdentityN"
        )
        return nest.pack_sequence_as(result, op.outputs[:count])

    return decorated


def _takes_variables(grad_fn: Callable[..., Any]) -> bool:
    parameters = inspect.signature(grad_fn).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)
