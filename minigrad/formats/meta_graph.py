"""The .meta file: a graph, its collections, and the nodes with which TensorFlow would save it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.context import GraphKeys, get_default_graph
from minigrad.core.graph import Graph
from minigrad.core.tensor import Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.formats.exporting import Exporter
from minigrad.formats.importing import Importer, origin
from minigrad.formats.messages import CollectionDef, MetaGraphDef, SaverDef, VariableDef
from minigrad.variables.collections import global_variables
from minigrad.variables.variable import Variable

# In these a variable is written out in full. In any other collection it becomes its tensor.
_OF_VARIABLES = {
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.GLOBAL_STEP,
}
# These hold messages that mean something only to TensorFlow's own classes.
_PASSED_OVER = {"cond_context", "while_context", "queue_runners", "savers"}


def export(
    graph: Graph, saved: Mapping[str, Any], saver_def: SaverDef | None, scope: str = "save"
) -> MetaGraphDef:
    """`saved` holds a saver's variables, by their names in its checkpoints."""
    exporter = Exporter(graph, add_shapes=True)
    meta = MetaGraphDef(graph_def=exporter.graph_def)
    if saved and saver_def is not None:
        meta.saver_def = saver_def
        _add_saver(exporter, exporter.fresh(scope), dict(sorted(saved.items())), saver_def)
    for key in graph.get_all_collection_keys():
        # A tensor inside a branch or function has no name outside it.
        items = [x for x in graph.get_collection(key) if getattr(x, "graph", graph) is graph]
        if items and (collection := _collection_def(key, items)):
            meta.collection_def[key] = collection
    return meta


def _add_saver(exporter: Exporter, scope: str, saved: dict[str, Any], saver_def: SaverDef) -> None:
    refs = [variable.name.removesuffix(":0") for variable in saved.values()]
    kinds = [variable.dtype for variable in saved.values()]
    texts = [b"model", [name.encode() for name in saved], [b""] * len(saved)]
    prefix, *keys = (exporter.constant(scope, text, dtypes.string) for text in texts)
    save = exporter.add(scope, "SaveV2", prefix, *keys, *refs, dtypes=kinds)
    done = exporter.add(scope, "Identity", prefix, f"^{save}", T=dtypes.string)
    values = exporter.add(scope, "RestoreV2", prefix, *keys, dtypes=kinds)
    assignments = [
        exporter.add(
            exporter.fresh(f"{scope}/Assign_{i}") + "/", "Assign", ref, f"{values}:{i}", T=kind
        )
        for i, (ref, kind) in enumerate(zip(refs, kinds, strict=True))
    ]
    saver_def.filename_tensor_name, saver_def.save_tensor_name = f"{prefix}:0", f"{done}:0"
    saver_def.restore_op_name = exporter.add(scope, "NoOp", *(f"^{name}" for name in assignments))


def _collection_def(key: str, items: list[Any]) -> CollectionDef | None:
    """None for a collection of things that no file can hold."""

    def are_all(kinds: Any) -> bool:
        return all(isinstance(item, kinds) for item in items)

    collection = CollectionDef()
    if key in _OF_VARIABLES and are_all(Variable):
        collection.bytes_list.value = [_variable_def(v).SerializeToString() for v in items]
    elif key not in _OF_VARIABLES and are_all(Variable | Tensor | Operation):
        collection.node_list.value = [item.name for item in items]
    elif are_all(str | bytes):
        collection.bytes_list.value = items
    elif are_all(int | np.integer):
        collection.int64_list.value = items
    elif are_all(int | float | np.floating):
        collection.float_list.value = items
    else:
        return None
    return collection


def _variable_def(variable: Variable) -> VariableDef:
    return VariableDef(
        variable_name=variable.name,
        initializer_name=variable.initializer.name,
        snapshot_name=variable.value().name,
        initial_value_name=variable.initial_value.name,
        trainable=variable.trainable,
    )


def import_(
    meta: MetaGraphDef, scope: str | None, input_map: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Add all that `meta` holds to the default graph. Returns its saver's variables by name."""
    if not meta.graph_def.node:
        raise ValueError("This MetaGraphDef holds no graph. Is it from a .meta file?")
    graph = get_default_graph()
    own = {} if scope or graph.building.scope else _built_already(meta)
    refs = {name: variable.ref for name, variable in own.items()}
    imported, variables = Importer(meta.graph_def, {**refs, **(input_map or {})}, scope), dict(own)
    lists = {key: value for key, value in meta.collection_def.items() if key not in _PASSED_OVER}
    # The trainable ones go first, since older files have no other sign of them.
    for key in sorted(lists, key=lambda key: key != GraphKeys.TRAINABLE_VARIABLES):
        kind = lists[key].WhichOneof("kind")
        items = getattr(lists[key], kind).value if kind and kind != "any_list" else []
        for item in items:
            if kind == "node_list":
                item = imported.element(item)
            elif kind == "bytes_list" and key in _OF_VARIABLES:
                record = VariableDef.FromString(item)
                if record.variable_name in own:
                    continue
                if record.variable_name not in variables:
                    record.trainable |= key == GraphKeys.TRAINABLE_VARIABLES
                    variables[record.variable_name] = _variable(imported, record)
                item = variables[record.variable_name]
            graph.add_to_collection(key, item)
    if meta.saver_def.save_tensor_name:
        return _saved_variables(imported.element(meta.saver_def.save_tensor_name))
    saved = {v.name for v in global_variables()}
    return {name.partition(":")[0]: v for name, v in variables.items() if v.name in saved}


def _built_already(meta: MetaGraphDef) -> dict[str, Variable]:
    """The graph's own variables for the file's, if it has them all, each with its dtype and shape.

    A script often imports the graph that it has just built. It then finds the first of each pair
    by name, so that is the one that a restore must set.
    """
    listed = meta.collection_def.get(GraphKeys.GLOBAL_VARIABLES, CollectionDef()).bytes_list.value
    names = {VariableDef.FromString(item).variable_name for item in listed}
    nodes = {f"{node.name}:0": node for node in meta.graph_def.node}
    own = {v.name: v for v in global_variables() if v.name in names and v.name in nodes}
    are_alike = all(
        nodes[name].attr.get(key) == variable.op.node_def.attr[key]
        for name, variable in own.items()
        for key in ("dtype", "shape")
    )
    return own if are_alike and len(own) == len(names) else {}


def _variable(imported: Importer, record: VariableDef) -> Variable:
    initializer, read = map(imported.element, [record.initializer_name, record.snapshot_name])
    is_assign = isinstance(initializer, Operation) and initializer.op_def.num_updated == 1
    if not (is_assign and len(initializer.inputs) == 2 and isinstance(read, Tensor)):
        raise ValueError(
            f"Cannot import the variable {record.variable_name!r}: it is not of a dtype that "
            f"minigrad has, or {record.initializer_name!r} does not assign to it."
        )
    return Variable.from_ops(initializer, read, record.trainable)


def _saved_variables(done: Tensor) -> dict[str, Any]:
    """What the file's own saving ops would write, which may be any variables under any names."""
    saved = {}
    for op in ancestors([done]):
        if op.type in ("SaveV2", "SaveSlices") and len(op.inputs) > 3:
            texts: Any = [x.constant for x in op.inputs[1:3]]
            if any(np.shape(x) != (len(op.inputs) - 3,) or x.dtype != object for x in texts):
                raise ValueError(f"{op.name!r} does not have a name for each value that it saves.")
            for name, part, x in zip(*texts, map(origin, op.inputs[3:]), strict=True):
                if x.dtype.is_ref:  # the parts of a partitioned variable go by their own names
                    saved[x.op.name if part else name.decode(errors="replace")] = x
    return saved
