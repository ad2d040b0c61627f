"""Reading a script's training loop for ops that it will build, before it has gone round twice."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from inspect import getattr_static
from types import FrameType, ModuleType
from typing import Any

from minigrad.core.tensor import Line, Operand
from minigrad.explain.diagnoses import GROWTH_ADVICE
from minigrad.explain.findings import Finding
from minigrad.explain.sources import Definition, tree_of

# The full names of the functions, methods and classes that build ops whenever they are called.
_BUILDS_OPS = re.compile(
    r"minigrad\.(ops|nn|layers|autodiff|control|summary\.ops)\.(?!.*seed$)"
    r"|minigrad\..*\.(minimize|(apply|compute)_gradients|assign(_add|_sub)?|Saver"
    r"|\w*variables_initializer)$"
)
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
        test = [loop.test] if isinstance(loop, ast.While) else []
        nodes = list(_repeated([*test, *loop.body]))
        rebound = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        known = {name: value for name, value in names.items() if name not in rebound}
        for node in nodes:
            if isinstance(node, ast.expr) and _builds_op(node, known):
                what = f"`{ast.unparse(node)}` adds ops to the graph each time it is reached."
                line = Line(file, node.lineno)
                title = "The graph grows inside the training loop"
                yield Finding(title, None, what, GROWTH_ADVICE, line=line)


def _repeated(block: list[Any]) -> Iterator[ast.AST]:
    """The nodes that may run again and again: not definitions, nor what ends by leaving."""
    if block and isinstance(block[-1], ast.Break | ast.Return | ast.Raise):
        return
    for node in block:
        if isinstance(node, ast.AST) and not isinstance(node, Definition):
            yield node
            for _, child in ast.iter_fields(node):
                yield from _repeated(child if isinstance(child, list) else [child])


def _builds_op(node: ast.expr, known: dict[str, Any]) -> bool:
    match node:
        case ast.Call(func):
            function = _value(func, known)
            name = f"{getattr(function, '__module__', '')}.{getattr(function, '__name__', '')}"
            return bool(_BUILDS_OPS.match(name))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            operands = [] if isinstance(operator, _BUILD_NOTHING) else [left, right]
        case ast.UnaryOp(ast.USub(), operand) | ast.Subscript(operand):
            operands = [operand]
        case _:
            operands = []
    return any(isinstance(_value(x, known), Operand) for x in operands)


def _value(node: ast.expr, known: dict[str, Any]) -> Any:
    """What a name or a dotted name stands for, if that can be told without running the script."""
    match node:
        case ast.Name(name):
            return known.get(name)
        case ast.Attribute(ast.Call(func), name):  # as in AdamOptimizer().minimize
            kind = _value(func, known)
            return getattr_static(kind, name, None) if isinstance(kind, type) else None
        case ast.Attribute(value, name):
            owner = _value(value, known)
            if isinstance(owner, ModuleType) and owner.__name__.startswith(
                ("minigrad", "tensorflow")
            ):
                return getattr(owner, name, None)  # some of these load on first use
            return getattr_static(owner, name, None)
    return None
