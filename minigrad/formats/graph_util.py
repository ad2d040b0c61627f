"""`tf.graph_util`: cutting a GraphDef down to what a trained model needs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from copy import copy

import numpy as np

from minigrad.formats.attributes import attr_value
from minigrad.formats.importing import import_graph_def as import_graph_def
from minigrad.formats.importing import parse_input
from minigrad.formats.messages import GraphDef, NodeDef
from minigrad.formats.translations import renamed
from minigrad.runtime.session import Session

__all__ = ["convert_variables_to_constants", "extract_sub_graph", "import_graph_def"]


def extract_sub_graph(graph_def: GraphDef, dest_nodes: Sequence[str]) -> GraphDef:
    """A copy with only the nodes that `dest_nodes` need."""
    if isinstance(dest_nodes, str):
        raise TypeError(f"Give a list of names, such as [{dest_nodes!r}].")
    nodes = {node.name: node for node in graph_def.node}
    needed, pending = set(), list(dest_nodes)
    while pending:
        name = pending.pop()
        if name not in nodes:
            hint = " Name an op, without the colon and number." * (":" in name)
            raise AssertionError(f"{name} is not in graph.{hint}")
        if name not in needed:
            needed.add(name)
            pending += [parse_input(text)[0] for text in nodes[name].input]
    kept = [node for node in graph_def.node if node.name in needed]
    return copy(GraphDef(node=kept, library=graph_def.library, versions=graph_def.versions))


def convert_variables_to_constants(
    sess: Session,
    input_graph_def: GraphDef,
    output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> GraphDef:
    """Freeze a model: what the outputs need, with each variable's value in `sess` in its place."""
    frozen = extract_sub_graph(input_graph_def, output_node_names)
    frozen.node = map(renamed, frozen.node)
    variables = {
        position: node.name
        for position, node in enumerate(frozen.node)
        if node.op == "VariableV2"
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    }
    values = sess.run({position: f"{name}:0" for position, name in variables.items()})
    for position, value in values.items():
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        attrs = {"dtype": frozen.node[position].attr["dtype"], "value": attr_value(array)}
        frozen.node[position] = NodeDef(name=variables[position], op="Const", attr=attrs)
    return frozen
