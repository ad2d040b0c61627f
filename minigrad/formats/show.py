"""`minigrad show`: what a checkpoint, graph or event file holds, in a few lines."""

from __future__ import annotations

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from minigrad.core import shapes
from minigrad.core.graph import Graph
from minigrad.core.tensor import Operation
from minigrad.formats import bundle, checkpoints, files
from minigrad.formats.absent import AbsentOp
from minigrad.formats.events import summary_iterator
from minigrad.formats.importing import import_graph_def
from minigrad.formats.messages import GraphDef, MetaGraphDef

_MOST_ENDS_SHOWN = 20


def describe(path: files.PathLike) -> str:
    """`path` is a file, a checkpoint's prefix, or a folder of checkpoints or events."""
    path = os.fsdecode(path)
    parts = _folder(path) if os.path.isdir(path) and not bundle.exists(path) else [_file(path)]
    # Names come from the file, and must not be able to send commands to a terminal.
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", "\n\n".join(map("\n".join, parts)))


def _folder(path: str) -> list[list[str]]:
    latest = checkpoints.latest_checkpoint(path)
    found = [os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names]
    indexes = [file for file in found if file.endswith(".index")]
    shown = ([latest] if latest else sorted(indexes)) + sorted(filter(_is_events, found))
    if not shown:
        raise ValueError(f"The folder {path} holds no checkpoint and no event file.")
    return list(map(_file, shown))


def _is_events(path: str) -> bool:
    return "tfevents" in os.path.basename(path)


def _file(path: str) -> list[str]:
    folder, name = os.path.split(path)
    if _is_events(path):
        return _events(path)
    if name == checkpoints.STATE_FILE:
        state = checkpoints.get_checkpoint_state(folder)
        if state is not None:
            listed = _table([[prefix] for prefix in state.all_model_checkpoint_paths])
            return [f"List of checkpoints {path}: latest {state.model_checkpoint_path}", *listed]
    if name.endswith((".meta", ".meta.txt")):
        meta = files.read_message(path, MetaGraphDef)
        return [*_graph(path, meta.graph_def), f"Collections: {', '.join(meta.collection_def)}"]
    prefix = re.sub(bundle.SUFFIX, "", path)
    if prefix != path or bundle.exists(path):
        return _checkpoint(prefix)
    return _graph(path, files.read_message(path, GraphDef))


def _checkpoint(prefix: str) -> list[str]:
    reader = bundle.CheckpointReader(prefix)
    rows, numbers = [], 0
    for name in reader.names():
        dtype, dims = reader.dtype_and_shape(name)
        value = reader.read(name)  # which also tests its checksum
        is_number = not dims and value.dtype != object
        rows.append([name, dtype.name, str(dims), f"= {value[()]!s}" if is_number else ""])
        numbers += math.prod(dims)
    return [f"Checkpoint {prefix}: {len(rows)} variables, {numbers:,} elements", *_table(rows)]


def _graph(path: str, graph_def: GraphDef) -> list[str]:
    if not graph_def.node:
        raise ValueError(f"{path} is not a checkpoint, a graph or an event file.")
    with Graph().as_default() as graph:
        import_graph_def(graph_def, name="")
    ops = graph.get_operations()
    used = {x.op for op in ops for x in op.inputs} | {x for op in ops for x in op.control_inputs}
    ends = [op for op in ops if op not in used and op.variable is None]
    lines = [f"Graph {path}: {len(graph_def.node):,} nodes"]
    for title, group in [
        ("Placeholders", [op for op in ops if op.type.startswith("Placeholder")]),
        ("Variables", [op for op in ops if op.type == "VariableV2"]),
        ("Used by no other node", ends[:_MOST_ENDS_SHOWN]),
    ]:
        lines += [f"{title}:", *_table([_op_row(op) for op in group])] if group else []
    if len(ends) > _MOST_ENDS_SHOWN:
        lines.append(f"  and {len(ends) - _MOST_ENDS_SHOWN} more")
    counts = Counter(node.op for node in graph_def.node).most_common()
    lines.append("Ops: " + ", ".join(f"{op_type} {count}" for op_type, count in counts))
    absent = sorted({op.type for op in ops if isinstance(op.op_def, AbsentOp)})
    return lines + [f"minigrad cannot run: {', '.join(absent)}"] * bool(absent)


def _op_row(op: Operation) -> list[str]:
    if not op.outputs:
        return [op.name, "", ""]
    return [
        op.outputs[0].name,
        op.outputs[0].dtype.base_dtype.name,
        shapes.show(op.outputs[0].dims),
    ]


def _events(path: str) -> list[str]:
    count, graphs = 0, []
    steps: dict[tuple[str, str], list[int]] = defaultdict(list)
    last: dict[tuple[str, str], str] = {}
    for event in summary_iterator(path):
        count += 1
        if event.HasField("graph_def"):
            graphs = [f"  a graph of {len(GraphDef.FromString(event.graph_def).node):,} nodes"]
        for value in event.summary.value:
            field = value.WhichOneof("value") or "empty"
            key = value.tag, {"simple_value": "scalar", "histo": "histogram"}.get(field, field)
            steps[key].append(event.step)
            last[key] = f"last {value.simple_value:.6g}" if field == "simple_value" else ""
    rows = [
        [*key, f"{len(seen):,} at steps {min(seen)} to {max(seen)}", last[key]]
        for key, seen in steps.items()
    ]
    return [f"Events {path}: {count:,} records", *graphs, *_table(rows)]


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(60, max(map(len, column))) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
