"""Nodes from a file that minigrad cannot run. They keep their place, and fail only when run."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

from minigrad.core import errors
from minigrad.core.dtypes import DType
from minigrad.core.registry import OpDef, Spec
from minigrad.formats.messages import NodeDef


class AbsentOp(OpDef):
    def __init__(self, node: NodeDef, outputs: Sequence[DType], reason: str) -> None:
        def kernel(*_: Any) -> None:
            message = (
                f"Cannot run {node.op} '{node.name}', which came from a file: {reason}. Fetch "
                "something that does not need it, or feed its outputs."
            )
            raise errors.UnimplementedError(node, None, message)

        super().__init__(
            node.op,
            "inputs:any*",
            kernel,
            rule=lambda *_: [Spec(dtype, None) for dtype in outputs],
            side_effects=True,
            trusted=False,
        )
        self.node = node
        #: Inputs that lead back to it from the end of a loop, which minigrad's graphs cannot hold.
        self.back_edges: list[str] = []

    def as_node(self, name: str, inputs: list[str], data_inputs: int) -> NodeDef:
        """The node as it was read, in its new surroundings."""
        node = copy(self.node)
        node.name, node.device = name, ""
        node.input = [*inputs[:data_inputs], *self.back_edges, *inputs[data_inputs:]]
        node.attr.pop("_class", None)  # it places the node beside others, by their old names
        return node
