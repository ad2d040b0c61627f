"""Ops that ask for a tensor's shape, or show the same elements in another shape or dtype."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.registry import Spec, define_op, partly_known
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.rules import (
    as_ints,
    check_indices,
    either_keyword,
    known_int,
    known_ints,
    like_first,
    positive_axis,
    with_new_axis,
    with_rank,
)

__all__ = [
    "cast",
    "ensure_shape",
    "expand_dims",
    "identity",
    "invert_permutation",
    "rank",
    "reshape",
    "shape",
    "shape_n",
    "size",
    "squeeze",
    "stop_gradient",
    "transpose",
]

_ONLY_THE_SHAPE = "it looks only at its input's shape"


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    """The same value from a new op, which can have its own name and control dependencies."""
    return apply("Identity", input, name=name)


define_op(
    "Identity",
    "input",
    kernel=lambda x: x,
    rule=like_first,
    gradient=lambda op, grad: [grad],
    view=True,
    rearranges=True,
)


def ensure_shape(x: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """The same value, of which the graph knows `shape` and each run checks it."""
    return apply("EnsureShape", x, name=name, shape=shapes.as_dims(shape))


define_op(
    "EnsureShape",
    "input",
    kernel=lambda x, shape: x,
    rule=lambda x, shape: Spec(x.dtype, shapes.merge(x.dims, shape)),
    gradient=lambda op, grad: [grad],
    view=True,
    strict_shapes=True,
)


def stop_gradient(input: TensorLike, name: str | None = None) -> Tensor:
    """The same value, which `gradients` treats as a constant."""
    return apply("StopGradient", input, name=name)


define_op(
    "StopGradient",
    "input",
    kernel=lambda x: x,
    rule=like_first,
    gradient="stopping the gradient is its job",
    view=True,
)


def cast(x: TensorLike, dtype: Any, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats become ints by dropping the fraction."""
    with name_scope(name, "Cast", [x]) as scope:
        tensor, wanted = convert_to_tensor(x, name="x"), as_dtype(dtype).base_dtype
        if tensor.dtype.base_dtype is wanted:
            return tensor
        return apply("Cast", tensor, name=scope, DstT=wanted)


def _cast_rule(x: Spec, DstT: DType) -> Spec:
    if dtypes.string in (x.dtype.base_dtype, DstT):
        raise ValueError("strings cannot be cast")
    if x.dtype.is_integer and x.dims == () and x.constant is not None and DstT.size >= 4:
        return Spec.of(x.constant.astype(DstT.numpy))  # it may be a bound of `tf.range`
    return Spec(DstT, x.dims)


def _cast(x: Array, DstT: Any) -> Array:
    drops_imaginary = x.dtype.kind == "c" and np.dtype(DstT).kind in "fiu"
    return (x.real if drops_imaginary else x).astype(DstT)


define_op(
    "Cast",
    "x:SrcT",
    kernel=_cast,
    rule=_cast_rule,
    gradient=lambda op, grad: [cast(grad, op.inputs[0].dtype)],
)


def _measure(op_type: str, x: TensorLike, answer: Any, name: str | None, **attrs: Any) -> Tensor:
    """A constant where the static shape gives the `answer`, and otherwise an op that looks."""
    with name_scope(name, op_type, [x]) as scope:
        tensor = convert_to_tensor(x)
        known = answer(tensor.dims)
        if known is None:
            return apply(op_type, tensor, name=scope, **attrs)
        return convert_to_tensor(np.array(known, attrs.get("out_type", np.int32)), name=scope)


def shape(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The shape that `input` has in a run, as a vector. `input.shape` is what is known before."""
    return _measure("Shape", input, _if_full, name, out_type=as_dtype(out_type))


def shape_n(
    input: Sequence[TensorLike], out_type: Any = dtypes.int32, name: str | None = None
) -> list[Tensor]:
    return [shape(x, name or "ShapeN", out_type) for x in input]


def _if_full(dims: shapes.Dims) -> shapes.Dims:
    return dims if shapes.is_full(dims) else None


def _shape_rule(x: Spec, out_type: DType) -> Spec:
    return Spec(out_type, (None,)) if x.dims is None else partly_known(out_type, x.dims)


define_op(
    "Shape",
    "input",
    kernel=lambda x, out_type: np.array(x.shape, out_type),
    rule=_shape_rule,
    gradient=_ONLY_THE_SHAPE,
)


def size(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements."""
    return _measure("Size", input, shapes.size_of, name, out_type=as_dtype(out_type))


define_op(
    "Size",
    "input",
    kernel=lambda x, out_type: np.array(x.size, out_type),
    rule=lambda x, out_type: partly_known(out_type, shapes.size_of(x.dims)),
    gradient=_ONLY_THE_SHAPE,
)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    """The number of axes."""
    return _measure("Rank", input, _rank_of, name)


def _rank_of(dims: shapes.Dims) -> int | None:
    return None if dims is None else len(dims)


define_op(
    "Rank",
    "input",
    kernel=lambda x: np.int32(x.ndim),
    rule=lambda x: partly_known(dtypes.int32, _rank_of(x.dims)),
    gradient=_ONLY_THE_SHAPE,
)


def reshape(tensor: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, for "whatever is left"."""
    return apply("Reshape", tensor, shape, name=name)


def _reshape(x: Array, new_shape: Array) -> Array:
    sizes = as_ints(new_shape)
    if sizes and min(sizes) < -1:  # which NumPy would read as -1
        raise ValueError(f"the new shape {sizes} has a negative size")
    return x.reshape(sizes)


def _reshape_rule(x: Spec, new_shape: Spec) -> Spec:
    wanted, count = known_ints(new_shape), shapes.size_of(x.dims)
    if wanted is None:
        return Spec(x.dtype, None)
    if wanted.count(-1) > 1 or any(n is not None and n < -1 for n in wanted):
        raise ValueError(f"the new shape {wanted} may have one -1, and no other negative size")
    rest = None
    if count is not None and None not in wanted:
        given = math.prod(n for n in wanted if n is not None and n != -1)
        rest = count // given if given and -1 in wanted else 1
        if given * rest != count or (given == 0 and -1 in wanted):
            raise ValueError(f"{count} elements do not fit the shape {list(wanted)}")
    return Spec(x.dtype, tuple(rest if n == -1 else n for n in wanted))


def _reshape_back(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [reshape(grad, shape(op.inputs[0])), *[None for _ in op.inputs[1:]]]


define_op(
    "Reshape",
    "tensor shape:#Tshape",
    kernel=_reshape,
    rule=_reshape_rule,
    gradient=_reshape_back,
    view=True,
    rearranges=True,
)


def expand_dims(
    input: TensorLike, axis: TensorLike = None, name: str | None = None, dim: TensorLike = None
) -> Tensor:
    """`input` with a new axis of size 1 at `axis`."""
    return apply("ExpandDims", input, either_keyword("axis", axis, "dim", dim), name=name)


def _expand_dims_rule(x: Spec, dim: Spec) -> Spec:
    axis = known_int(dim)
    return Spec(x.dtype, None if x.dims is None or axis is None else with_new_axis(x.dims, axis, 1))


define_op(
    "ExpandDims",
    "input dim:#Tdim",
    kernel=lambda x, dim: x.reshape(with_new_axis(x.shape, dim.item(), 1)),
    rule=_expand_dims_rule,
    gradient=_reshape_back,
    view=True,
    rearranges=True,
)


def squeeze(
    input: TensorLike, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    """`input` without its axes of size 1, or without those in `axis`."""
    axis = either_keyword("axis", axis, "squeeze_dims", squeeze_dims)
    axes = () if axis is None else as_ints(np.asarray(axis, int))
    return apply("Squeeze", input, name=name, squeeze_dims=axes)


def _squeezed(dims: tuple[Any, ...], axes: tuple[int, ...]) -> tuple[Any, ...]:
    if not axes:
        return tuple(n for n in dims if n != 1)
    dropped = {positive_axis(axis, len(dims)) for axis in axes}
    if any(dims[axis] not in (1, None) for axis in dropped):
        raise ValueError(f"only axes of size 1 can be squeezed, and {list(axes)} are not all that")
    return tuple(n for axis, n in enumerate(dims) if axis not in dropped)


def _squeeze_rule(x: Spec, squeeze_dims: tuple[int, ...]) -> Spec:
    if x.dims is None or (None in x.dims and not squeeze_dims):
        return Spec(x.dtype, None)
    return Spec(x.dtype, _squeezed(x.dims, squeeze_dims))


define_op(
    "Squeeze",
    "input",
    kernel=lambda x, squeeze_dims: x.reshape(_squeezed(x.shape, squeeze_dims)),
    rule=_squeeze_rule,
    gradient=_reshape_back,
    view=True,
    rearranges=True,
)


def transpose(
    a: TensorLike, perm: TensorLike = None, name: str | None = "transpose", conjugate: bool = False
) -> Tensor:
    """`a` with axis `perm[i]` as axis `i`. By default the axes are reversed."""
    with name_scope(name, "transpose", [a]) as scope:
        x = convert_to_tensor(a, name="a")
        if conjugate and x.dtype.is_complex:
            raise NotImplementedError("minigrad has no complex conjugate.")
        if perm is None and x.dims is not None:
            perm = list(reversed(range(len(x.dims))))
        elif perm is None:
            axes = rank(x)
            perm = (axes - 1) - apply("Range", 0, axes, 1)
        return apply("Transpose", x, perm, name=scope)


def _transpose_rule(x: Spec, perm: Spec) -> Spec:
    order = known_ints(perm, "perm")
    if x.dims is None or not shapes.is_full(order):
        template = x.dims if order is None else order
        return Spec(x.dtype, None if template is None else (None,) * len(template))
    if sorted(order) != list(range(len(x.dims))):
        raise ValueError(f"perm {list(order)} must name each of the {len(x.dims)} axes once")
    return Spec(x.dtype, tuple(x.dims[axis] for axis in order))


define_op(
    "Transpose",
    "x perm:#Tperm",
    kernel=lambda x, perm: x.transpose(as_ints(perm)),
    rule=_transpose_rule,
    gradient=lambda op, grad: [transpose(grad, invert_permutation(op.inputs[1])), None],
    view=True,
)


def on_last_axis(
    function: Callable[[Tensor], Tensor], x: Tensor, axis: int, name: str | None = None
) -> Tensor:
    """Make a function that works along the last axis work along `axis`."""
    if x.dims is None:
        raise ValueError(f"To work along axis {axis}, the rank of {x!r} must be known.")
    swap = list(range(len(x.dims)))
    swap[positive_axis(axis, len(swap))], swap[-1] = swap[-1], axis % len(swap)
    return transpose(function(transpose(x, swap)), swap, name)


def invert_permutation(x: TensorLike, name: str | None = None) -> Tensor:
    """The permutation that undoes `x`."""
    return apply("InvertPermutation", x, name=name)


def _invert_permutation(x: Array) -> Array:
    check_indices(x, len(x))
    inverse = np.full(len(x), -1, x.dtype)
    inverse[x] = np.arange(len(x), dtype=x.dtype)
    if (inverse < 0).any():
        raise ValueError(f"{x} is not a permutation: it lacks {inverse.argmin()}")
    return inverse


define_op(
    "InvertPermutation",
    "x",
    kernel=_invert_permutation,
    rule=lambda x: Spec(x.dtype, with_rank(x, 1)),
    gradient="it works on integers",
    dtypes=dtypes.INDICES,
)
