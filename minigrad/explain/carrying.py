"""Writing objects out as Python source: arrays, random streams, and kernels with their helpers."""

from __future__ import annotations

import ast
import base64
import builtins
import copy
import math
import sys
import zlib
from collections import Counter
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from minigrad.core.dtypes import Array, DType
from minigrad.explain.sources import definitions, outer_names, scope_of

_MOST_NUMBERS_SPELT_OUT = 256


class CannotExport(ValueError):
    """The run needs something that a file of NumPy code cannot hold."""


class Carrier:
    """`spell(x)` is an expression for `x`, which works after `imports` and `definitions`."""

    def __init__(self) -> None:
        self.imports: dict[str, str] = {}  # each module, and the name that it is imported as
        self._uses: Counter[str] = Counter()
        self.definitions: list[str] = []
        self._names: dict[int, tuple[str, Any]] = {}  # the object too, so that its id stays its own

    def spell(self, x: Any) -> str:
        if isinstance(x, DType | np.dtype):
            return f"np.dtype({np.dtype(x).name!r})"
        if isinstance(x, np.ndarray | np.generic):
            return self._array(x)
        if x is None or x is ... or isinstance(x, int | str | bytes | slice | range):
            return repr(x)
        if isinstance(x, float):
            return repr(x) if math.isfinite(x) else f"float('{x}')"
        if type(x) in (tuple, list):
            items = ", ".join(map(self.spell, x))
            return f"[{items}]" if type(x) is list else f"({items}{',' * (len(x) == 1)})"
        if type(x) is dict:
            return "{" + ", ".join(f"{self.spell(k)}: {self.spell(v)}" for k, v in x.items()) + "}"
        if isinstance(x, partial):
            keywords = [f"{key}={self.spell(value)}" for key, value in x.keywords.items()]
            arguments = ", ".join([*map(self.spell, [x.func, *x.args]), *keywords])
            return f"{self.spell(partial)}({arguments})"
        if isinstance(x, np.random.BitGenerator):
            return f"{self.spell(generator)}({self.spell(x.state)})"
        if (imported := self._imported(x)) is not None:
            return imported
        if isinstance(x, FunctionType | type):
            return self._define(x)
        if hasattr(x, "cache_info"):  # its source has the decorator
            return self._define(x.__wrapped__)
        if type(x).__module__.startswith("minigrad.ops."):
            return f"{self.spell(restored)}({self.spell(type(x))}, {self.spell(vars(x))})"
        raise CannotExport(f"it uses a {type(x).__name__}, which cannot be written as NumPy code")

    def _array(self, x: Any) -> str:
        dtype, array, is_array = f"np.{x.dtype.name}", np.asarray(x), isinstance(x, np.ndarray)
        if x.dtype.kind not in "fiubc":
            raise CannotExport("it works on strings")
        first = array.flat[0] if array.size else x.dtype.type()
        if array.size != 1 and array.tobytes() == first.tobytes() * array.size:
            return f"np.full({array.shape}, {self.spell(first)})"
        if array.size > _MOST_NUMBERS_SPELT_OUT or x.dtype.kind == "c":
            text = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
            spelt = f"{self.spell(unpacked)}({dtype}, {array.shape}, {text!r})"
            return spelt if is_array else f"{spelt}[()]"
        # By way of str, a float32 gets the fewest digits that give it back exactly.
        short = array.astype(str).astype(float) if x.dtype.kind == "f" else array
        numbers = self.spell(short.tolist())
        return f"np.array({numbers}, {dtype})" if is_array else f"{dtype}({numbers})"

    def _imported(self, x: Any) -> str | None:
        """An expression for something of NumPy's or of the standard library's."""
        name = getattr(x, "__name__", "")
        if x is np or getattr(np, name, None) is x:
            return "np" if x is np else f"np.{name}"
        if isinstance(getattr(x, "__self__", None), np.ufunc):
            return f"np.{x.__self__.__name__}.{name}"
        if getattr(builtins, name, None) is x:
            return name
        module = name if isinstance(x, ModuleType) else getattr(x, "__module__", None) or ""
        if module.partition(".")[0] not in {"numpy", *sys.stdlib_module_names} - {"__main__"}:
            return None
        if not (isinstance(x, ModuleType) or getattr(sys.modules[module], name, None) is x):
            return None
        if module not in self.imports:
            self.imports[module] = self._new_name(module.replace(".", "_"))
        alias = self.imports[module]
        return alias if isinstance(x, ModuleType) else f"{alias}.{name}"

    def _new_name(self, wish: str) -> str:
        """No name in generated code starts with _, and hardly any inside a function."""
        stem = "_" + wish.strip("_<>").replace("lambda", "function")
        self._uses[stem] += 1
        return stem if self._uses[stem] == 1 else f"{stem}__{self._uses[stem]}"

    def _define(self, item: FunctionType | type) -> str:
        if id(item) in self._names:
            return self._names[id(item)][0]
        found = definitions(item)
        if len(found) != 1:
            raise CannotExport(f"the source of {item.__qualname__} cannot be found")
        name = self._new_name(item.__name__)
        self._names[id(item)] = name, item
        node = _WithoutTypes().visit(copy.deepcopy(found[0]))
        scope = scope_of(item)
        node = _Resolved(self, {n: scope[n] for n in outer_names(node) if n in scope}).visit(node)
        if isinstance(node, ast.Lambda):
            text = f"def {name}({ast.unparse(node.args)}):\n    return {ast.unparse(node.body)}"
        else:
            node.name = name
            text = ast.unparse(node)
        self.definitions.append(text)
        return name


class _WithoutTypes(ast.NodeTransformer):
    """Annotations name minigrad's classes, which the exported file does without."""

    def generic_visit(self, node: Any) -> Any:
        if isinstance(node, ast.AnnAssign):
            plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
            node = ast.copy_location(plain, node)
        for field in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, field, None)
        return super().generic_visit(node)


class _Resolved(ast.NodeTransformer):
    """Puts an expression in place of each name that a function takes from outside itself."""

    def __init__(self, carrier: Carrier, outside: dict[str, Any]) -> None:
        self.carrier, self.outside = carrier, outside

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._spelt(self.outside[node.id]) if node.id in self.outside else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self.outside.get(getattr(node.value, "id", ""))
        if isinstance(owner, ModuleType) and owner.__name__.startswith("minigrad"):
            return self._spelt(getattr(owner, node.attr))
        return self.generic_visit(node)

    def _spelt(self, value: Any) -> ast.AST:
        return ast.parse(self.carrier.spell(value), mode="eval").body


# These run in the exported file.


def unpacked(dtype: Any, shape: tuple[int, ...], text: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape).copy()


def restored(kind: Any, fields: dict[str, Any]) -> Any:
    instance = object.__new__(kind)
    vars(instance).update(fields)
    return instance


def generator(state: Any) -> Any:
    bits = getattr(np.random, state["bit_generator"])()
    bits.state = state
    return bits
