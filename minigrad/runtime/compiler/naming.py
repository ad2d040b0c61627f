"""Python names for the things in generated code, taken from the graph so that they read well."""

from __future__ import annotations

import builtins
import keyword
import re
from typing import Any

import numpy as np

from minigrad.core.tensor import Operation, Tensor
from minigrad.runtime.compiler.program import Value

_RESERVED = {*keyword.kwlist, *dir(builtins), "np", "run", "rows", "variables"}
_LONGEST = 40


class Names:
    """Hands out identifiers, each once. Nothing but letters, digits and _ survives from a hint."""

    def __init__(self) -> None:
        self._times_used: dict[str, int] = {}

    def new(self, hint: str) -> str:
        stem = re.sub("[^a-z0-9]+", "_", hint.lower())[-_LONGEST:].strip("_")
        if not stem[:1].isalpha():
            stem = f"t{stem}"
        name = f"{stem}_" if stem in _RESERVED else stem
        while name in self._times_used:
            self._times_used[stem] = self._times_used.get(stem, 1) + 1
            name = f"{stem}_{self._times_used[stem]}"
        self._times_used[name] = 1
        return name


def hint_for(value: Value) -> str:
    if value.constant is not None:
        return _constant_hint(value)
    if value.tensor is not None:
        return _tensor_hint(value.tensor)
    assert value.call is not None
    step = getattr(value.call.function, "__name__", "") if value.call.is_ufunc else "part"
    return f"{_op_hint(value.call.op)}_{step}"


def _tensor_hint(tensor: Tensor) -> str:
    prefix = ""
    while tensor.gradient_of is not None:
        prefix, tensor = f"d_{prefix}", tensor.gradient_of
    op = tensor.op
    if op.op_def.num_updated > tensor.value_index:
        op = op.inputs[tensor.value_index].op
    return prefix + _op_hint(op.variable or op)


def _op_hint(op: Operation | None) -> str:
    if op is None:
        return "result"
    if op.forward is not None:
        return f"d_{op.forward.name}_{op.type}" if op.forward.forward is None else f"dd_{op.type}"
    return op.type if op.op_def.num_updated else op.name


def _constant_hint(value: Value) -> str:
    array = value.constant
    if array.ndim == 0 and array.dtype.kind in "fiu":
        return {0: "zero", 1: "one", 2: "two"}.get(array.item()) or _spelt(array.item())
    if value.tensor is not None:
        return _tensor_hint(value.tensor)
    return "ones" if array.dtype.kind == "f" and np.all(array == 1) else "constant"


def _spelt(number: Any) -> str:
    return f"c_{number:.4g}".replace("c_-", "c_minus_").replace("e-", "em")
