"""`tf.function`: write eager code, and have it traced into a graph and compiled."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from minigrad.core import dtypes, nest, shapes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import get_default_graph
from minigrad.core.graph import defaults
from minigrad.core.registry import Spec
from minigrad.eager.mode import EAGER
from minigrad.eager.shortcut import make_shortcut
from minigrad.eager.trace import Trace, is_tensor_like
from minigrad.runtime.compiler.shortcut import MISS

__all__ = ["TensorSpec", "function"]

# A function that is always given new Python numbers is traced for each, but not kept for each.
_MOST_TRACES = 64


class TensorSpec(Spec):
    """The shape and dtype of one argument, for `input_signature`. None is any size."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(dtypes.as_dtype(dtype), shapes.as_dims(shape))
        self.name, self.shape = name, shapes.TensorShape(shape)

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    experimental_relax_shapes: bool = False,
) -> Any:
    """Make `func` run as a compiled graph. It is a decorator, with or without arguments.

    `func` itself runs only to be traced: once for each combination of tensor dtypes and shapes and
    other Python values, or once in all given an `input_signature`. Its updates and prints happen
    in the order written. There is no AutoGraph: `if` on a tensor is refused, so use `tf.cond`.
    """
    if func is None:
        return functools.partial(function, input_signature=input_signature)
    return Function(func, input_signature)


class Function:
    bound_to: Any = None

    def __init__(self, python_function: Callable[..., Any], input_signature: Any = None) -> None:
        functools.update_wrapper(self, python_function)
        self.python_function, self.input_signature = python_function, input_signature
        self._signature = inspect.signature(python_function)
        self._traces: dict[Any, Trace] = {}
        self._has_been_traced = False
        self._shortcut: Callable[..., Any] = lambda args: MISS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not kwargs:
            result = self._shortcut(args)
            if result is not MISS:
                return result
        trace, tensors = self.trace_for(*args, **kwargs)
        if get_default_graph() is not EAGER or defaults.tapes:
            return trace.call_as_op(tensors)
        result = trace.run(tensors)
        if trace.times_run > 1 and not kwargs:
            self._shortcut = make_shortcut(trace, args, tensors) or self._shortcut
        return result

    def trace_for(self, *args: Any, **kwargs: Any) -> tuple[Trace, list[Any]]:
        """The trace for these arguments, made now if need be, and the tensors among them."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        tensors: list[Any] = []
        if self.input_signature is None:
            described = nest.map_structure(
                lambda x: _describe(x, tensors), (bound.args, bound.kwargs)
            )
        else:
            specs = list(self.input_signature)
            for spec, value in _pairs(specs, list(bound.args[: len(specs)])):
                tensors.append(_fitted(value, spec))
            described = ((*specs, *bound.args[len(specs) :]), bound.kwargs)
        home = get_default_graph()
        while home.outer is not None:
            home = home.outer
        key = (home, _key(described))
        if key not in self._traces:
            if len(self._traces) >= _MOST_TRACES:
                del self._traces[next(iter(self._traces))]
            trace = self._trace(described)
            if not trace.is_reusable:
                return trace, tensors
            self._traces[key] = trace
        return self._traces[key], tensors

    def _trace(self, described: Any) -> Trace:
        trace = Trace(self.python_function, described, may_make_variables=not self._has_been_traced)
        self._has_been_traced = True
        if trace.graph.made_variables:  # trace again, to be sure that it keeps them
            trace = Trace(self.python_function, described, may_make_variables=False)
        return trace

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> Trace:
        """The trace for these arguments or TensorSpecs. It can be called, and has a `graph`."""
        if self.input_signature is not None and not args:
            args = tuple(self.input_signature)
        return self.trace_for(*args, **kwargs)[0]

    def __reduce__(self) -> Any:
        """A copy starts with no traces, since they hold the original's variables."""
        return Function, (self.python_function, self.input_signature)

    def __get__(self, instance: Any, owner: Any = None) -> Function:
        """As a method it has traces, and may make variables, for each instance apart."""
        if instance is None:
            return self
        key = f"_traced_{id(self)}"
        method: Function | None = vars(instance).get(key)
        if method is None or method.bound_to is not instance:
            method = Function(self.python_function.__get__(instance), self.input_signature)
            method.bound_to = instance  # a copy of the instance must not use the original's
            kind: Any = type if isinstance(instance, type) else object
            kind.__setattr__(instance, key, method)  # even if it is a frozen dataclass
        return method


def _describe(value: Any, tensors: list[Any]) -> Any:
    """A tensor is known to a trace by dtype and shape; anything else by its value."""
    if not is_tensor_like(value):
        return value
    tensor = convert_to_tensor(value)
    tensors.append(tensor)
    return TensorSpec(tensor.dims, tensor.dtype.base_dtype)


def _pairs(specs: Any, values: Any) -> list[tuple[TensorSpec, Any]]:
    if isinstance(specs, TensorSpec):
        return [(specs, values)]
    if len(specs) != len(values):
        raise ValueError(f"The arguments {values!r} do not fit the input_signature {specs!r}.")
    keys = nest.keys_in_order(specs) if isinstance(specs, dict) else range(len(specs))
    return [pair for key in keys for pair in _pairs(specs[key], values[key])]


def _fitted(value: Any, spec: TensorSpec) -> Any:
    tensor = value if isinstance(value, TensorSpec) else convert_to_tensor(value, spec.dtype)
    if not shapes.compatible(tensor.dims, spec.dims):
        raise ValueError(f"{tensor!r} does not fit {spec!r} of the input_signature.")
    return tensor


def _key(described: Any) -> Any:
    if isinstance(described, TensorSpec):
        return described.dtype.name, described.dims
    if isinstance(described, dict):
        return type(described), *((key, _key(item)) for key, item in described.items())
    if isinstance(described, list | tuple):
        return type(described), *map(_key, described)
    try:
        hash(described)
    except TypeError:
        return _ByIdentity(described)
    return type(described), described


class _ByIdentity:
    """A key for an object that has no hash. It keeps it alive, so that its id stays its own."""

    def __init__(self, item: Any) -> None:
        self.item = item

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.item is self.item
