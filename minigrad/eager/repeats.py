"""The quick way to run an eager op that has run before on the same dtypes and shapes.

Converting an op's arguments and checking them takes far longer than a small kernel does, and in a
training loop the verdict is the same in every step. So it is kept, and only the kernel runs again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import build_op
from minigrad.core.dtypes import DType
from minigrad.core.graph import defaults, user_line
from minigrad.core.registry import OpDef
from minigrad.core.tensor import Operation, Tensor
from minigrad.eager.tensors import EagerRef, EagerTensor, EagerVariable
from minigrad.runtime.state import QUIET

_MOST_VERDICTS = 1024
_NUMPY_SCALARS = frozenset({np.float16, np.float32, np.float64, np.int32, np.int64})


class _Verdict(NamedTuple):
    """What was found out when an op first ran."""

    op_def: OpDef
    #: For each argument that is not a tensor yet, its position and how it becomes one.
    conversions: list[tuple[int, Callable[[Any], Tensor]]]
    dtypes: list[DType]


class Repeats:
    """Stands in for `apply.build_op` in eager mode, and calls it for whatever is new."""

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self._verdicts: dict[Any, _Verdict | None] = {}

    def build_op(
        self, op_type: str, args: Sequence[Any], attrs: dict[str, Any], name: str | None
    ) -> Operation:
        key = _key_of(op_type, args, attrs)
        try:
            verdict = self._verdicts.get(key)
        except TypeError:  # an attribute has no hash
            key = verdict = None
        op = QUIET.copy().run(self._repeat, verdict, list(args), attrs) if verdict else None
        if op is None:
            op = build_op(op_type, args, attrs, name)
            if key is not None and key not in self._verdicts:
                if len(self._verdicts) >= _MOST_VERDICTS:
                    self._verdicts.clear()
                self._verdicts[key] = _verdict_on(op, args)
        if defaults.tapes:
            op.line = user_line()
        return op

    def _repeat(
        self, verdict: _Verdict, inputs: list[Any], attrs: dict[str, Any]
    ) -> Operation | None:
        """Run a kernel unchecked. If it fails, the checked way will fail too, and say why."""
        graph, (op_def, conversions, kinds) = self.graph, verdict
        for position, convert in conversions:
            inputs[position] = convert(inputs[position])
        op = Operation(graph, op_def, inputs, attrs)
        arrays = [x.known for x in inputs]
        try:
            if op_def.num_updated:
                with graph.lock:
                    for position in range(op_def.num_updated):
                        arrays[position] = np.array(graph.state.variables[inputs[position].op.name])
                    op.outputs = self._tensors(kinds, op_def.kernel(*arrays, **attrs))
                    graph.store(op)
            else:
                op.outputs = self._tensors(kinds, op_def.kernel(*arrays, **attrs))
        except Exception:
            return None
        for tape in defaults.tapes:
            tape.record(op)
        return op

    def _tensors(self, kinds: list[DType], results: Any) -> list[Tensor]:
        if type(results) not in (list, tuple):
            return [EagerTensor(self.graph, kinds[0], np.asarray(results))]
        pairs = zip(kinds, results, strict=True)
        return [EagerTensor(self.graph, dtype, np.asarray(y)) for dtype, y in pairs]


def _key_of(op_type: str, args: Sequence[Any], attrs: dict[str, Any]) -> Any:
    """All that the checks look at, or None for arguments that this way does not take."""
    key: list[Any] = [op_type, *attrs.values()]
    for arg in args:
        kind = type(arg)
        if kind is EagerTensor or kind is EagerRef:
            key += arg.dtype, arg.dims
        elif kind is EagerVariable:
            key += kind, arg.ref.dtype, arg.ref.dims
        elif kind is np.ndarray and not arg.dtype.hasobject:
            key += kind, arg.dtype, arg.shape
        elif kind is float or kind in _NUMPY_SCALARS:
            key.append(kind)
        elif kind is int:  # by value, since it may be an axis, or too large for its dtype
            key += kind, arg
        elif (kind is list or kind is tuple) and len(arg) <= 8 and set(map(type, arg)) <= {int}:
            key += list, tuple(arg)
        else:
            return None
    return tuple(key)


def _verdict_on(op: Operation, args: Sequence[Any]) -> _Verdict | None:
    """What an op that has just run teaches, unless its kernel alone is not to be relied on."""
    op_def, tensors = op.op_def, [*op.inputs, *op.outputs]
    is_plain = op_def.trusted and not (op_def.state or op_def.side_effects)
    if not is_plain or not op.inputs or any(slot.is_list for slot in op_def.inputs):
        return None
    if op_def.takes_uninitialized or any(x.dtype.base_dtype is dtypes.string for x in tensors):
        return None
    if op_def.strict_shapes and any(slot.is_index for slot in op_def.inputs):
        return None  # its rule may refuse a value that its kernel would take
    if any(type(x) is EagerRef for x in op.inputs[op_def.num_updated :]):
        return None
    if not all(shapes.is_full(getattr(arg, "ref", arg).dims) for arg in args if _is_variable(arg)):
        return None  # the key does not hold such a variable's real shape
    conversions = [
        (position, _conversion(arg, tensor))
        for position, (arg, tensor) in enumerate(zip(args, op.inputs, strict=True))
        if arg is not tensor
    ]
    return _Verdict(op_def, conversions, [y.dtype for y in op.outputs])


def _is_variable(arg: Any) -> bool:
    return type(arg) in (EagerRef, EagerVariable)


def _conversion(arg: Any, tensor: Tensor) -> Callable[[Any], Tensor]:
    if type(arg) is EagerVariable:
        return (lambda v: v.ref) if type(tensor) is EagerRef else EagerVariable.as_tensor
    if type(arg) in (int, list, tuple):
        return lambda _: tensor
    return partial(_copied, tensor.graph, tensor.dtype)


def _copied(graph: Any, dtype: DType, value: Any) -> Tensor:
    return EagerTensor(graph, dtype, np.array(value, dtype.numpy, order="C"))
