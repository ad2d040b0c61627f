"""Arrays, shapes and dtypes, to and from their messages."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.shapes import Dims, is_full
from minigrad.formats.messages import TensorProto, TensorShapeProto
from minigrad.formats.protobuf import ENUMS
from minigrad.formats.wire import DecodeError

HIGHEST_RANK = 64  # NumPy's own limit
# A constant may list a few values and claim any shape, for its last value to fill. One float takes
# no memory however far it is spread; integers do, since shape rules look at them.
_MOST_BYTES_SPREAD = 2**31
_MOST_BYTES_FILLED = 2**24

# The list that holds each dtype's elements, and their type in it. The rest go in `int_val`.
_LISTS: dict[DType, tuple[str, Any]] = {
    dtypes.float16: ("half_val", np.uint16),
    dtypes.float32: ("float_val", np.float32),
    dtypes.float64: ("double_val", np.float64),
    dtypes.complex64: ("scomplex_val", np.float32),
    dtypes.complex128: ("dcomplex_val", np.float64),
    dtypes.int64: ("int64_val", np.int64),
    dtypes.uint32: ("uint32_val", np.uint32),
    dtypes.uint64: ("uint64_val", np.uint64),
    dtypes.bool_: ("bool_val", np.bool_),
    dtypes.string: ("string_val", object),
}


def read_dtype(number: int) -> DType:
    try:
        return as_dtype(number).base_dtype
    except TypeError:
        name = ENUMS["DataType"].get(number, number)
        raise NotImplementedError(f"minigrad lacks the dtype {name}") from None


def shape_proto(dims: Dims) -> TensorShapeProto:
    if dims is None:
        return TensorShapeProto(unknown_rank=True)
    return TensorShapeProto(dim=[TensorShapeProto.Dim(size=-1 if n is None else n) for n in dims])


def read_shape(proto: TensorShapeProto) -> Dims:
    if len(proto.dim) > HIGHEST_RANK:
        raise DecodeError(f"a shape has {len(proto.dim)} axes, and the limit is {HIGHEST_RANK}")
    return None if proto.unknown_rank else tuple(None if d.size < 0 else d.size for d in proto.dim)


def read_full_shape(proto: TensorShapeProto) -> tuple[int, ...]:
    dims = read_shape(proto)
    if not is_full(dims) or math.prod(filter(None, dims)) >= 2**58:
        raise DecodeError(f"no array has the shape {dims}")
    return dims


def tensor_proto(array: Array) -> TensorProto:
    dtype = as_dtype(array.dtype)
    proto = TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=shape_proto(array.shape))
    is_one_value = 0 < array.nbytes <= _most_bytes(dtype, 1) and _is_uniform(array)
    if is_one_value or dtype is dtypes.string:
        name, element = _LISTS.get(dtype, ("int_val", dtype.numpy))
        listed = array.flat[:1] if is_one_value else array.ravel()
        setattr(proto, name, (listed if element is object else listed.view(element)).tolist())
    else:
        proto.tensor_content = array.tobytes()
    return proto


def _most_bytes(dtype: DType, values_listed: int) -> int:
    return _MOST_BYTES_SPREAD if dtype.is_floating and values_listed <= 1 else _MOST_BYTES_FILLED


def _is_uniform(array: Array) -> bool:
    if array.size == 1 or array.dtype.kind in "cO":
        return array.size == 1
    bits = array.view(f"u{array.itemsize}")  # which tell -0.0 from 0.0
    return bool(bits.min() == bits.max())


def make_ndarray(tensor: TensorProto) -> Array:
    """The value in a TensorProto, such as a Const node's `attr["value"].tensor`."""
    return read_tensor(tensor).copy()


def read_tensor(proto: TensorProto) -> Array:
    """A read-only array, which takes no more memory than the message does, within a limit."""
    dtype, dims = read_dtype(proto.dtype), read_full_shape(proto.tensor_shape)
    count, values = math.prod(dims), _listed_values(proto, dtype)
    if len(values) > count or (proto.tensor_content and len(values) < count):
        raise DecodeError(f"a tensor of shape {dims} has {len(values)} values")
    if len(values) < count:
        if count * dtype.size > (limit := _most_bytes(dtype, len(values))):
            raise DecodeError(f"{len(values)} value(s) are to fill {dims}, over {limit} bytes")
        if len(values) == 0:
            values = np.array([b"" if dtype is dtypes.string else 0], dtype.numpy)
        if len(values) > 1:
            values = np.pad(values, (0, count - len(values)), "edge")
    return np.broadcast_to(values, count).reshape(dims)


def _listed_values(proto: TensorProto, dtype: DType) -> Array:
    name, element = _LISTS.get(dtype, ("int_val", dtype.numpy))
    try:
        if proto.tensor_content:
            return np.frombuffer(proto.tensor_content, dtype.numpy)
        listed = np.array(getattr(proto, name), element)
        return listed if element is object else listed.view(dtype.numpy)
    except (OverflowError, ValueError):
        raise DecodeError(f"a tensor's values are not {dtype.name}") from None
