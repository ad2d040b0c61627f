"""The graph: a growing list of operations, with their names and collections."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

from minigrad.core.dtypes import Array
from minigrad.core.registry import FUNCTIONS, OPS, OpDef
from minigrad.core.tensor import Line, Operation, Tensor, describe_inputs

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_VALID_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")


class _Building(threading.local):
    """The `with` blocks that one thread has open on one graph."""

    scope = ""  # "outer/inner/"
    control_inputs: tuple[Operation, ...] = ()
    forward: Operation | None = None


class _Defaults(threading.local):
    """What one thread's calls use when they are not told."""

    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Any] = []
        self.tapes: list[Any] = []


defaults = _Defaults()


class Graph:
    """A computation, described but not yet carried out."""

    #: The graph around this one, if this is a branch of a `cond` or the body of a `function`.
    outer: Graph | None = None
    is_eager = False
    #: A kind of graph may have a quicker way than `apply.build_op`.
    build_op: Callable[..., Operation] | None = None

    def __init__(self) -> None:
        self.seed: int | None = None
        self.finalized = False
        self.building = _Building()
        #: In a sub-graph, the outer tensor that each of its stand-ins stands for.
        self.stands_for: dict[Tensor, Tensor] = {}
        self._ops: dict[str, Operation] = {}
        self._times_named: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._lock = threading.RLock()

    def create_op(
        self, op_def: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str
    ) -> Operation:
        """Add a node. As with scopes, a `name` that ends in a slash is taken as it stands."""
        if self.finalized:
            raise RuntimeError("This graph is finalized, so no op can be added to it.")
        op = Operation(self, op_def, tuple(map(self.capture, inputs)), attrs)
        op.name = self.scope_for(name)[:-1]
        op.line, op.forward = user_line(), self.building.forward
        op.control_inputs = list(self.building.control_inputs)
        try:
            specs = op_def.foresee(op.inputs, attrs)
        except ValueError as error:
            raise ValueError(
                f"{op.type} '{op.name}' cannot take {describe_inputs(inputs)}: {error}."
            ) from None
        op.outputs = [Tensor(op, index, spec) for index, spec in enumerate(specs)]
        _link_to_variable(op)
        with self._lock:
            if op.name in self._ops:
                raise ValueError(f"The graph already has an op named {op.name!r}.")
            op.index = len(self._ops)
            self._ops[op.name] = op
        return op

    def add_constant(self, value: Array, name: str | None) -> Tensor:
        """A tensor for an array, which from now on is the graph's own."""
        value.flags.writeable = False
        return self.create_op(OPS["Const"], (), {"value": value}, name or "Const").outputs[0]

    def capture(self, tensor: Tensor) -> Tensor:
        """The tensor that ops of this graph use for `tensor`. A plain graph takes only its own."""
        if tensor.graph is not self:
            raise foreign_tensor_error(tensor, self)
        return tensor

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, with `_1`, `_2`, ... added if it is taken."""
        name = self.building.scope + name
        if not _VALID_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a valid name: use ASCII letters, digits and _.-/")
        with self._lock:
            count = self._times_named.get(name.lower(), 0)
            unique = name
            while unique.lower() in self._times_named:
                unique, count = f"{name}_{count}", count + 1
            if mark_as_used:
                self._times_named[name.lower()] = count
                self._times_named[unique.lower()] = 1
        return unique

    def op_seed(self) -> int:
        """The seed for a random op that was given none: the number of ops built before it."""
        return self.version

    def variable_class(self) -> Any:
        """What `tf.Variable(...)` makes while this graph is the default; None for the usual."""

    @property
    def version(self) -> int:
        return len(self._ops)

    def finalize(self) -> None:
        self.finalized = True

    def as_graph_def(self, add_shapes: bool = False) -> Any:
        return FUNCTIONS["to_graph_def"](self, add_shapes)

    # Blocks

    @contextmanager
    def as_default(self) -> Iterator[Graph]:
        defaults.graphs.append(self)
        try:
            yield self
        finally:
            remove_last(defaults.graphs, self)

    def scope_for(self, name: str | None) -> str:
        """The prefix that `name_scope(name)` gives: None is the top, and "a/" is used as it is."""
        if not (name is None or isinstance(name, str)):
            raise TypeError(f"A name is text, not {name!r}. Is there one argument too many?")
        return (name or "") if not name or name.endswith("/") else self.unique_name(name) + "/"

    def name_scope(self, name: str | None) -> Any:
        """A block whose ops have `name/` before their names."""
        return self.setting("scope", self.scope_for(name))

    def get_name_scope(self) -> str:
        return self.building.scope[:-1]

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Any:
        """A block whose ops wait for `control_inputs`, and so make them run. None clears them."""
        waits: tuple[Operation, ...] = ()
        if control_inputs is not None:
            ops = [op for item in control_inputs for op in self.ops_to_wait_for(item)]
            waits = tuple(dict.fromkeys([*self.building.control_inputs, *ops]))
        return self.setting("control_inputs", waits)

    def ops_to_wait_for(self, item: Any) -> list[Operation]:
        element = self.as_graph_element(getattr(item, "op", item))
        return [element.op if isinstance(element, Tensor) else element]

    def device(self, device_name_or_function: Any) -> Any:
        """A block that changes nothing: minigrad has one device."""
        return self.setting("scope", self.building.scope)

    @contextmanager
    def setting(self, field: str, value: Any) -> Iterator[Any]:
        before = getattr(self.building, field)
        setattr(self.building, field, value)
        try:
            yield value
        finally:
            setattr(self.building, field, before)

    # Look-up

    def get_operations(self) -> list[Operation]:
        return list(self._ops.values())

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(f"{name!r} names a tensor. Its op is {name.partition(':')[0]!r}.")
        if name not in self._ops:
            raise KeyError(f"The graph has no op named {name!r}.")
        return self._ops[name]

    def get_tensor_by_name(self, name: str) -> Tensor:
        if not isinstance(name, str):
            raise TypeError(f"A tensor's name is text, such as 'x:0', not {name!r}.")
        op_name, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"{name!r} is not a tensor's name, which looks like '{op_name}:0'.")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"There is no {name!r}: that op has {len(outputs)} output(s).")
        return outputs[int(index)]

    def as_graph_element(self, item: Any) -> Tensor | Operation:
        """The tensor or op of this graph that a name, variable, tensor or op stands for."""
        if isinstance(item, str):
            return (self.get_tensor_by_name if ":" in item else self.get_operation_by_name)(item)
        element = getattr(item, "ref", item)
        if not isinstance(element, Tensor | Operation):
            raise TypeError(
                f"Expected a Tensor, an Operation or a name, not {type(item).__name__}."
            )
        if element.graph is not self:
            raise foreign_tensor_error(element, self)
        return element

    # Collections

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of a collection; `scope` is a pattern that names must start with."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        if self.finalized:
            raise RuntimeError("This graph is finalized, so its collections cannot change.")
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: str | Iterable[Any], value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: Any) -> None:
        self._collections.pop(name, None)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str)]

    collections = property(get_all_collection_keys)


def _link_to_variable(op: Operation) -> None:
    """Note which variable an op stands for, and let only the outputs that are one be `_ref`s."""
    updated = op.op_def.num_updated
    for output in op.outputs:
        is_ref = op.type == "VariableV2" or output.value_index < updated
        output.dtype = output.dtype.ref if is_ref else output.dtype.base_dtype
    if op.type == "VariableV2":
        op.variable = op
    elif updated or (op.type == "Identity" and op.name == f"{op.inputs[0].op.name}/read"):
        op.variable = op.inputs[0].op.variable


def user_line() -> Line | None:
    """The innermost line on the stack that is not minigrad's own."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return None if frame is None else Line(frame.f_code.co_filename, frame.f_lineno)


def foreign_tensor_error(element: Tensor | Operation, graph: Graph) -> Exception:
    if element.graph.is_eager or graph.is_eager:
        return TypeError(
            f"{element!r} was made in the other mode. An eager tensor is a value, computed at "
            "once; a graph tensor is a promise that only Session.run keeps. Carry values across "
            "as arrays, with .numpy() or Session.run."
        )
    if element.graph.outer is not None:
        return ValueError(
            f"{element!r} was made inside a branch of tf.cond or a tf.function, and exists only "
            "there. Return it from that function."
        )
    return ValueError(
        f"{element!r} belongs to another graph. Was it made before tf.reset_default_graph(), "
        "or in another `with graph.as_default()` block?"
    )


def remove_last(stack: list[Any], item: Any) -> None:
    """Take `item` off a stack of defaults, on which an InteractiveSession may sit above it."""
    if item in stack:
        del stack[-1 - stack[::-1].index(item)]
