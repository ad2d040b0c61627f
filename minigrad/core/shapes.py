"""Static shapes: what is known of a tensor's shape before it has a value.

Inside minigrad a shape is `Dims`, a plain tuple. `TensorShape` is the public face of one.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeGuard

# None for the whole means "unknown rank"; None for an entry means "unknown size".
Dims = tuple[int | None, ...] | None


def is_full(dims: Dims) -> TypeGuard[tuple[int, ...]]:
    return dims is not None and None not in dims


def size_of(dims: Dims) -> int | None:
    return math.prod(dims) if is_full(dims) else None


def show(dims: Dims) -> str:
    return "<unknown>" if dims is None else str(dims).replace("None", "?")


def compatible(a: Dims, b: Dims) -> bool:
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and all(m == n or None in (m, n) for m, n in zip(a, b, strict=True))


def merge(a: Dims, b: Dims) -> Dims:
    """All that is known from two descriptions of one shape."""
    if not compatible(a, b):
        raise ValueError(f"shapes {show(a)} and {show(b)} must be equal")
    if a is None or b is None:
        return b if a is None else a
    return tuple(n if m is None else m for m, n in zip(a, b, strict=True))


def common(a: Dims, b: Dims) -> Dims:
    """What two shapes agree on."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))


def broadcast(a: Dims, b: Dims) -> Dims:
    """NumPy's rule: align the shapes at the right, and stretch sizes of 1."""
    if a is None or b is None:
        return None
    if a == b or not b:
        return a
    result = []
    for m, n in zip((1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b, strict=True):
        if m != n and not {m, n} & {1, None}:
            raise ValueError(f"sizes {m} and {n} do not broadcast: they must be equal, or one be 1")
        result.append(n if m == 1 or (m is None and n != 1) else m)
    return tuple(result)


def may_stretch(x: Dims, other: Dims) -> bool:
    """Whether broadcasting with `other` could repeat the elements of `x`."""
    if other == ():
        return False
    if x is None or other is None or len(x) < len(other):
        return True
    return any(m in (1, None) and n != 1 for m, n in zip(x[::-1], other[::-1], strict=False))


def as_dims(shape: Any) -> Dims:
    """Read any of the ways in which users write a shape."""
    if isinstance(shape, TensorShape):
        return shape._dims
    if shape is None:
        return None
    sizes = shape if hasattr(shape, "__iter__") else [shape]
    return tuple(Dimension(size).value for size in sizes)


def _on_sizes(function: Callable[[int, int], Any], flip: bool = False) -> Any:
    """A Dimension method that works on the sizes, where both are known."""
    compares = function.__name__ in ("eq", "ne", "lt", "le", "gt", "ge")

    def method(self: Dimension, other: Any) -> Any:
        try:
            a, b = self.value, Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        result = None if a is None or b is None else function(*((b, a) if flip else (a, b)))
        return result if compares else Dimension(result)

    return method


class Dimension:
    """One size of a static shape. Its `value` is an int, or None when unknown."""

    def __init__(self, value: Any) -> None:
        if isinstance(value, Dimension):
            value = value.value
        self.value: int | None = None if value is None else int(value)
        if self.value is not None and (self.value < 0 or self.value != value):
            raise ValueError(f"A size is a whole number from 0 up, or None; {value!r} is not.")

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("This size is unknown until the graph runs: use tf.shape(tensor).")
        return self.value

    def is_compatible_with(self, other: Any) -> bool:
        return compatible((self.value,), (Dimension(other).value,))

    def __bool__(self) -> bool:
        return bool(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    __eq__, __ne__ = _on_sizes(operator.eq), _on_sizes(operator.ne)
    __lt__, __le__ = _on_sizes(operator.lt), _on_sizes(operator.le)
    __gt__, __ge__ = _on_sizes(operator.gt), _on_sizes(operator.ge)
    __add__ = __radd__ = _on_sizes(operator.add)
    __mul__ = __rmul__ = _on_sizes(operator.mul)
    __sub__, __rsub__ = _on_sizes(operator.sub), _on_sizes(operator.sub, flip=True)
    __mod__, __rmod__ = _on_sizes(operator.mod), _on_sizes(operator.mod, flip=True)
    __floordiv__ = _on_sizes(operator.floordiv)
    __rfloordiv__ = _on_sizes(operator.floordiv, flip=True)


class TensorShape:
    """A static shape, in which the rank or any size may be unknown."""

    def __init__(self, dims: Any) -> None:
        self._dims: Dims = as_dims(dims)

    @property
    def rank(self) -> int | None:
        return None if self._dims is None else len(self._dims)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self._dims is None else list(self)

    def as_list(self) -> list[int | None]:
        if self._dims is None:
            raise ValueError("This shape has an unknown rank. Give the placeholder a shape.")
        return list(self._dims)

    def num_elements(self) -> int | None:
        return size_of(self._dims)

    def is_fully_defined(self) -> bool:
        return is_full(self._dims)

    def is_compatible_with(self, other: Any) -> bool:
        return compatible(self._dims, as_dims(other))

    def merge_with(self, other: Any) -> TensorShape:
        return TensorShape(merge(self._dims, as_dims(other)))

    def assert_is_compatible_with(self, other: Any) -> None:
        self.merge_with(other)

    def with_rank(self, rank: int) -> TensorShape:
        return self.merge_with([None] * rank)

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        return self._assert(self.rank is None or self.rank >= rank, f"have rank {rank} or more")

    def with_rank_at_most(self, rank: int) -> TensorShape:
        return self._assert(self.rank is None or self.rank <= rank, f"have rank {rank} or less")

    def assert_is_fully_defined(self) -> None:
        self._assert(self.is_fully_defined(), "be fully known")

    def _assert(self, holds: bool, demand: str) -> TensorShape:
        if not holds:
            raise ValueError(f"The shape {self} must {demand}.")
        return self

    def concatenate(self, other: Any) -> TensorShape:
        tail = as_dims(other)
        return TensorShape(None if self._dims is None or tail is None else self._dims + tail)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __getitem__(self, key: int | slice) -> Any:
        part = None if self._dims is None else self._dims[key]
        return TensorShape(part) if isinstance(key, slice) else Dimension(part)

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self.as_list())

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self._dims is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == as_dims(other)
        except (TypeError, ValueError):
            return False

    def __hash__(self) -> int:
        return hash(self._dims)

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        return show(self._dims)
