"""Finding the source of a function, be it a lambda, and what the names in it refer to."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
from functools import lru_cache
from types import FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda | ast.ClassDef


def tree_of(file: str) -> ast.Module:
    """A file's syntax tree; an empty one if the source is not to be had."""
    return ast.parse("".join(linecache.getlines(file)))


@lru_cache(maxsize=64)
def _definitions_in(text: str) -> list[Definition]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]


def definitions(item: FunctionType | type) -> list[Definition]:
    """The places that may define `item`. There are several only for like lambdas on one line."""
    if isinstance(item, type):
        body = tree_of(getattr(sys.modules[item.__module__], "__file__", "")).body
        return [x for x in body if isinstance(x, ast.ClassDef) and x.name == item.__name__]
    code = item.__code__
    return [
        node
        for node in _definitions_in("".join(linecache.getlines(code.co_filename)))
        if not isinstance(node, ast.ClassDef)
        and getattr(node, "name", "<lambda>") == code.co_name
        and first_line(node) == code.co_firstlineno
        and [a.arg for a in node.args.posonlyargs + node.args.args]
        == list(code.co_varnames[: code.co_argcount])
    ]


def first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def scope_of(item: FunctionType | type) -> dict[str, Any]:
    """What the code of `item` can see outside itself."""
    if isinstance(item, type):
        return vars(sys.modules[item.__module__])
    return {**item.__globals__, **inspect.getclosurevars(item).nonlocals}


def outer_names(node: ast.AST) -> list[str]:
    """The names that `node` uses and does not itself define, in the order of first use."""
    used, own = [], set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name):
            used.append(part.id) if isinstance(part.ctx, ast.Load) else own.add(part.id)
        elif isinstance(part, ast.arg):
            own.add(part.arg)
        elif isinstance(part, ast.FunctionDef) and not isinstance(node, ast.ClassDef):
            own.update([part.name] if part is not node else [])
    return [name for name in dict.fromkeys(used) if name not in own]
