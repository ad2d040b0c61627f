"""Taking a box out of a tensor: `x[1:, 0]` and `tf.slice`."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op, registered
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike
from minigrad.ops.gathering import boolean_mask
from minigrad.ops.joining import stack
from minigrad.ops.rules import as_ints, known_ints, known_shape
from minigrad.ops.shaping import cast, shape
from minigrad.ops.state import UPDATES_STATE

__all__ = ["strided_slice"]

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


@registered
def index(tensor: TensorLike, key: Any) -> Tensor:
    """`tensor[key]`. The op takes three vectors, and bit masks for what numbers cannot say."""
    if isinstance(key, Operand | np.ndarray) and key.dtype == bool:
        return boolean_mask(tensor, key)
    masks: dict[str, Any] = dict.fromkeys(_MASKS, 0)
    bounds: list[tuple[Any, Any, Any]] = []
    for position, item in enumerate(key if isinstance(key, tuple) else (key,)):
        bit = 1 << position
        if isinstance(item, slice):
            masks["begin_mask"] |= bit if item.start is None else 0
            masks["end_mask"] |= bit if item.stop is None else 0
            bounds.append((_bound(item.start, 0), _bound(item.stop, 0), _bound(item.step, 1)))
        elif item is None or item is Ellipsis:
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= bit
            bounds.append((0, 0, 1))
        elif isinstance(item, list) and all(isinstance(entry, slice) for entry in item):
            return index(tensor, tuple(item))
        else:
            masks["shrink_axis_mask"] |= bit
            at = _bound(item, 0)
            bounds.append((at, at + 1, 1))
    with name_scope("strided_slice", values=[tensor]) as scope:
        vectors = [stack([bound[i] for bound in bounds] or np.zeros(0, np.int32)) for i in range(3)]
        return _sliced(tensor, vectors, masks, tensor if hasattr(tensor, "ref") else None, scope)


def _bound(item: Any, default: int) -> Any:
    if item is None:
        return default
    if isinstance(item, Operand):
        if item.dtype.is_integer and item.as_tensor().dims in ((), None):
            return cast(item, dtypes.int32)
    elif hasattr(item, "__index__") and np.ndim(item) == 0:
        return max(-dtypes.int32.max, min(operator.index(item), dtypes.int32.max - 1))
    # TensorFlow reads a list as several indices, and so ends in a ValueError.
    raise (ValueError if isinstance(item, list) else TypeError)(
        f"A tensor's index is made of integers, slices, ... and None, not {item!r}. "
        "To pick several rows, use tf.gather."
    )


def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """The op behind `x[...]`, with its arguments spelt out."""
    values = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    masks: dict[str, Any] = dict(zip(_MASKS, values, strict=True))
    strides = convert_to_tensor(begin) * 0 + 1 if strides is None else strides
    return _sliced(input_, [begin, end, strides], masks, var, name)


def _sliced(x: TensorLike, vectors: list[Any], masks: Any, variable: Any, name: Any) -> Tensor:
    """A slice of a variable also gets an `assign` method, which updates just that slice."""

    def assign(value: TensorLike, name: str | None = None) -> Tensor:
        return apply("StridedSliceAssign", variable, *vectors, value, name=name, **masks)

    result = apply("StridedSlice", x, *vectors, name=name, **masks)
    if variable is not None:
        result.assign = assign  # type: ignore[attr-defined]
    return result


def _python_key(begin: Any, end: Any, strides: Any, masks: dict[str, int], read: Any) -> list[Any]:
    """The op's vectors and masks as Python's own index, with `read` applied to each number."""
    key: list[Any] = []
    for position, (first, last, step) in enumerate(zip(begin, end, strides, strict=True)):
        has = {name for name, mask in masks.items() if mask >> position & 1}
        if "ellipsis_mask" in has:
            key.append(Ellipsis)
        elif "new_axis_mask" in has:
            key.append(None)
        elif "shrink_axis_mask" in has:
            key.append(read(first))
        else:
            start = None if "begin_mask" in has else read(first)
            key.append(slice(start, None if "end_mask" in has else read(last), read(step)))
    return key if Ellipsis in key else [*key, Ellipsis]


def _key(begin: Array, end: Array, strides: Array, masks: dict[str, int]) -> tuple[Any, ...]:
    return tuple(_python_key(as_ints(begin), as_ints(end), as_ints(strides), masks, int))


def _strided_slice_rule(x: Spec, *vectors: Spec, **masks: int) -> Spec:
    begin, end, strides = (known_ints(vector, "each bound") for vector in vectors)
    if x.dims is None or begin is None or end is None or strides is None:
        return Spec(x.dtype, None)
    key = _python_key(begin, end, strides, masks, lambda n: "?" if n is None else n)
    skipped = len(x.dims) - sum(item not in (None, Ellipsis) for item in key)
    if skipped < 0 or key.count(Ellipsis) > 1:
        raise ValueError(f"the index has too many parts for rank {len(x.dims)}")
    sizes, dims = iter(x.dims), list[int | None]()
    for item in key:
        if item is Ellipsis:
            dims += [next(sizes) for _ in range(skipped)]
        elif item is None:
            dims.append(1)
        elif isinstance(item, slice):
            size = next(sizes)
            is_known = "?" not in (item.start, item.stop, item.step)
            dims.append(len(range(size)[item]) if size is not None and is_known else None)
        elif (size := next(sizes)) is not None and item != "?" and not -size <= item < size:
            raise ValueError(f"index {item} is out of range for a size of {size}")
    return Spec(x.dtype, tuple(dims))


def _strided_slice_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    x, *vectors = op.inputs
    x_shape = shape(x, out_type=vectors[0].dtype)
    return [apply("StridedSliceGrad", x_shape, *vectors, grad, **op.attrs), None, None, None]


define_op(
    "StridedSlice",
    "input begin:#Index end:#Index strides:#Index",
    kernel=lambda x, begin, end, strides, **masks: x[_key(begin, end, strides, masks)],
    rule=_strided_slice_rule,
    gradient=_strided_slice_gradient,
    view=True,
    rearranges=True,
)


def _put_back(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array, **masks: int
) -> Array:
    result = np.zeros(as_ints(shape), dy.dtype)
    result[_key(begin, end, strides, masks)] = dy
    return result


def _put_back_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [None, None, None, None, apply("StridedSlice", grad, *op.inputs[1:4], **op.attrs)]


define_op(
    "StridedSliceGrad",
    "shape:#Index begin:#Index end:#Index strides:#Index dy",
    kernel=_put_back,
    rule=lambda shape, begin, end, strides, dy, **masks: Spec(dy.dtype, known_shape(shape)),
    gradient=_put_back_gradient,
)


def _assign_slice(
    variable: Array, begin: Array, end: Array, strides: Array, value: Array, **masks: int
) -> Array:
    variable[_key(begin, end, strides, masks)] = value
    return variable


def _assign_slice_rule(ref: Spec, *inputs: Spec, **masks: int) -> Spec:
    *vectors, value = inputs
    shapes.merge(_strided_slice_rule(ref, *vectors, **masks).dims, value.dims)
    return Spec(ref.dtype, ref.dims)


define_op(
    "StridedSliceAssign",
    "ref:&T begin:#Index end:#Index strides:#Index value",
    kernel=_assign_slice,
    rule=_assign_slice_rule,
    gradient=UPDATES_STATE,
    strict_shapes=True,
)


def slice_(
    input_: TensorLike, begin: TensorLike, size: TensorLike, name: str | None = None
) -> Tensor:
    """The box of shape `size` that starts at `begin`: `tf.slice`. A size of -1 is "to the end"."""
    return apply("Slice", input_, begin, size, name=name)


def _box_size(length: int | None, start: int | None, size: int | None) -> int | None:
    if length is None or start is None or size is None:
        return None if size == -1 else size
    size = length - start if size == -1 else size
    if not 0 <= start <= start + size <= length:
        raise ValueError(f"{size} elements from index {start} do not lie within a size of {length}")
    return size


def _slice(x: Array, begin: Array, size: Array) -> Any:
    key: list[Any] = []
    for length, start, count in zip(x.shape, as_ints(begin), as_ints(size), strict=True):
        key.append(slice(start, start + (_box_size(length, start, count) or 0)))
    return x[(*key, ...)]


def _slice_rule(x: Spec, begin: Spec, size: Spec) -> Spec:
    described = [x.dims, known_ints(begin, "begin"), known_ints(size, "size")]
    ranks = {len(entries) for entries in described if entries is not None}
    if len(ranks) > 1:
        raise ValueError("begin and size need one entry for each axis")
    if not ranks:
        return Spec(x.dtype, None)
    return Spec(x.dtype, tuple(map(_box_size, *(e or (None,) * min(ranks) for e in described))))


def _slice_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    x, begin, _ = op.inputs
    after = shape(x, out_type=begin.dtype) - shape(op.outputs[0], out_type=begin.dtype) - begin
    return [apply("Pad", grad, stack([begin, after], axis=1)), None, None]


define_op(
    "Slice",
    "input begin:#Index size:#Index",
    kernel=_slice,
    rule=_slice_rule,
    gradient=_slice_gradient,
    view=True,
    rearranges=True,
)
