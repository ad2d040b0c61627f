"""Looking up an op: its kernel, shape rule and gradient, as the source that really runs."""

from __future__ import annotations

import ast
import difflib
import inspect
import linecache
import os
import textwrap
from collections.abc import Iterator
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from minigrad.core.registry import OPS, OpDef
from minigrad.core.tensor import Operation
from minigrad.explain.report import Listing, Report
from minigrad.explain.sources import definitions, first_line, outer_names, scope_of

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


def op(what: Any) -> Report:
    """The source behind a type of op ("MatMul"), a function (`tf.nn.relu`), a tensor or an op."""
    if isinstance(what, str):
        if what not in OPS:
            lower = {name.lower(): name for name in OPS}
            close = [lower[name] for name in difflib.get_close_matches(what.lower(), lower)]
            hint = (
                f"Did you mean {' or '.join(close)}?" if close else "Or pass the function itself."
            )
            raise ValueError(f"There is no op of type {what!r}. {hint}")
        return describe(OPS[what])
    if isinstance(getattr(what, "op", what), Operation):
        return describe(getattr(what, "op", what).op_def)
    function = _unwrapped(what)
    if not isinstance(function, FunctionType):
        raise TypeError(f"Expected an op's type, a function, a graph's tensor or an op: {what!r}.")
    types = _types_applied(function)
    summary = f"It applies {', '.join(types)}." if types else "It is composed of other functions."
    title = f"{getattr(what, '__name__', function.__name__)}()"
    return Report(title, summary, *_source(function), *(describe(OPS[name]) for name in types))


def describe(op_def: OpDef) -> Report:
    gradient: Any = op_def.gradient
    if not callable(gradient):
        gradient = f"It has none: {gradient}." if gradient else "None is defined."
    inputs = ", ".join(slot.name for slot in op_def.inputs)
    return Report(
        f"{op_def.type}({inputs})",
        Report("Kernel", *_source(op_def.kernel)),
        Report("Shape rule", *_source(op_def.rule)),
        Report("Gradient", *([gradient] if isinstance(gradient, str) else _source(gradient))),
    )


def _unwrapped(item: Any) -> Any:
    while isinstance(item, partial) or inspect.ismethod(item):
        item = item.func if isinstance(item, partial) else item.__func__
    return item


def _source(item: Any) -> Iterator[str | Listing]:
    """Each piece of source, after its file and line."""
    item = _unwrapped(item)
    if not isinstance(item, FunctionType):
        yield f"NumPy's own np.{item.__name__}" if isinstance(item, np.ufunc) else repr(item)
        return
    shown: set[tuple[str, int]] = set()
    for function in _with_helpers(item):
        file = function.__code__.co_filename
        found = definitions(function)
        if not found:
            yield f"{file}:{function.__code__.co_firstlineno}, whose source is not to be had"
        elif (file, start := first_line(found[0])) not in shown:
            lines = linecache.getlines(file)[start - 1 : found[0].end_lineno]
            shown.update((file, start + i) for i in range(len(lines)))
            yield f"{file.removeprefix(_ROOT)}:{start}"
            yield Listing(textwrap.indent(textwrap.dedent("".join(lines)), "    ").splitlines())


def _with_helpers(function: FunctionType) -> list[FunctionType]:
    """The function, those that it was made from, and the private ones of its file that it calls."""
    found = [function]
    for current in found:
        scope, closed = scope_of(current), current.__code__.co_freevars
        for name in [name for node in definitions(current)[:1] for name in outer_names(node)]:
            value = scope.get(name)
            for helper in value if isinstance(value, tuple) else [value]:
                is_near = name in closed or name.startswith("_")
                if isinstance(helper, FunctionType) and is_near and helper not in found:
                    found.append(helper)
    return found


def _types_applied(function: FunctionType) -> list[str]:
    """The op types that the function and its helpers hand to `apply`."""
    types = []
    for current in _with_helpers(function):
        scope = scope_of(current)
        for call in [x for node in definitions(current)[:1] for x in ast.walk(node)]:
            if isinstance(call, ast.Call) and call.args and "scope" not in ast.unparse(call.func):
                first = call.args[0]
                name = first.value if isinstance(first, ast.Constant) else None
                types.append(scope.get(first.id) if isinstance(first, ast.Name) else name)
    return list(dict.fromkeys(name for name in types if isinstance(name, str) and name in OPS))
