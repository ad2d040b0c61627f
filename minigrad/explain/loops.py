"""Reading a script's training loop for ops that it will build, before it has gone round twice."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from types import FrameType, ModuleType
from typing import Any

from minigrad.core.tensor import Line, Operand
from minigrad.explain.diagnoses import GROWTH_ADVICE
from minigrad.explain.findings import Finding
from minigrad.explain.sources import tree_of

_BUILDS_OPS = re.compile(r"minigrad\.(ops|nn|layers|autodiff|control)\.(?!.*seed$)")
_METHODS_THAT_BUILD = {"minimize", "apply_gradients", "assign", "assign_add", "assign_sub"}
# `%` most often formats a string, and `==`, `is` and `in` are Python's own on tensors.
_BUILD_NOTHING = (ast.Mod, ast.Eq, ast.NotEq, ast.Is, ast.IsNot, ast.In, ast.NotIn)


def growth_ahead(frame: FrameType, model_lines: Collection[Line]) -> Iterator[Finding]:
    """The lines that build ops, in the loops around the line at which `frame` stands.

    A loop that holds one of `model_lines`, or opens a session, makes a model on each pass.
    """
    file, names = frame.f_code.co_filename, {**frame.f_globals, **frame.f_locals}
    for loop in ast.walk(tree_of(file)):
        if not isinstance(loop, ast.For | ast.While):
            continue
        span = range(max(loop.lineno, frame.f_code.co_firstlineno), (loop.end_lineno or 0) + 1)
        is_around = loop.lineno in span and frame.f_lineno in span
        if not is_around or any(x.file == file and x.number in span for x in model_lines):
            continue
        if re.search(r"Session\(", ast.unparse(loop)):
            continue
        repeated = [*loop.body, *([loop.test] if isinstance(loop, ast.While) else [])]
        nodes = [node for part in repeated for node in ast.walk(part)]
        rebound = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        known = {name: value for name, value in names.items() if name not in rebound}
        for node in nodes:
            if isinstance(node, ast.expr) and _builds_op(node, known):
                what = f"`{ast.unparse(node)}` adds ops to the graph each time it is reached."
                line = Line(file, node.lineno)
                title = "The graph grows inside the training loop"
                yield Finding(title, None, what, GROWTH_ADVICE, line=line)


def _builds_op(node: ast.expr, known: dict[str, Any]) -> bool:
    if isinstance(node, ast.Call):
        function = _value(node.func, known)
        name = f"{getattr(function, '__module__', '')}.{getattr(function, '__name__', '')}"
        is_method = name.startswith("minigrad.") and name.rpartition(".")[2] in _METHODS_THAT_BUILD
        return is_method or bool(_BUILDS_OPS.match(name))
    if isinstance(node, ast.BinOp):
        operator, operands = node.op, [node.left, node.right]
    elif isinstance(node, ast.Compare):
        operator, operands = node.ops[0], [node.left, *node.comparators]  # type: ignore[assignment]
    else:
        return False
    has_tensor = any(isinstance(_value(x, known), Operand) for x in operands)
    return has_tensor and not isinstance(operator, _BUILD_NOTHING)


def _value(node: ast.expr, known: dict[str, Any]) -> Any:
    """What a name or a dotted name stands for, if that can be told without running the script."""
    if isinstance(node, ast.Name):
        return known.get(node.id)
    if isinstance(node, ast.Attribute):
        owner = _value(node.value, known)
        if isinstance(owner, ModuleType):
            is_ours = owner.__name__.startswith(("minigrad", "tensorflow"))
            return getattr(owner, node.attr, None) if is_ours else None
        return getattr(type(owner), node.attr, None)
    return None
