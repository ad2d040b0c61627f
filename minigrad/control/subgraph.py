"""A graph inside a graph: the body of a branch or a function, which may use outer tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import add_op, convert_to_tensor
from minigrad.core.graph import Graph, defaults
from minigrad.core.registry import OPS, OpDef
from minigrad.core.tensor import Operation, Tensor
from minigrad.ops.constants import constant
from minigrad.ops.shaping import identity


class SubGraph(Graph):
    """Where an op uses a tensor from outside, this graph puts a stand-in, and notes the pair."""

    outer: Graph

    def __init__(self, outer: Graph) -> None:
        super().__init__()
        self.outer, self.seed = outer, outer.seed
        self._collections = outer._collections
        self.building.scope = outer.building.scope
        self._stand_ins: dict[Tensor, Tensor] = {}
        #: Outer ops that something in here waits for. The op that holds this graph will.
        self.outer_waits: list[Any] = []
        #: Ops that must run although no result depends on them.
        self.effects: list[Operation] = []
        #: Eager mode has no session to keep these in from one call of this graph to the next.
        self.streams: dict[Operation, Any] = {}
        self.kept_by_eager_call: Any = None

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """A block whose ops come here, unseen by the tapes outside."""
        tapes, defaults.tapes = defaults.tapes, []
        try:
            with self.as_default():
                yield
        finally:
            defaults.tapes = tapes

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is self:
            return tensor
        variable = None if tensor.graph.is_eager else tensor.op.variable
        if variable is not None and tensor.op.type == "Identity":  # `w/read`: read it in here
            ref = self.capture(variable.outputs[0])
            return add_op(self, OPS["Identity"], [ref], {}, "read").outputs[0]
        if variable is not None and tensor.op is not variable:  # what an update yields
            self.outer_waits.append(tensor.op)
            return self.capture(variable.outputs[0])
        outside = self.outer.capture(tensor)
        if outside not in self._stand_ins:
            with self.control_dependencies(None):
                self._stand_ins[outside] = self._stand_in(outside)
        return self._stand_ins[outside]

    def _stand_in(self, outside: Tensor) -> Tensor:
        attrs = {"dtype": outside.dtype.base_dtype, "shape": outside.dims}
        if outside.owner is not None:  # it keeps its name, by which sessions find its value
            self._times_named[outside.op.name.lower()] = 1
            inside = self.create_op(OPS["VariableV2"], [], attrs, outside.op.name + "/").outputs[0]
        elif outside.graph.is_eager and not outside.dtype.is_floating:
            return self.create_op(OPS["Const"], [], {"value": outside.known}, "captured").outputs[0]
        else:
            inside = self.create_op(OPS["Placeholder"], [], attrs, "captured").outputs[0]
            inside.known = outside.known if outside.dtype.is_integer else None
        inside.owner, self.stands_for[inside] = outside.owner, outside
        return inside

    def ops_to_wait_for(self, item: Any) -> list[Operation]:
        if getattr(item, "graph", None) is self:
            return super().ops_to_wait_for(item)
        self.outer_waits.append(item)
        return []

    def add_to_collection(self, name: Any, value: Any) -> None:
        self.outer.add_to_collection(name, value)

    def op_seed(self) -> int:
        """Unlike a count of this graph's own ops, this differs between sibling graphs."""
        return hash((self.outer.op_seed(), self.version, *self.building.scope.encode())) % 2**31

    def variable_class(self) -> Any:
        return self.outer.variable_class()

    def as_result(self, value: Any) -> Tensor:
        """A tensor of this graph for something that the traced function returned."""
        if isinstance(value, Operation):
            with self.control_dependencies([value]):
                return constant(True, dtypes.bool_)
        tensor = self.capture(convert_to_tensor(value))
        return identity(tensor) if tensor.dtype.is_ref else tensor


class OrderedGraph(SubGraph):
    """A sub-graph whose updates and other effects all happen, in the order Python gave them."""

    def __init__(self, outer: Graph) -> None:
        super().__init__(outer)
        self._last_update: dict[Operation | None, Operation] = {}

    def create_op(
        self, op_def: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str
    ) -> Operation:
        inputs = list(map(self.capture, inputs))
        # The world outside counts as one more variable, None, which every side effect updates.
        world = [None] if op_def.side_effects else []
        touched = [x.op.variable for x in inputs if x.dtype.is_ref] + world
        waits = [self._last_update[v] for v in touched if v in self._last_update]
        with self.control_dependencies(waits):
            op = super().create_op(op_def, inputs, attrs, name)
        for variable in [x.op.variable for x in inputs[: op_def.num_updated]] + world:
            self._last_update[variable] = op
        if op_def.num_updated or op_def.side_effects:
            self.effects.append(op)
        return op
