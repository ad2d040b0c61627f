"""Eager mode: a graph that runs each op the moment it is added, and keeps none."""

from __future__ import annotations

import copyreg
import itertools
import random
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigrad.core import errors
from minigrad.core.context import GraphKeys, get_default_graph, name_scope
from minigrad.core.dtypes import Array, as_dtype
from minigrad.core.graph import Graph, defaults, remove_last, user_line
from minigrad.core.registry import OpDef, Spec
from minigrad.core.tensor import Operation, Tensor
from minigrad.eager.repeats import Repeats
from minigrad.eager.tensors import EagerRef, EagerTensor, EagerVariable
from minigrad.runtime.interpreter import evaluate
from minigrad.runtime.state import State
from minigrad.variables.variable import Variable

__all__ = ["disable_eager_execution", "eager_mode", "enable_eager_execution", "executing_eagerly"]

_MOST_STREAMS = 1024


class EagerGraph(Graph):
    """It is graph and session in one, so it also holds the variables' values."""

    is_eager = True

    def __init__(self) -> None:
        super().__init__()
        self.state = State()
        self.lock = threading.RLock()
        #: The variables whose arrays an eager tensor may share, which must not be updated in place.
        self.lent: set[str] = set()
        self._variable_numbers = itertools.count()
        self.build_op = Repeats(self).build_op

    def add_constant(self, value: Array, name: str | None) -> Tensor:
        return EagerTensor(self, as_dtype(value.dtype), value)

    def create_op(
        self, op_def: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str
    ) -> Operation:
        op = Operation(self, op_def, inputs, attrs)
        if any(type(x) is not EagerTensor for x in inputs):
            return self._run_on_variables(op)
        if op_def.type == "Const":
            op.outputs = [self.add_constant(attrs["value"], name)]
        elif op_def.type == "VariableV2":
            self._make_variable(op, name)
        elif op_def.type == "Placeholder":
            raise RuntimeError(
                "A placeholder stands for a value that Session.run is fed later, but in eager mode "
                "every op runs at once. Pass the array itself, or build a graph inside "
                "`with tf.Graph().as_default():`."
            )
        else:
            op.outputs = self._run(op, inputs)
        return op

    def _run(self, op: Operation, inputs: Sequence[Spec]) -> list[Tensor]:
        kept = self._kept_for(op) if op.op_def.state else ()
        with np.errstate(all="ignore"):
            outputs: list[Any] = evaluate(op, inputs, kept)
        return [EagerTensor(self, y.dtype, y.known) for y in outputs]

    def _kept_for(self, op: Operation) -> list[Any]:
        """No op runs twice here, so ops with the same settings share a random stream instead."""
        assert op.op_def.state is not None
        if op.type == "Call":
            graph = op.attrs["bodies"][0].graph
            if graph.kept_by_eager_call is None:
                graph.kept_by_eager_call = op.op_def.state(op, self.state)
                graph.kept_by_eager_call.sessions[0].state.of_ops = graph.streams
            return [graph.kept_by_eager_call]
        key: Any = (op.type, *(tuple(v) if isinstance(v, list) else v for v in op.attrs.values()))
        kept = self.state.of_ops.pop(key, None) or op.op_def.state(op, self.state)
        self.state.of_ops[key] = kept
        if len(self.state.of_ops) > _MOST_STREAMS:
            del self.state.of_ops[next(iter(self.state.of_ops))]
        return [kept]

    def _make_variable(self, op: Operation, scope: str) -> None:
        op.name, op.variable = f"{scope[:-1]}/{next(self._variable_numbers)}", op
        op.line = user_line()
        ref = EagerRef(op, scope[:-1])
        op.outputs = [ref]
        weakref.finalize(ref, self._forget, op.name)

    def _forget(self, name: str) -> None:
        self.state.variables.pop(name, None)
        self.lent.discard(name)

    def read(self, ref: Tensor) -> Spec:
        name, dtype = ref.op.name, ref.dtype.base_dtype
        with self.lock:
            value = self.state.variables.get(name)
            self.lent.add(name)
        if value is None:
            return Spec(dtype, ref.dims)
        return EagerTensor(self, dtype, np.asarray(value, dtype.numpy))

    def _run_on_variables(self, op: Operation) -> Operation:
        with self.lock:
            given = [x if type(x) is EagerTensor else self.read(self.capture(x)) for x in op.inputs]
            op.outputs = self._run(op, given)
            for old, new in zip(given[: op.op_def.num_updated], op.outputs, strict=False):
                if old.known is not None and old.dims != new.dims:
                    message = f"An eager variable keeps its shape, {old.dims}; got {new.dims}."
                    raise errors.InvalidArgumentError(None, op, message)
            self.store(op)
        return op

    def store(self, op: Operation) -> None:
        """Give the variables that `op` updates their new values."""
        for position in range(op.op_def.num_updated):
            name, value = op.inputs[position].op.name, op.outputs[position].known
            assert value is not None
            self.state.variables[name] = value if value.ndim else value[()]
            self.lent.add(name)

    @property
    def seed(self) -> int | None:
        return self._seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._seed, self._op_seeds = seed, random.Random(seed)
        if hasattr(self, "state"):
            self.state.of_ops.clear()

    def op_seed(self) -> int:
        return self._op_seeds.randint(0, 2**31 - 1)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        return self.building.scope + name

    def ops_to_wait_for(self, item: Any) -> list[Operation]:
        return []  # whatever it is, it has happened

    def add_to_collection(self, name: Any, value: Any) -> None:
        if name == GraphKeys.GLOBAL_STEP:  # any other would keep every value alive for good
            super().add_to_collection(name, value)

    def variable_class(self) -> Any:
        return EagerVariable


EAGER = EagerGraph()


def _tensor_of(value: Array) -> Any:
    return EAGER.add_constant(value, None)


def _variable_of(value: Array, trainable: bool, name: str, constraint: Any) -> Any:
    with EAGER.as_default(), name_scope(None):
        return Variable(value, trainable, name=name.partition(":")[0], constraint=constraint)


# For `copy.deepcopy` and `pickle`, these are their values.
copyreg.pickle(EagerTensor, lambda x: (_tensor_of, (np.array(x),)))
copyreg.pickle(
    EagerVariable, lambda v: (_variable_of, (np.array(v), v.trainable, v.name, v.constraint))
)


def eager_mode() -> Any:
    """A block in which this thread's ops run at once: `with tf.eager_mode(): ...`."""
    return EAGER.as_default()


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Make this thread's ops run at once from now on, outside any `graph.as_default()` block."""
    if executing_eagerly():
        return
    if defaults.graphs or get_default_graph().version:
        raise ValueError(
            "enable_eager_execution must be called before any graph is built. To use eager mode "
            "in a part of a program, write `with tf.eager_mode():`."
        )
    defaults.graphs.append(EAGER)


def disable_eager_execution() -> None:
    """Go back to building graphs."""
    remove_last(defaults.graphs, EAGER)


def executing_eagerly() -> bool:
    return get_default_graph().is_eager
