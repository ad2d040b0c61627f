"""Following a kernel to learn which NumPy calls it makes.

A kernel is given `Traced` stand-ins for its arrays. They have real shapes and no contents, so the
kernel's own Python, such as its choice of a method by shape, runs once and is gone from the plan.
"""

from __future__ import annotations

import math
from functools import lru_cache, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from minigrad.core import shapes
from minigrad.runtime.compiler.program import (
    ASTYPE,
    DOT,
    INDEX,
    RESHAPE,
    TRANSPOSE,
    Method,
    Program,
    T,
    Value,
)


class Untraceable(Exception):
    """The kernel needs more than a stand-in has. The plan will call it by name instead."""


def _untraceable(*_: Any, **__: Any) -> NoReturn:
    raise Untraceable


@lru_cache(maxsize=1024)
def _loop_dtypes(ufunc: np.ufunc, operands: tuple[Any, ...], _: str) -> tuple[np.dtype[Any], ...]:
    return ufunc.resolve_dtypes((*operands, None))


def call_ufunc(program: Program, ufunc: np.ufunc, *operands: Any) -> Value:
    """Add a ufunc call on Values and Python numbers. Numbers take the dtype of what they meet."""
    kinds: Any = tuple([x.dtype if type(x) is Value else type(x) for x in operands])
    # A dtype equals its Python type, so the cache must be told which operands are which.
    *taken, dtype = _loop_dtypes(ufunc, kinds, "".join([type(x).__name__ for x in operands]))
    values = [
        x if type(x) is Value else Value.of(np.array(x, taken_as))
        for x, taken_as in zip(operands, taken, strict=True)
    ]
    result = Value(dtype, reduce(shapes.broadcast, [x.dims for x in values]))
    program.add(ufunc, values, result)
    return result


def call_broadcast_to(program: Program, value: Value, dims: shapes.Dims) -> Value:
    if value.dims == dims:
        return value
    call = program.add(np.broadcast_to, [value, dims], Value(value.dtype, dims))
    call.view = True
    return call.results[0]


def as_scalar(program: Program, value: Value) -> Value:
    """Make sure that a value with one element is a NumPy scalar."""
    key = (0,) * len(value.dims or ())
    return program.add(INDEX, [value, key], Value(value.dtype, ())).results[0]


class Traced(NDArrayOperatorsMixin):
    """Acts like an array, but records what is done to it."""

    __slots__ = ("program", "value")

    def __init__(self, program: Program, value: Value) -> None:
        self.program, self.value = program, value

    __array__ = __bool__ = __index__ = __int__ = __float__ = _untraceable
    __len__ = __iter__ = __setitem__ = __getattr__ = _untraceable

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.value.dtype

    @property
    def ndim(self) -> int:
        return _untraceable() if self.value.dims is None else len(self.value.dims)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.dims if shapes.is_full(self.value.dims) else _untraceable()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def _record(
        self, function: Any, args: list[Any], dims: shapes.Dims, dtype: Any = None
    ) -> Traced:
        result = Value(self.dtype if dtype is None else np.dtype(dtype), dims)
        self.program.add(function, args, result)
        return Traced(self.program, result)

    def _view(self, method: Method, *args: Any) -> Traced:
        dims = method(_hollow(self.shape), *args).shape
        if dims == self.shape and method is RESHAPE:
            return self
        if not dims and self.size == 1:
            return Traced(self.program, as_scalar(self.program, self.value)) if self.ndim else self
        if not dims:  # without its `...`, an index that picks one element gives a scalar
            return self._record(INDEX, [self.value, tuple(i for i in args[0] if i is not ...)], ())
        result = self._record(method, [self.value, *([dims] if method is RESHAPE else args)], dims)
        self.program.calls[-1].view = True
        return result

    def reshape(self, *sizes: Any) -> Traced:
        return self._view(RESHAPE, *sizes)

    def transpose(self, order: tuple[int, ...]) -> Traced:
        return self.T if order == (1, 0) else self._view(TRANSPOSE, order)

    @property
    def T(self) -> Traced:
        if self.ndim < 2:
            return self
        result = self._record(T, [self.value], (self.value.dims or ())[::-1])
        self.program.calls[-1].view = True
        return result

    def __getitem__(self, key: Any) -> Traced:
        parts = key if isinstance(key, tuple) else (key,)
        if not all(part is None or part is ... or isinstance(part, int | slice) for part in parts):
            raise Untraceable
        return self._view(INDEX, parts)

    def astype(self, dtype: Any) -> Traced:
        return self._record(ASTYPE, [self.value, np.dtype(dtype)], self.value.dims, dtype)

    def dot(self, other: Any) -> Traced:
        return _dot(self, other)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Traced:
        if method == "reduce":
            return self._reduce(ufunc, **kwargs)
        # `a -= b` arrives with out=a. The plan decides for itself where results go.
        if "out" in kwargs and kwargs["out"][0] is args[0] is self:
            del kwargs["out"]
        if method != "__call__" or kwargs or ufunc.signature or ufunc.nout > 1:
            raise Untraceable
        operands = [x if type(x) in (int, float) else value_of(x) for x in args]
        return Traced(self.program, call_ufunc(self.program, ufunc, *operands))

    def _reduce(self, ufunc: np.ufunc, axis: Any, keepdims: bool = False, **options: Any) -> Traced:
        axes = {a % self.ndim for a in (axis if isinstance(axis, tuple) else [axis])}
        sizes = enumerate(self.shape)
        dims = tuple(1 if a in axes else n for a, n in sizes if keepdims or a not in axes)
        if self.size:
            options.pop("initial", None)  # it matters only when there is nothing to reduce
        result = Value(self.dtype, dims)
        self.program.add(ufunc.reduce, [self.value, axis], result, keepdims=keepdims, **options)
        return Traced(self.program, result)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Traced:
        if function is np.dot:
            return _dot(*args)
        if function is np.broadcast_to:
            dims = np.broadcast_to(_hollow(self.shape), args[1]).shape
            return Traced(self.program, call_broadcast_to(self.program, self.value, dims))
        if function is np.where and len(args) == 3:
            values = list(map(value_of, args))
            shape = reduce(shapes.broadcast, [value.dims for value in values])
            chosen = self._record(np.where, values, shape, values[1].dtype)
            return (
                chosen
                if shape != ()
                else Traced(self.program, as_scalar(self.program, chosen.value))
            )
        raise Untraceable


def _dot(a: Any, b: Any) -> Traced:
    left, right = value_of(a), value_of(b)
    if left.dims is None or right.dims is None or not {len(left.dims), len(right.dims)} <= {1, 2}:
        raise Untraceable
    traced: Traced = a if isinstance(a, Traced) else b
    return traced._record(DOT, [left, right], left.dims[:-1] + right.dims[1:])


def value_of(array: Any) -> Value:
    return array.value if isinstance(array, Traced) else Value.of(array)


@lru_cache(maxsize=256)
def _hollow(shape: tuple[int, ...]) -> Any:
    """An array that takes no memory, from which NumPy itself can tell us the shape of a view."""
    return np.broadcast_to(False, shape)
