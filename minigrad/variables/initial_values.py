"""Initial values that depend on other variables, or were built inside a branch or function."""

from __future__ import annotations

from minigrad.core.apply import add_op, apply
from minigrad.core.context import get_default_graph
from minigrad.core.tensor import Tensor
from minigrad.core.walk import ancestors


def safe_at_start(value: Tensor) -> Tensor:
    """`value`, rebuilt if need be so that it can be computed before any variable has a value.

    In `Variable(a * 3)`, `a` has no value when the initializers run, so the copy reads the value
    that `a` starts from. Ops that belong to a sub-graph are copied out to the default graph.
    """
    if value.graph.is_eager:
        return value
    graph = get_default_graph()
    copies: dict[Tensor, Tensor] = {}

    def safe(x: Tensor) -> Tensor:
        if x not in copies and x.op.variable is not None and x.graph is graph:
            start = graph.get_operation_by_name(f"{x.op.variable.name}/Assign").inputs[1]
            copies[x] = apply("InitializedValue", x.op.variable.outputs[0], start)
        return copies.get(x, x)

    for op in ancestors([value], control=False):
        if op.outputs and op.outputs[0] in op.graph.stands_for:
            copies[op.outputs[0]] = safe_at_start(op.graph.stands_for[op.outputs[0]])
        elif op.graph is not graph and op.type == "Placeholder":
            raise ValueError("A Variable's initial value cannot depend on a function's argument.")
        elif op.variable is None and op.type not in ("InitializedValue", "IsVariableInitialized"):
            inputs = list(map(safe, op.inputs))
            if op.graph is not graph or inputs != list(op.inputs):
                copy = add_op(graph, op.op_def, inputs, op.attrs, op.name.rpartition("/")[2])
                copies.update(zip(op.outputs, copy.outputs, strict=True))
    return safe(value)
