"""How Python numbers, lists and strings become arrays, by TensorFlow's rules."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.core.graph import defaults
from minigrad.core.shapes import TensorShape

# For each kind of dtype, the kinds of Python value that may become it. A float is never an int.
_ACCEPTS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


def as_bytes(text: Any, encoding: str = "utf-8") -> bytes:
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"Expected text or bytes, not {reprlib.repr(text)}.")
    return text.encode(encoding) if isinstance(text, str) else bytes(text)


def to_strings(value: Any) -> Array:
    """Strings are kept as an object array of bytes."""
    return np.array(np.frompyfunc(as_bytes, 1, 1)(np.array(value, object)), object)


def to_array(value: Any, dtype: DType | None = None) -> Array:
    """A new array for `value`.

    NumPy values keep their dtype unless one is asked for. Python floats become float32, and ints
    int32 if they fit. So do those in a list of NumPy values, except in eager mode.
    """
    if type(value) in (float, int) and dtype is not None and dtype.is_floating and abs(value) < 6e4:
        return np.array(value, dtype.numpy)  # the commonest case, and too small to overflow
    is_plain = type(value) is np.ndarray and value.dtype.kind in "bif"
    if is_plain and (dtype or as_dtype(value.dtype)).numpy == value.dtype:
        return np.array(value, order="C")
    array = _as_plain_array(value)
    from_numpy = not isinstance(value, list | tuple) and hasattr(value, "__array__")
    if array.dtype.kind in "OSU" and dtype in (None, dtypes.string):
        return to_strings(value)
    if dtype is None:
        keeps_dtype = from_numpy or (_is_eager() and _holds_numpy(value))
        dtype = as_dtype(array.dtype) if keeps_dtype else _dtype_of_literal(array)
    accepted = _ACCEPTS.get(dtype.numpy.kind, "")
    if array.size and array.dtype.kind not in ("biufcO" if from_numpy and accepted else accepted):
        raise TypeError(
            f"Expected {dtype.name}, but got {reprlib.repr(value)}. Values are never converted "
            "in a way that could lose something; use tf.cast."
        )
    with np.errstate(all="ignore"):
        converted = array.astype(dtype.numpy, order="C")
    if dtype.is_integer and not from_numpy and (converted != array).any():
        raise TypeError(f"{reprlib.repr(value)} does not fit in {dtype.name}.")
    return converted


def _is_eager() -> bool:
    return bool(defaults.graphs) and defaults.graphs[-1].is_eager


def _holds_numpy(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, np.ndarray | np.generic)


def _as_plain_array(value: Any) -> Array:
    if isinstance(value, TensorShape) and value.is_fully_defined():
        return np.array(value.as_list(), np.int64)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{reprlib.repr(value)} has rows of different lengths.") from None
    if array.dtype != object:
        return array
    if value is None:
        raise ValueError("None cannot be a tensor. Did a function or a gradient give no result?")
    if any(item is None for item in array.flat):
        raise TypeError(
            f"None cannot be part of a tensor, but got {reprlib.repr(value)}. For a size that is "
            "not known yet, write tf.shape(x)[0], or -1 in tf.reshape."
        )
    if array.size and all(hasattr(item, "__index__") for item in array.flat):
        return np.array([int(item) for item in array.flat]).reshape(array.shape)  # Dimensions
    return array


def _dtype_of_literal(array: Array) -> DType:
    if array.dtype == np.float64:
        return dtypes.float32
    if array.dtype == np.int64 and (array.astype(np.int32) == array).all():
        return dtypes.int32
    return as_dtype(array.dtype)
