"""Python names for the things in generated code, taken from the graph so that they read well."""

from __future__ import annotations

import builtins
import keyword
import math
import re
from typing import Any

import numpy as np

from minigrad.core.dtypes import DType
from minigrad.core.tensor import Operation, Tensor
from minigrad.runtime.compiler.program import LARGEST_CONSTANT, VARIABLES, Value, constant_key

_RESERVED = {*keyword.kwlist, *dir(builtins), "np", "run", "rows", "variables"}
_LONGEST_NAME = 32


class Names:
    """Hands out identifiers, each once, and collects the objects that the code refers to."""

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = {"np": np}
        self._times_used: dict[str, int] = {}
        self._globals: dict[Any, str] = {}

    def new(self, hint: str) -> str:
        """Nothing but letters, digits and _ survives from `hint`."""
        stem = re.sub("[^a-z0-9]+", "_", hint.lower()).strip("_")
        if len(stem) > _LONGEST_NAME:
            stem = _shortened(hint)
        if not stem[:1].isalpha():
            stem = f"t{stem}"
        name = f"{stem}_" if stem in _RESERVED else stem
        while name in self._times_used:
            self._times_used[stem] = self._times_used.get(stem, 1) + 1
            name = f"{stem}_{self._times_used[stem]}"
        self._times_used[name] = 1
        return name

    def constant(self, value: Value, as_scalar: bool) -> str:
        """Among scalars a constant is quickest as a scalar, and among arrays as a 0-d array."""
        array, as_scalar = value.constant, as_scalar and value.dims == ()
        key = (constant_key(value), as_scalar)
        if key not in self._globals:
            if not all(array.strides) and array.size <= LARGEST_CONSTANT:
                array = array.copy()  # BLAS cannot take a broadcast array
            self._globals[key] = self.new(_constant_hint(value))
            self.namespace[self._globals[key]] = array[()] if as_scalar else array
        return self._globals[key]

    def literal(self, item: Any, hint: str = "") -> str:
        """Numbers and strings are written out by `repr`. All else stays an object, with a name."""
        if isinstance(item, DType | np.dtype) and np.dtype(item) != object:
            return f"np.{np.dtype(item).name}"
        if item is VARIABLES:
            return "variables"
        if _is_plain(item):
            return repr(item)
        if id(item) not in self._globals:
            name = self._globals[id(item)] = self.new(hint or _object_hint(item))
            self.namespace[name] = item
        return self._globals[id(item)]


def _shortened(hint: str) -> str:
    """The first word, and as many of the last ones as fit."""
    first, *words = re.findall("[A-Z]?[a-z]+|[A-Z]+[0-9]*(?![a-z])|[0-9]+", hint) or [""]
    tail = "_".join(["", *words[-_LONGEST_NAME:]]).lower()
    while len(first + tail) > _LONGEST_NAME and tail.count("_") > 1:
        tail = tail[tail.index("_", 1) :]
    return f"{first.lower()}{tail}"[: 2 * _LONGEST_NAME]


def _is_plain(item: Any) -> bool:
    if type(item) is tuple:
        return all(map(_is_plain, item))
    if type(item) is float:
        return math.isfinite(item)
    return item is None or type(item) in (bool, int, str)


def _object_hint(item: Any) -> str:
    return f"{item.type}_op" if isinstance(item, Operation) else type(item).__name__


def hint_for(value: Value) -> str:
    """`d_w` for the gradient of `w`, and `t` for what exists only inside a kernel."""
    return (value.label or "t") if value.tensor is None else _tensor_hint(value.tensor)


def _tensor_hint(tensor: Tensor) -> str:
    prefix = ""
    while tensor.gradient_of is not None:
        prefix, tensor = f"d_{prefix}", tensor.gradient_of
    op: Operation = tensor.op
    if tensor.value_index < op.op_def.num_updated:
        op = op.inputs[tensor.value_index].op
    if op.variable is not None:
        return prefix + op.variable.name
    return prefix + ("t" if op.forward is not None else op.name)


def _constant_hint(value: Value) -> str:
    array = value.constant
    if array.size and array.dtype.kind in "fiu":
        first = array.flat[0].item()
        if array.ndim == 0:
            spelt = f"c_{first:.4g}".replace("c_-", "minus_").replace("e-", "e_minus_")
            return {0: "zero", 1: "one", 2: "two"}.get(first, spelt)
        if array.dtype.kind == "f" and first in (0, 1) and (array == first).all():
            return "ones" if first else "zeros"
    return "constant" if value.tensor is None else _tensor_hint(value.tensor)
