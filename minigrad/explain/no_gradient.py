"""Why a gradient is None."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from minigrad.autodiff.backward import backpropagate, ops_downstream_of, seed_for
from minigrad.control.subgraph import SubGraph
from minigrad.core.graph import foreign_tensor_error
from minigrad.core.tensor import Operand, Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.eager.tape import GradientTape
from minigrad.explain.findings import Finding, Findings
from minigrad.explain.report import named


def why_none(y: Any, x: Any, tape: GradientTape | None = None) -> Findings:
    """Where the path breaks that should carry the gradient of `y` back to `x`.

    In eager mode pass the `tape`, which must be persistent or not yet used.
    """
    y, x = _tensor(y), _tensor(x)
    if x.graph is not y.graph:
        raise foreign_tensor_error(x, y.graph)
    if y.graph.is_eager and (tape is None or tape._is_spent):
        raise ValueError(
            "In eager mode only the tape knows the path. Pass tape=, before its gradient() is "
            "called or with GradientTape(persistent=True)."
        )
    ops = ancestors([y], control=False) if tape is None else _leading_to(y, tape.ops)
    return Findings(_reasons(y, x, ops, tape), f"The gradient for {_name(x)} is not None.")


def _tensor(item: Any) -> Tensor:
    if not isinstance(item, Operand):
        raise TypeError(f"Gradients are of tensors, and for tensors or variables, not {item!r}.")
    return item.ref if hasattr(item, "ref") else item.as_tensor()


def _name(x: Tensor) -> str:
    return f"'{x.name}'" if hasattr(x, "name") else f"the tensor of shape {x.shape}"


def _leading_to(y: Tensor, recorded: Sequence[Operation]) -> list[Operation]:
    needed, ops = {y}, []
    for op in reversed(recorded):
        if not needed.isdisjoint(op.outputs):
            ops.append(op)
            needed.update(op.inputs)
    return ops[::-1]


def _reasons(
    y: Tensor, x: Tensor, ops: Sequence[Operation], tape: GradientTape | None
) -> list[Finding]:
    title = f"The gradient for {_name(x)} is None"
    own_op = getattr(x, "op", None)
    if not x.dtype.is_floating:
        reason = f"It is {x.dtype.base_dtype.name}, and only floats have gradients."
        return [Finding(title, own_op, reason, "Write 1.0 for 1, or give dtype=tf.float32.")]
    if tape is not None and x not in tape._watched:
        reason = "The tape did not watch it. Call tape.watch(x) before x is used, inside the block."
        return [Finding(title, own_op, reason)]
    if x is y or any(x in op.inputs for op in ops):
        return [Finding(title, op, reason) for op, reason in breaks(y, x, ops)]
    if tape is not None:
        reason = (
            "Nothing on the tape leads from it to the result. A step was taken outside the "
            "`with` block, or in NumPy, or through integers, or the result does not use it."
        )
        return [Finding(title, own_op, reason)]
    reasons = [f"{_name(y)} is not computed from it."]
    shared = [z for z in x.op.inputs if z.op.variable and z.op in ops]
    if y.op in ancestors([x], control=False):
        reasons.append("It is the other way round: the arguments are (y, x), for dy/dx.")
    elif shared:
        reasons.append(
            f"It is a new tensor made from the variable '{shared[0].op.variable.name}', which "  # type: ignore[union-attr]
            "the result does use. Ask for the gradient of the variable itself."
        )
    elif not x.consumers() or (x.op.variable and not _is_used(x.op.variable)):
        reasons.append("No op uses it. Was it left out of the model, or its Python name reused?")
    return [Finding(title, own_op, *reasons)]


def _is_used(variable: Operation) -> bool:
    ops = variable.graph.get_operations()
    return any(x.op.variable is variable for op in ops if op.variable is None for x in op.inputs)


def breaks(y: Tensor, x: Tensor, ops: Sequence[Operation]) -> list[tuple[Operation, str]]:
    """The ops at which every path from `x` to `y` is cut, each with a sentence on how."""
    path, reached = ops_downstream_of([x], ops)
    found = []
    if y in reached:
        if undefined := [op for op in path if op.op_def.gradient is None]:
            return [(op, f"No gradient is defined for {named(op)}.") for op in undefined]
        with SubGraph(y.graph).tracing():  # the real walk, with its ops kept out of the graph
            tensors = list(reached)
            grads = backpropagate(ops, [(y, seed_for(y, None))], tensors)
        served = {z for z, grad in zip(tensors, grads, strict=True) if grad is not None}
        if x in served:
            return []
        found += [
            (op, f"The gradient rule of {named(op)} gives nothing for its input {_name(z)}.")
            for op in path
            for z in op.inputs
            if z in reached - served and not served.isdisjoint(op.outputs)
        ]
    cuts = list(_cuts(ops, reached))
    # Looking at a shape is seldom meant to carry a gradient, so it is blamed last.
    return found + [c for c in cuts if c[0].type not in ("Shape", "Size", "Rank")] or cuts


def _cuts(ops: Sequence[Operation], reached: set[Tensor]) -> Iterator[tuple[Operation, str]]:
    for op in ops:
        if not reached.isdisjoint(op.inputs) and reached.isdisjoint(op.outputs):
            why = op.op_def.gradient
            if not isinstance(why, str):
                why = f"its result is {op.outputs[0].dtype.name}, and only floats have gradients"
            yield op, f"The path goes through {named(op)}, which passes no gradient back: {why}."
