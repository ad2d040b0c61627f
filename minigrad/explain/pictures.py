"""The graph of a run as a picture. This file writes DOT, and Graphviz lays it out."""

from __future__ import annotations

import math
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from html import escape
from pathlib import Path
from typing import Any

from minigrad.core.tensor import Operation
from minigrad.explain.report import count_of, line_of, place, printable
from minigrad.explain.run import Run
from minigrad.runtime.session import Session

BEST_NODES, LEGIBLE_NODES = 40, 80
MOST_NODES, MOST_EDGES, MOST_SECONDS = 400, 1200, 20
_LABEL_WIDTH = 26
_TIE = "dir=none style=dotted color=gray50"  # between an op and its gradient
NO_GRAPHVIZ = (
    "The picture needs Graphviz's `dot` program, which is not installed. Get it with "
    "`apt install graphviz` or `brew install graphviz`, or from graphviz.org/download."
)

# The fill and the outline of each role.
_COLOURS = {
    "input": ("#f1f3f5", "#6c757d"),
    "variable": ("#fff3bf", "#b08900"),
    "forward": ("#dbeafe", "#2563eb"),
    "gradient": ("#ffe3e0", "#d9480f"),
    "pruned": ("#ffffff", "#adb5bd"),
    "update": ("#d8f5dc", "#2b8a3e"),
}


class CannotDraw(ValueError):
    """The graph is too large, or there is no Graphviz."""


@dataclass(eq=False)
class Node:
    """A box of the picture, and the ops folded into it."""

    id: str
    role: str
    name: str
    ops: list[Operation] = field(default_factory=list)


def draw(
    fetches: Any, feed_dict: Any = None, session: Session | None = None, fold: int | str = "auto"
) -> Picture:
    """A picture of the ops that a run needs: forward ones blue, gradients red, updates green.

    An op's gradient is one box, and so is a variable's update. `fold` is how many levels of name
    scopes stay open, or "lines" for a box to each line of the program, or "auto" for one of
    those that is legible. With "nothing", every op has its own box.
    """
    return Picture(Run(fetches, feed_dict, session, shapes_only=True), fold)


class Picture:
    """`dot` is the text for Graphviz, and `svg` what it makes of it."""

    def __init__(self, run: Run, fold: int | str = "auto") -> None:
        if fold not in ("auto", "lines", "nothing") and not (type(fold) is int and fold >= 0):
            raise ValueError(f"fold is 'auto', 'lines', 'nothing' or a depth, not {fold!r}.")
        self._run = run
        self.fold = _best_fold(run) if fold == "auto" else fold
        self.node_of = _folded(run, self.fold)
        self.nodes = list(dict.fromkeys(self.node_of.values()))

    @cached_property
    def _edges(self) -> dict[tuple[Node, Node], bool]:
        """Each pair of boxes that an edge joins, and whether data goes along it."""
        edges: dict[tuple[Node, Node], bool] = {}
        for op, head in self.node_of.items():
            sources = dict.fromkeys(op.control_inputs, False) | {x.op: True for x in op.inputs}
            for source, is_data in sources.items() if head.role != "input" else ():
                tail = self.node_of.get(source, head)
                if tail is not head and (self.fold == "nothing" or self._matters(source, head)):
                    edges[tail, head] = is_data or edges.get((tail, head), False)
        return edges

    def _matters(self, source: Operation, head: Node) -> bool:
        """Gradients and updates use values from all over. Those edges would hide the rest."""
        role = self.node_of[source].role
        if head.role == "update":
            return role in ("gradient", "forward") and not _is_small(source)
        return role == "gradient" or (head.role != "gradient" and not _is_small(source))

    @cached_property
    def dot(self) -> str:
        lines = [
            "graph [bgcolor=white nodesep=0.3 ranksep=0.25 pad=0.15 newrank=true]",
            'node [shape=box style="rounded,filled" fontname="Helvetica,Arial,sans-serif"]',
            'node [fontsize=12 height=0.3 margin="0.12,0.05"]',
            "edge [arrowsize=0.6]",
            *map(self._node_text, self.nodes),
            *self._edge_texts(),
        ]
        return "digraph run {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def _node_text(self, node: Node) -> str:
        fill, outline = _COLOURS[node.role]
        name, detail = _label(node.name), _label(self._detail(node))
        label = f'<{name}<br/><font point-size="10" color="#495057">{detail}</font>>'
        column = "forward" if node.role == "pruned" else node.role
        style = f'group={column} fillcolor="{fill}" color="{outline}"'
        return f"{node.id} [id={node.id} label={label} {style}]"

    def _detail(self, node: Node) -> str:
        minor = ("Const", "Shape", "Identity") if node.role == "gradient" else ("Const", "Shape")
        major = [op for op in node.ops if op.type not in minor] or node.ops
        shape = self._run.shape_of(major[-1])
        if self.fold == "nothing" or (node.role in ("forward", "pruned") and len(major) == 1):
            return f"{major[-1].type} {shape}"
        if node.role == "update":
            return next((op.type for op in major if op.op_def.num_updated), major[-1].type)
        if node.role == "gradient":
            types = list(dict.fromkeys(op.type for op in major))
            return ", ".join(types) if len(types) <= 2 else count_of(len(major), "op")
        if node.role in ("forward", "pruned"):
            return f"{len(major)} ops {shape}"
        return ", ".join([self._run.shape_of(op) for op in major if op.type != "Identity"][:3])

    def _edge_texts(self) -> Iterator[str]:
        """Values flow down, and gradients back up. A row is: weight, op, its gradient, update."""
        is_paired = self.fold != "nothing"
        edges_out = Counter(tail for tail, _ in self._edges)
        edges_in = Counter(head for _, head in self._edges)
        has_neighbour: set[Node] = set()
        # A weight gets the place beside its op before a feed does.
        for tail, head in sorted(self._edges, key=lambda edge: edge[0].role != "variable"):
            style = f'color="{_COLOURS[tail.role][1]}"'
            style += "" if self._edges[tail, head] else " style=dashed"
            is_source = tail.role in ("variable", "input") and edges_out[tail] == 1
            is_sink = tail.role == "gradient" and head.role == "update" and edges_in[head] == 1
            center = head if is_source else tail
            if is_paired and (is_source or is_sink) and center not in has_neighbour:
                has_neighbour.add(center)
                yield _side_by_side(tail, head, style)
            elif is_paired and tail.role == "gradient" and head.role in ("gradient", "update"):
                yield f"{head.id} -> {tail.id} [dir=back {style}]"
            else:
                yield f"{tail.id} -> {head.id} [{style}]"
        for node in self.nodes:
            forward = node.ops[-1].forward
            if is_paired and node.role == "gradient" and forward in self.node_of:
                yield _side_by_side(self.node_of[forward], node, _TIE)

    @cached_property
    def svg(self) -> str:
        text = self._laid_out("svg").decode()
        return text[text.index("<svg") :]

    def _laid_out(self, format: str) -> bytes:
        if len(self.nodes) > MOST_NODES or len(self._edges) > MOST_EDGES:
            raise CannotDraw(
                f"With fold={self.fold!r}, {len(self._run.ops)} ops make {len(self.nodes)} boxes "
                f"and {len(self._edges)} edges. At most {MOST_NODES} and {MOST_EDGES} are drawn. "
                "Fetch a part of the graph, or group its ops with tf.name_scope."
            )
        if not shutil.which("dot"):
            raise CannotDraw(NO_GRAPHVIZ)
        try:
            command, text = ["dot", f"-T{format}"], self.dot.encode()
            done = subprocess.run(command, input=text, capture_output=True, timeout=MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise CannotDraw(f"Graphviz found no layout in {MOST_SECONDS} seconds.") from None
        if done.returncode:
            raise CannotDraw(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .dot, .svg, .png or .pdf file. Only the first needs no Graphviz."""
        format = Path(path).suffix[1:].lower()
        if format not in ("dot", "svg", "png", "pdf"):
            raise ValueError(f"A picture's file ends in .dot, .svg, .png or .pdf, not {path!r}.")
        Path(path).write_bytes(self.dot.encode() if format == "dot" else self._laid_out(format))

    def __repr__(self) -> str:
        size = f"{count_of(len(self._run.ops), 'op')} in {count_of(len(self.nodes), 'node')}"
        return f"<A picture of {size}, with fold={self.fold!r}: use .save('graph.svg') or .dot>"

    def _repr_html_(self) -> str:
        try:
            return self.svg
        except CannotDraw as error:
            return f"<p>{escape(str(error))}</p>"


def _side_by_side(left: Node, right: Node, style: str) -> str:
    return f"{{rank=same; {left.id} -> {right.id} [{style}]}}"


def _label(text: str) -> str:
    """Text in short lines for a label, in which Graphviz reads both HTML and backslashes."""
    lines = [""]
    for word in re.split(r"(?<=[/_])|(?<=[a-z\d),] )(?=\D)", printable(text[:100])):
        if len(lines[-1] + word) > _LABEL_WIDTH and len(lines[-1]) > 2:
            lines.append("")
        lines[-1] += word
    return "<br/>".join(escape(line or " ").replace("\\", "\\\\") for line in lines)


def _best_fold(run: Run) -> int | str:
    """The depth of scopes that comes nearest to a good size; if that is too large, maybe lines."""
    size = cache(lambda fold: len(set(_folded(run, fold).values())))
    depth = min(range(3, -1, -1), key=lambda fold: abs(math.log((size(fold) or 1) / BEST_NODES)))
    return depth if size(depth) <= LEGIBLE_NODES or size(depth) <= size("lines") else "lines"


def _is_small(op: Operation) -> bool:
    return op.type == "Const" and op.attrs["value"].size <= 4


def _folded(run: Run, fold: int | str) -> dict[Operation, Node]:
    """The box that each op is drawn in. An op that only gathers the updates has none."""
    # A training step seldom needs its loss. Such an op is drawn too, to go with its gradient.
    roles = {op.forward: "pruned" for op in run.ops if op.forward} | run.roles
    ops = sorted(roles, key=lambda op: op.index)
    names = _box_names(ops, roles, fold, is_training=bool(run.losses))
    # A small constant goes into the box of its first user, and so does an optimizer's bookkeeping.
    keys: dict[Operation, tuple[str, str]] = {}
    first_user: dict[Operation, tuple[str, str]] = {}
    for op in reversed(ops):
        is_minor = fold != "nothing" and (_is_small(op) or op not in names)
        if is_minor and op in first_user and roles[op] != "input":
            keys[op] = first_user[op]
        elif op in names:
            keys[op] = roles[op], names[op]
        first_user.update((x.op, keys[op]) for x in op.inputs if op in keys)
    nodes: dict[tuple[str, str], Node] = {}
    for op, key in reversed(keys.items()):
        if key[0] == "pruned" and ("forward", key[1]) in nodes:
            key = "forward", key[1]
        nodes.setdefault(key, Node(f"n{len(nodes)}", *key)).ops.append(op)
    return {op: node for node in nodes.values() for op in node.ops}


def _box_names(
    ops: list[Operation], roles: dict[Operation, str], fold: int | str, is_training: bool
) -> dict[Operation, str]:
    """Ops of one role and one name share a box. An optimizer's bookkeeping gets no name."""
    names: dict[Operation, str] = {}
    for op in ops:
        if fold == "nothing":
            names[op] = op.name
        elif op.forward is not None:
            names[op] = "∇ " + (names.get(op.forward) or _group(op.forward, fold))
        elif roles[op] != "update":
            names[op] = _group(op.variable or op, fold)
        elif op.op_def.num_updated and op.variable is not None:
            is_bookkeeping = is_training and roles[op.variable] == "update"
            if not is_bookkeeping:
                names[op] = "update " + _group(op.variable, fold)
    return names


def _group(op: Operation, fold: int | str) -> str:
    if isinstance(fold, int):
        return "/".join(op.name.split("/")[: fold + 1])
    return place(line_of(op)) or op.name
