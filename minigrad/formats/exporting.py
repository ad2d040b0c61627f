"""A graph as a GraphDef. Where minigrad has an op of its own, TensorFlow's ops stand in for it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.graph import Graph
from minigrad.core.registry import registered
from minigrad.core.tensor import Operation, Tensor
from minigrad.formats import files
from minigrad.formats.absent import AbsentOp
from minigrad.formats.attributes import attr_value, type_name, write_settings
from minigrad.formats.messages import GraphDef, NodeDef, VersionDef
from minigrad.formats.tensors import shape_proto

_TENSORFLOW_1_15 = 134


@registered
def to_graph_def(graph: Graph, add_shapes: bool = False) -> GraphDef:
    return Exporter(graph, add_shapes).graph_def


@registered
def to_node_def(op: Operation) -> NodeDef:
    inputs = [_reference(x.op.name, x.value_index) for x in op.inputs]
    return _node(op, op.name, inputs + [f"^{other.name}" for other in op.control_inputs])


def write_graph(
    graph_or_graph_def: Any, logdir: files.PathLike, name: files.PathLike, as_text: bool = True
) -> str:
    """Write a graph to the file `name` in `logdir`, and return its path."""
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    is_graph = isinstance(graph_or_graph_def, Graph)
    message = to_graph_def(graph_or_graph_def) if is_graph else graph_or_graph_def
    files.write_message(path, message, as_text)
    return path


def _reference(name: str, index: int) -> str:
    return f"{name}:{index}" if index else name


def _is_slot(y: Tensor) -> bool:
    """Whether this is the new value of an optimizer's slot, which TensorFlow's op does not give."""
    return 0 < y.value_index < y.op.op_def.num_updated and y.op.type not in _STAND_INS


def _new_node(name: str, op_type: str, inputs: Sequence[str], attrs: dict[str, Any]) -> NodeDef:
    values = {key: attr_value(value) for key, value in attrs.items()}
    return NodeDef(name=name, op=op_type, input=inputs, attr=values)


def _node(op: Operation, name: str, inputs: list[str]) -> NodeDef:
    if isinstance(op.op_def, AbsentOp):
        return op.op_def.as_node(name, inputs, len(op.inputs))
    attrs = write_settings(op.type, op.attrs)
    slots = op.op_def.slots(len(op.inputs))
    for slot in op.op_def.inputs:
        kinds = [x.dtype for other, x in zip(slots, op.inputs, strict=True) if other is slot]
        if slot.type == "any":
            attrs[type_name(op.type, slot)] = kinds
        elif slot.dtype is None and kinds:
            attrs[type_name(op.type, slot)] = kinds[0]
        if slot.is_list and slot.type != "any":
            attrs["N"] = len(kinds)
    if op.type == "Const":
        attrs["dtype"] = op.outputs[0].dtype
    if op.type == "PyFunc":  # no file holds the function; TensorFlow writes a token too
        del attrs["func"]
        attrs["token"] = f"minigrad:{name}"
    return _new_node(name, op.type, inputs, attrs)


def _gates(ops: list[Operation]) -> dict[Operation, list[Operation]]:
    """For each op of a gradient, the ops of that gradient that read a variable, in a shared list.

    Whatever uses the first must wait for those too. minigrad always reads before it updates, but
    TensorFlow would be free to update a weight while the gradient for the layer below needs it.
    """
    aliases: set[Operation] = set()
    gates: dict[Operation, list[Operation]] = {}
    for op in ops:
        if op.variable is not None or (op.op_def.view and op.inputs and op.inputs[0].op in aliases):
            aliases.add(op)
    for forward, run in groupby(ops, lambda op: op.forward):
        if forward is not None:
            group = list(run)
            uses_values = [op for op in group if op.type != "Shape"]
            readers = [op for op in uses_values if any(x.op in aliases for x in op.inputs)]
            gates |= dict.fromkeys(group, readers)
    return gates


class Exporter:
    """Builds `graph_def`, to which more nodes can then be added."""

    def __init__(self, graph: Graph, add_shapes: bool) -> None:
        self.graph_def = GraphDef(versions=VersionDef(producer=_TENSORFLOW_1_15))
        self._add_shapes = add_shapes
        ops = graph.get_operations()
        self._taken = {op.name for op in ops}
        gates = _gates(ops)
        for op in ops:
            inputs = [_reference(x.op.name, x.value_index) for x in op.inputs]
            sources = [x.op for x in op.inputs if gates.get(x.op) is not gates.get(op)]
            readers = [r for source in sources for r in gates.get(source, ()) if r is not source]
            waits = dict.fromkeys([*op.control_inputs, *readers])
            self._export(op, op.name, inputs, [f"^{other.name}" for other in waits])

    def fresh(self, name: str) -> str:
        unique, count = name, 0
        while unique in self._taken:
            count += 1
            unique = f"{name}_{count}"
        self._taken.add(unique)
        return unique

    def add(self, scope: str, op_type: str, *inputs: str, **attrs: Any) -> str:
        """Add a node, and return its name. A `scope` that ends in a slash is the name itself."""
        name = scope[:-1] if scope.endswith("/") else self.fresh(f"{scope}/{op_type}")
        self.graph_def.put(GraphDef.node, _new_node(name, op_type, inputs, attrs))
        return name

    def constant(self, scope: str, value: Any, dtype: Any, *waits: str) -> str:
        return self.add(scope, "Const", *waits, value=np.asarray(value, dtype.numpy), dtype=dtype)

    def _export(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        stand_in = None if isinstance(op.op_def, AbsentOp) else _STAND_INS.get(op.type)
        if stand_in:
            stand_in(self, op, name, inputs, waits)
        else:
            self.graph_def.put(GraphDef.node, _node(op, name, inputs + waits))
        if self._add_shapes and op.outputs and op.type != "InitializedValue":
            dims = [shape_proto(y.dims) for y in op.outputs if not _is_slot(y)]
            self.graph_def.node[-1].attr["_output_shapes"] = attr_value(dims)

    def _sum_to_shape(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        (x, shape), (dtype, index) = inputs, (x.dtype for x in op.inputs)
        found = self.add(name, "Shape", x, T=dtype, out_type=index)
        axes = self.add(name, "BroadcastGradientArgs", shape, found, T=index)
        total = self.add(name, "Sum", x, axes, T=dtype, Tidx=index)
        self.add(f"{name}/", "Reshape", total, shape, *waits, T=dtype, Tshape=index)

    def _spread_over(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        (x, shape, axes), (dtype, index, axis_type) = inputs, (x.dtype for x in op.inputs)

        def ints(op_type: str, *operands: str, **attrs: Any) -> str:
            return self.add(name, op_type, *operands, T=index, **attrs)

        zero, one = (self.constant(name, n, index, *waits) for n in (0, 1))
        if axis_type is not index:
            axes = self.add(name, "Cast", axes, SrcT=axis_type, DstT=index)
        rank = ints("Size", shape)
        every_axis = self.add(name, "Range", zero, rank, one, Tidx=index)
        axes = ints("FloorMod", axes, ints("Maximum", rank, one))
        ones = ints("Fill", ints("Shape", axes), one)
        kept = ints("DynamicStitch", every_axis, axes, shape, ones, N=2)
        x = self.add(name, "Reshape", x, kept, T=dtype)
        if op.attrs["average"]:
            counts = ints("FloorDiv", ints("Maximum", shape, one), ints("Maximum", kept, one))
            count = self.add(name, "Cast", ints("Prod", counts, zero), SrcT=index, DstT=dtype)
            x = self.add(name, "RealDiv", x, count, T=dtype)
        self.add(f"{name}/", "BroadcastTo", x, shape, T=dtype)

    def _initialized(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        (ref, initial), dtype = inputs, op.outputs[0].dtype
        has_value = self.add(name, "IsVariableInitialized", ref, *waits, dtype=dtype)
        if_so = self.add(name, "RefSwitch", ref, has_value, T=dtype)
        if_not = self.add(name, "Switch", initial, has_value, T=dtype)
        self.add(f"{name}/", "Merge", f"{if_so}:1", if_not, T=dtype, N=2)

    def _call(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        gate = self.add(name, "NoOp", *waits)
        outputs, ends = self._inline(op, name, op.attrs["bodies"][0], inputs, f"^{gate}")
        if outputs:
            self.add(f"{name}/", "IdentityN", *outputs, T=[y.dtype for y in op.outputs])
        else:
            self.add(f"{name}/", "NoOp", *ends)

    def _cond(self, op: Operation, name: str, inputs: list[str], waits: list[str]) -> None:
        """Each branch waits for one output of a Switch, and Merges take the one that ran.

        The attributes `_branch` and `_cond`, which TensorFlow passes over, say how to undo this.
        """
        scalar = self.constant(name, [], dtypes.int32, *waits)
        predicate = self.add(name, "Reshape", inputs[-1], scalar, T=dtypes.bool_)
        nodes, sides, gates = self.graph_def.node, [], []
        switch = self.add(name, "Switch", predicate, predicate, T=dtypes.bool_, _branch="")
        for body, output in zip(op.attrs["bodies"], [f"{switch}:1", switch], strict=True):
            gates.append(self.add(name, "Identity", output, T=dtypes.bool_, _branch=""))
            start = len(nodes)
            sides.append(self._inline(op, name, body, inputs, f"^{gates[-1]}")[0])
            for node in nodes[start:]:
                node.attr.setdefault("_branch", attr_value(gates[-1]))
        outputs = [
            self.add(name, "Merge", a, b, T=y.dtype, N=2, _branch="")
            for y, a, b in zip(op.outputs, *sides, strict=True)
        ]
        kinds = [y.dtype for y in op.outputs]
        self.add(f"{name}/", "IdentityN", *outputs, T=kinds, _cond=[predicate, *gates])

    def _inline(
        self, op: Operation, name: str, body: Any, inputs: list[str], gate: str
    ) -> tuple[list[str], list[str]]:
        """Add a body's nodes. Returns what it gives for each output of `op`, and what to await."""
        outer = {inner: inputs[position] for inner, position in body.position_of.items()}
        names: dict[Operation, str] = {}

        def reference(x: Tensor) -> str:
            x = x.op.inputs[x.value_index] if _is_slot(x) else x
            return outer.get(x) or _reference(names[x.op], x.value_index)

        for inner in body.ops:
            if outer.keys().isdisjoint(inner.outputs):
                is_inside = inner.name.startswith(f"{name}/")
                names[inner] = self.fresh(inner.name if is_inside else f"{name}/{inner.name}")
                waits = [f"^{names[other]}" for other in inner.control_inputs if other in names]
                waits += [gate] * all(x in outer for x in inner.inputs)
                self._export(inner, names[inner], list(map(reference, inner.inputs)), waits)
        ends = [gate, *(f"^{names[effect]}" for effect in body.graph.effects)]
        values = [*inputs[: op.attrs["updates"]], *map(reference, body.results)]
        for other in op.attrs["bodies"]:  # what each branch keeps for its gradient
            for y in other.saved:
                dims = [size or 0 for size in y.dims or ()]
                filler = np.broadcast_to(np.array(b"" if y.dtype == "string" else 0), dims)
                values += [reference(y) if other is body else self.constant(name, filler, y.dtype)]
        pairs = zip(values, op.outputs, strict=True)
        return [self.add(name, "Identity", x, *ends, T=y.dtype) for x, y in pairs], ends


_STAND_INS = {
    "SumToShape": Exporter._sum_to_shape,
    "SpreadOver": Exporter._spread_over,
    "InitializedValue": Exporter._initialized,
    "If": Exporter._cond,
    "Call": Exporter._call,
}
