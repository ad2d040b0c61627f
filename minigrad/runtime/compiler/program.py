"""A run as a list of NumPy calls: what the compiler's passes work on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigrad.core.shapes import Dims, size_of
from minigrad.core.tensor import Operation, Tensor

# A plan keeps no array that it made itself beyond this many elements.
LARGEST_CONSTANT = 1 << 16
# As an argument of a call, this stands for the session's dictionary of variables.
VARIABLES = object()


class Value:
    """An array in a program: fed, loaded from a variable, constant, or the result of a call.

    A value of rank 0 is always a NumPy scalar, which cannot change and computes quickly.
    """

    __slots__ = ("call", "constant", "dims", "dtype", "label", "tensor")

    def __init__(
        self, dtype: np.dtype[Any], dims: Dims, constant: Any = None, label: str = ""
    ) -> None:
        self.dtype, self.dims, self.constant, self.label = dtype, dims, constant, label
        self.call: Call | None = None
        #: The graph's tensor that this is the value of, if any: it lends its name, as `label` may.
        self.tensor: Tensor | None = None

    @staticmethod
    def of(constant: Any) -> Value:
        array = np.asarray(constant, object if isinstance(constant, bytes) else None)
        return Value(array.dtype, array.shape, array)

    @property
    def size(self) -> int | None:
        return size_of(self.dims)

    def made_by(self, function: Any) -> bool:
        return self.call is not None and self.call.function is function


def constant_key(value: Value) -> Any:
    """Equal for equal small constants; a large one is known only as itself."""
    array = value.constant
    if array.size > 16 or array.dtype == object:
        return id(array)
    return array.dtype, array.shape, array.tobytes()


class Method(NamedTuple):
    """A call that Python writes after its first argument: `a.dot(b)`, `a.T` or `a[key]`."""

    name: str

    def __call__(self, array: Any, *args: Any) -> Any:
        found = getattr(array, self.name)
        return found(*args) if callable(found) else found


DOT, RESHAPE, T, TRANSPOSE = Method("dot"), Method("reshape"), Method("T"), Method("transpose")
ASTYPE, INDEX = Method("astype"), Method("__getitem__")


class Call:
    """One statement: `results = function(*args, **kwargs)`. Arguments are Values or literals."""

    #: The results may share memory with the arguments.
    view = False
    #: It does nothing but compute its results, so it can be folded, shared or dropped.
    pure = True
    #: It may fail on the values it gets, so it runs even if its results are not needed.
    may_refuse = False
    #: The function returns a sequence of results.
    several = False
    #: So many of the first arguments are written to.
    overwrites = 0
    #: For a ufunc, an array that is no longer needed, to hold the result.
    out: Value | None = None
    #: The slices of rows over which this call and its neighbours run in a loop.
    blocks: list[slice] | None = None

    def __init__(
        self,
        op: Operation | None,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        results: list[Value],
    ) -> None:
        self.op, self.function, self.args, self.kwargs = op, function, list(args), kwargs
        self.results, self.is_ufunc = results, isinstance(function, np.ufunc)
        for result in results:
            result.call = self

    @property
    def inputs(self) -> list[Value]:
        return [arg for arg in self.args if type(arg) is Value]


class Update(NamedTuple):
    """An op that updates variables, as it was lowered. Those are its first inputs and outputs."""

    op: Operation
    names: list[str]
    inputs: list[Value]
    outputs: list[Value]
    is_elementwise: bool


class Write(NamedTuple):
    """`array[key] = value`, into a variable's own memory, once nothing needs its old contents."""

    array: Value
    key: tuple[Any, ...]
    value: Value


class Program:
    """Take `feeds` and `loads`, make `calls`, do `stores` and `writes`, and return `results`."""

    def __init__(self) -> None:
        self.feeds: list[Value] = []
        self.loads: dict[str, Value] = {}
        self.calls: list[Call] = []
        self.stores: dict[str, Value] = {}
        self.writes: list[Write] = []
        self.results: list[Value | None] = []
        self.updates: list[Update] = []
        #: The op on whose behalf calls are being added.
        self.op: Operation | None = None

    def add(self, function: Any, args: Sequence[Any], result: Value, **kwargs: Any) -> Call:
        self.calls.append(Call(self.op, function, args, kwargs, [result]))
        return self.calls[-1]

    def outputs(self) -> Iterator[Value]:
        yield from self.stores.values()
        for array, _, value in self.writes:
            yield from (array, value)
        yield from filter(None, self.results)

    def rewrite(self, rule: Callable[[Call], Sequence[Value] | None]) -> None:
        """Offer each call to `rule`, which may add calls and return values to use instead."""
        calls, self.calls = self.calls, []
        instead: dict[Any, Value] = {}
        for call in calls:
            if instead:
                call.args = [instead.get(a, a) if type(a) is Value else a for a in call.args]
            self.op = call.op
            replacements = rule(call)
            if replacements is None:
                self.calls.append(call)
                continue
            for old, new in zip(call.results, replacements, strict=True):
                instead[old] = new
                new.tensor = old.tensor if new.tensor is None else new.tensor
        self.stores = {name: instead.get(value, value) for name, value in self.stores.items()}
        self.writes = [w._replace(value=instead.get(w.value, w.value)) for w in self.writes]
        self.results = [instead.get(value, value) for value in self.results]

    def last_uses(self) -> dict[Value, int]:
        """The position of the last call that needs each value's memory, through views too."""
        last = dict.fromkeys(self.outputs(), len(self.calls))
        for position in range(len(self.calls) - 1, -1, -1):
            call, until = self.calls[position], position
            if call.view:
                until = max([last.get(result, position) for result in call.results], default=until)
            for value in call.inputs if call.out is None else [*call.inputs, call.out]:
                if last.get(value, -1) < until:
                    last[value] = until
        return last
