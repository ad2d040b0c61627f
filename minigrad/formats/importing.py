"""Adding the nodes of a GraphDef to the default graph."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from minigrad.control.cond import cond
from minigrad.core import dtypes
from minigrad.core.apply import add_op, apply_op, convert_to_tensor
from minigrad.core.context import get_default_graph, name_scope
from minigrad.core.dtypes import DType
from minigrad.core.graph import Graph
from minigrad.core.registry import OPS
from minigrad.core.tensor import Operation, Tensor
from minigrad.formats.absent import AbsentOp
from minigrad.formats.attributes import ATTRIBUTES, MOST_OUTPUTS, read_settings, type_name
from minigrad.formats.messages import AttrValue, GraphDef, NodeDef
from minigrad.formats.tensors import read_dtype, read_shape
from minigrad.formats.translations import COMPOSED, renamed

# These hold Python objects, which no file does.
_NOT_FROM_FILES = {"If", "Call", "PyFunc"}
# Before this version of the format, an empty shape on a placeholder meant an unknown one.
_SCALAR_PLACEHOLDERS = 22
_MOST_BYTES_FROM_LISTS = 2**28
_HANDLE = AttrValue(type=20)  # DT_RESOURCE


def import_graph_def(
    graph_def: GraphDef,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Tensor | Operation] | None:
    """Add the nodes of `graph_def` to the default graph, under the scope `name` ("import").

    `input_map` gives tensors to use in place of some of the file's, and `return_elements` names
    the tensors and ops to return. An op that minigrad lacks fails only if it is run. The last two
    arguments describe the ops of the TensorFlow that wrote the file, and are not needed.
    """
    if isinstance(return_elements, str):
        raise TypeError(f"return_elements is a list of names, such as [{return_elements!r}].")
    imported = Importer(graph_def, input_map, "import" if name is None else name)
    return None if return_elements is None else list(map(imported.element, return_elements))


def parse_input(text: str) -> tuple[str, int | None]:
    """The node that an input refers to, and which of its outputs; None for a control input."""
    name, _, index = text.partition(":")
    if name.startswith("^"):
        return name[1:], None
    if not re.fullmatch("[0-9]{0,9}", index) or int(index or 0) >= MOST_OUTPUTS:
        raise ValueError(f"{text!r} is not the name of a tensor.")
    return name, int(index or 0)


def _data_inputs(node: NodeDef) -> list[tuple[str, int]]:
    return [(name, index) for name, index in map(parse_input, node.input) if index is not None]


class Importer:
    """Does the import, and then finds things by the names that they had in the file."""

    def __init__(
        self, graph_def: GraphDef, input_map: Mapping[str, Any] | None, scope: str | None
    ) -> None:
        if not isinstance(graph_def, GraphDef):
            raise TypeError(
                f"Expected a GraphDef, not {type(graph_def).__name__}. For the bytes of a file, "
                "use tf.GraphDef.FromString."
            )
        self._version, graph = graph_def.versions.producer, get_default_graph()
        if graph.is_eager:
            raise RuntimeError("Import a graph inside `with tf.Graph().as_default():`.")
        self._nodes: dict[str, NodeDef] = {}
        for node in map(renamed, graph_def.node):
            if self._nodes.setdefault(node.name, node) is not node:
                raise ValueError(f"The GraphDef has two nodes named {node.name!r}.")
        self._ops: dict[str, Operation] = {}
        self._given = {parse_input(k): convert_to_tensor(x) for k, x in (input_map or {}).items()}
        for name, _ in self._given:
            if name not in self._nodes:
                raise ValueError(f"input_map has {name!r}, but the GraphDef has no such node.")
        self._shapes_hold = True  # those in the file do, until input_map brings in another
        self._uses = self._dtypes_expected()
        self._spare_outputs = MOST_OUTPUTS + 2 * sum(len(n.input) for n in graph_def.node)
        self._spare_bytes = _MOST_BYTES_FROM_LISTS
        self._branches: dict[bytes | None, list[NodeDef]] = defaultdict(list)
        for node in self._in_order():
            self._branches[node.attr["_branch"].s if "_branch" in node.attr else None].append(node)
        self._scope = graph.scope_for(scope or graph.building.scope)
        self._add_branch(None)
        for name in input_map or ():
            self.element(name if ":" in name else f"{name}:0")  # it must be an output
        for name, op in self._ops.items():
            if isinstance(op.op_def, AbsentOp):
                ends = filter(self._ends_a_loop, self._nodes[name].input)
                op.op_def.back_edges = [self.element(parse_input(end)[0]).name for end in ends]

    def element(self, name: str) -> Any:
        """The op, or the tensor if `name` has a colon."""
        source, index = parse_input(name)
        op = self._ops.get(source)
        if op is None or (":" in name and (index is None or index >= len(op.outputs))):
            raise ValueError(f"The GraphDef has nothing named {name!r}.")
        return self._given.get((source, index), op.outputs[index or 0]) if ":" in name else op

    def _ends_a_loop(self, input: str) -> bool:
        return self._nodes[parse_input(input)[0]].op in ("NextIteration", "RefNextIteration")

    def _in_order(self) -> Iterator[NodeDef]:
        """Each node after its inputs, and otherwise in the order of the file."""
        is_done: dict[str, bool] = {}  # false while its inputs are being visited
        pending = [(name, False) for name in reversed(self._nodes)]
        while pending:
            name, has_its_inputs = pending.pop()
            if has_its_inputs:
                is_done[name] = True
                yield self._nodes[name]
            elif name not in is_done:
                is_done[name] = False
                inputs = [x for x in self._nodes[name].input if not self._ends_a_loop(x)]
                pending += [(name, True), *((parse_input(x)[0], False) for x in inputs[::-1])]
            elif not is_done[name]:
                raise ValueError(f"The GraphDef has a cycle through {name!r}.")

    def _dtypes_expected(self) -> dict[str, dict[int, int]]:
        """For each node, the outputs that others use, with the dtype's number if they give it."""
        uses: dict[str, dict[int, int]] = defaultdict(dict)
        for node in self._nodes.values():
            for name, _ in map(parse_input, node.input):
                if name not in self._nodes:
                    raise ValueError(f"{node.name!r} has the input {name!r}, which is no node.")
            inputs = _data_inputs(node)
            slots = OPS[node.op].slots(len(inputs)) if node.op in OPS else []
            for name, index in inputs:
                uses[name].setdefault(index, 0)
            for slot, (name, index) in zip(slots, inputs, strict=False):
                attr = node.attr.get(type_name(node.op, slot))
                number = slot.dtype.as_datatype_enum if slot.dtype else attr.type if attr else 0
                uses[name][index] = uses[name][index] or number
        return uses

    def _add_branch(self, label: bytes | None) -> None:
        """Add the nodes of one branch of a cond, or with None those outside any."""
        with name_scope(self._scope):
            for node in self._branches.pop(label, []):
                try:
                    self._add(node)
                except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
                    raise ValueError(f"Cannot import {node.op!r} {node.name!r}: {error}") from None

    def _cond_results(self, node: NodeDef, name: str) -> list[Tensor]:
        """A cond that minigrad wrote as Switch and Merge becomes a cond again."""
        predicate, *labels = node.attr["_cond"].list.s
        merges = [self._nodes[source] for source, _ in _data_inputs(node)]

        def branch(side: int) -> list[Tensor]:
            self._add_branch(labels[side])
            return [self.element(f"{merge.input[side]}:0") for merge in merges]

        test = self.element(f"{predicate.decode()}:0")
        with name_scope(f"{name}/"):
            return list(cond(test, lambda: branch(0), lambda: branch(1), strict=True))

    def _add(self, node: NodeDef) -> None:
        if not (node.op.isascii() and node.op.isidentifier()):
            raise ValueError("that is not the name of a type of op.")
        graph = get_default_graph()
        name = _name_in(graph, node.name)
        sources = [parse_input(x) for x in node.input if not self._ends_a_loop(x)]
        if "_cond" in node.attr:
            inputs = self._cond_results(node, name)
        else:
            inputs = [self.element(f"{source}:{i}") for source, i in sources if i is not None]
        waits = [self._ops[source] for source, i in sources if i is None and source in self._ops]
        with graph.control_dependencies(waits):
            try:
                op = self._build(node, inputs, f"{name}/")
            except (NotImplementedError, TypeError) as reason:
                op_def = AbsentOp(node, self._output_dtypes(node), str(reason).rstrip("."))
                op = add_op(graph, op_def, inputs, {}, f"{name}/")
        self._ops[node.name] = op
        if op.variable is op:
            op.outputs[0].owner = lambda: None  # it is a variable, but no Variable holds it yet
        self._charge(node, op)
        # A handle to a resource variable is a scalar in the file, but is the variable itself here.
        if self._shapes_hold and "_output_shapes" in node.attr and node.attr.get("T") != _HANDLE:
            for y, dims in zip(op.outputs, node.attr["_output_shapes"].list.shape, strict=False):
                y.set_shape(read_shape(dims))
        for y in op.outputs:
            given = self._given.get((node.name, y.value_index), y)
            if given.dtype.base_dtype is not y.dtype.base_dtype:
                raise ValueError(f"it gives {y.dtype.name}, but input_map has {given!r} for it.")
            self._shapes_hold &= given.dims == y.dims

    def _charge(self, node: NodeDef, op: Operation) -> None:
        """Count what the node only claimed, since each of many nodes may keep within its limits."""
        self._spare_outputs -= len(op.outputs[2:])
        if op.type == "Const" and op.attrs and not node.attr["value"].tensor.tensor_content:
            value = op.attrs["value"]
            self._spare_bytes -= value.nbytes if any(value.strides) else 0
        if min(self._spare_outputs, self._spare_bytes) < 0:
            raise ValueError("the graph claims far more outputs or values than the file holds.")

    def _build(self, node: NodeDef, inputs: list[Tensor], name: str) -> Operation:
        if node.op == "Merge" and (guarded := _initialized_value(inputs)):
            return apply_op("InitializedValue", *guarded, name=name)
        if node.op in COMPOSED and node.op not in OPS:
            with name_scope(name):
                outputs = COMPOSED[node.op](*inputs, **read_settings(node))
            return apply_op("IdentityN", outputs, name=name)
        if node.op not in OPS or node.op in _NOT_FROM_FILES:
            raise NotImplementedError(f"minigrad lacks the op {node.op}")
        op_def = OPS[node.op]
        slots = op_def.slots(len(inputs))
        if len(slots) != len(inputs):
            raise ValueError(f"it has {len(inputs)} inputs, but takes ({op_def.signature}).")
        arguments = []
        for slot in op_def.inputs:
            given = [x for other, x in zip(slots, inputs, strict=True) if other is slot]
            arguments.append(given if slot.is_list else given[0])
        is_users = not (op_def.trusted or node.op in ATTRIBUTES)
        attrs = read_settings(node, op_def if is_users else None)
        if node.op == "Placeholder" and self._version < _SCALAR_PLACEHOLDERS:
            attrs["shape"] = attrs["shape"] or None
        return apply_op(node.op, *arguments, name=name, **attrs)

    def _output_dtypes(self, node: NodeDef) -> list[DType]:
        """For an absent op: what its users expect, or else what its own attributes suggest."""
        uses, attrs = self._uses[node.name], node.attr
        lists = ["Tout", "dtypes", "component_types", "output_types"]
        listed = [number for key in lists if key in attrs for number in attrs[key].list.type]
        likely = [attrs[key].type for key in ("dtype", "out_type", "T") if key in attrs]
        outputs = [dtypes.string] * max(1, len(listed), max(uses, default=0) + 1)
        for index in range(len(outputs)):
            numbers = [uses.get(index), *listed[index : index + 1], *likely]
            with suppress(NotImplementedError):
                outputs[index] = read_dtype(next(filter(None, numbers), 0))
        return outputs


def _name_in(graph: Graph, name: str) -> str:
    """The name that the file gives, unless an op has that already."""
    exact, unique = graph.building.scope + name, graph.unique_name(name)
    try:
        graph.get_operation_by_name(exact)
    except KeyError:
        return exact
    return unique


def origin(x: Tensor) -> Tensor:
    """The tensor behind any chain of Identity ops."""
    while x.op.type == "Identity" and x.op.inputs:
        x = x.op.inputs[0]
    return x


def _initialized_value(inputs: list[Tensor]) -> list[Tensor] | None:
    """The variable and its initial value, if a Merge of `inputs` takes the first that exists.

    That is how TensorFlow starts one variable from another, so initializers need this one use of
    Switch and Merge.
    """
    sides = sorted(map(origin, inputs), key=lambda x: -x.value_index)
    switches = [(x.op.type.removeprefix("Ref"), x.value_index, len(x.op.inputs)) for x in sides]
    if switches != [("Switch", 1, 2), ("Switch", 0, 2)]:
        return None
    (ref, test), (initial, same_test) = (x.op.inputs for x in sides)
    ref = ref.op.inputs[0] if ref.op.type == "InitializedValue" else ref
    asks = origin(test).op
    is_guard = asks.type == "IsVariableInitialized" and list(asks.inputs) == [ref]
    return [ref, initial] if is_guard and test is same_test else None
