"""Shape rules that many ops share, and helpers for writing the others."""

from __future__ import annotations

from functools import reduce
from typing import Any

from minigrad.core import dtypes, shapes
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec
from minigrad.core.shapes import Dims

_MOST_AXES = 64  # NumPy's limit

# Why some ops have no gradient.
STEPWISE = "it is flat between its jumps"
TRUE_OR_FALSE = "its result is true or false"


def like_first(x: Spec, *_: Spec, **__: Any) -> Spec:
    return Spec(x.dtype, x.dims)


def elementwise(*inputs: Spec, **_: Any) -> Spec:
    """The inputs broadcast against each other."""
    return Spec(inputs[0].dtype, reduce(shapes.broadcast, [x.dims for x in inputs]))


def predicate(*inputs: Spec) -> Spec:
    return Spec(dtypes.bool_, elementwise(*inputs).dims)


def all_alike(*inputs: Spec, **_: Any) -> Spec:
    """The inputs have one shape; nothing broadcasts."""
    return Spec(inputs[0].dtype, reduce(shapes.merge, [x.dims for x in inputs]))


def with_rank(x: Spec, rank: int, what: str = "the input") -> tuple[int | None, ...]:
    if x.dims is not None and len(x.dims) != rank:
        raise ValueError(f"{what} must have rank {rank}, not {len(x.dims)}")
    return (None,) * rank if x.dims is None else x.dims


def with_least_rank(x: Spec, rank: int, what: str = "the input") -> Dims:
    if x.dims is not None and len(x.dims) < rank:
        raise ValueError(f"{what} must have rank {rank} or more, not {len(x.dims)}")
    return x.dims


def same_size(a: int | None, b: int | None, what: str) -> int | None:
    if a is not None and b is not None and a != b:
        raise ValueError(f"{what} must be equal, but are {a} and {b}")
    return b if a is None else a


def known_ints(
    vector: Spec, what: str = "a shape", longest: int = _MOST_AXES
) -> tuple[int | None, ...] | None:
    """The entries of an integer vector, as far as they are known."""
    (length,) = with_rank(vector, 1, f"{what}, a list such as [2, 3],")
    if length is not None and length > longest:
        raise ValueError(f"{what} can have at most {longest} entries, not {length}")
    if vector.known is not None:
        return tuple(None if n is None else int(n) for n in vector.known.tolist())
    return None if length is None else (None,) * length


def known_shape(vector: Spec) -> Dims:
    """The shape that a tensor holds, as far as it is known."""
    dims = known_ints(vector)
    if any(size is not None and size < 0 for size in dims or ()):
        raise ValueError(f"the shape {shapes.show(dims)} has a negative size")
    return dims


def known_int(scalar: Spec) -> int | None:
    if shapes.size_of(scalar.dims) not in (1, None):
        raise ValueError(f"one number is needed in place of {shapes.show(scalar.dims)} of them")
    return None if scalar.constant is None else int(scalar.constant.item())


def known_count(scalar: Spec, what: str) -> int | None:
    count = known_int(scalar)
    if count is not None and count < 0:
        raise ValueError(f"{what} cannot be negative, but is {count}")
    return count


def positive_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def with_size(dims: tuple[Any, ...], axis: int, *size: int | None) -> tuple[Any, ...]:
    """`dims` with other sizes in place of that at `axis`, or without that axis."""
    axis = positive_axis(axis, len(dims))
    return (*dims[:axis], *size, *dims[axis + 1 :])


def with_new_axis(dims: tuple[Any, ...], axis: int, size: int | None) -> tuple[Any, ...]:
    axis = positive_axis(axis, len(dims) + 1)
    return (*dims[:axis], size, *dims[axis:])


def as_ints(vector: Array) -> tuple[int, ...]:
    """For kernels: a shape or a list of axes, as NumPy likes it."""
    return tuple(vector.tolist()) if vector.ndim == 1 else (vector.item(),)


def check_indices(indices: Array, length: int) -> None:
    """For kernels. Unlike in NumPy, a negative index does not count from the end."""
    # Read as unsigned, a negative number is huge, so one pass finds both kinds of fault.
    if indices.size and indices.view(f"u{indices.itemsize}").max() >= length:
        wrong = indices[(indices < 0) | (indices >= length)].flat[0]
        raise ValueError(f"index {wrong} is not in [0, {length})")


def either_keyword(new_name: str, new: Any, old_name: str, old: Any) -> Any:
    """The value of an argument that TensorFlow accepts under two names."""
    if old is not None and new is not None:
        raise ValueError(f"Give {new_name} or {old_name}, not both.")
    return new if old is None else old
