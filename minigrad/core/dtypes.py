"""Element types: TensorFlow's names and numbers for NumPy's dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

__all__ = ["DType", "as_dtype", "string", "complex64", "complex128"]
__all__ += ["float16", "float32", "float64"]
__all__ += ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

Array = npt.NDArray[Any]

_BY_NAME: dict[str, DType] = {}
_REF_OFFSET = 100


class DType:
    """An element type. There is one object per type, so `is` compares them.

    A variable's type is a `_ref` twin of the plain one: a value that an op may write to.
    """

    def __init__(self, name: str, number: int, numpy_type: type, base: DType | None = None) -> None:
        self.name = name
        self.as_datatype_enum = number
        self.as_numpy_dtype: Any = numpy_type
        self.numpy: np.dtype[Any] = np.dtype(numpy_type)
        self.dtype = self.numpy  # NumPy takes any object with this attribute as a dtype
        self.size = self.numpy.itemsize
        self.is_bool = self.numpy.kind == "b"
        self.is_integer = self.numpy.kind in "iu"
        self.is_unsigned = self.numpy.kind == "u"
        self.is_floating = self.numpy.kind == "f"
        self.is_complex = self.numpy.kind == "c"
        self.is_ref = base is not None
        self.base_dtype: DType = base or self
        self.ref: DType = (
            self if base else DType(f"{name}_ref", number + _REF_OFFSET, numpy_type, self)
        )
        _BY_NAME[name] = self

    @property
    def min(self) -> Any:
        return (np.finfo if self.is_floating else np.iinfo)(self.numpy).min

    @property
    def max(self) -> Any:
        return (np.finfo if self.is_floating else np.iinfo)(self.numpy).max

    def is_compatible_with(self, other: Any) -> bool:
        return as_dtype(other).base_dtype is self or as_dtype(other) is self

    def __eq__(self, other: object) -> bool:
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


float32 = DType("float32", 1, np.float32)
float64 = DType("float64", 2, np.float64)
int32 = DType("int32", 3, np.int32)
uint8 = DType("uint8", 4, np.uint8)
int16 = DType("int16", 5, np.int16)
int8 = DType("int8", 6, np.int8)
string = DType("string", 7, np.object_)
complex64 = DType("complex64", 8, np.complex64)
int64 = DType("int64", 9, np.int64)
bool_ = DType("bool", 10, np.bool_)
uint16 = DType("uint16", 17, np.uint16)
complex128 = DType("complex128", 18, np.complex128)
float16 = DType("float16", 19, np.float16)
uint32 = DType("uint32", 22, np.uint32)
uint64 = DType("uint64", 23, np.uint64)

FLOATS = frozenset({float16, float32, float64})
INDICES = frozenset({int32, int64})
INTEGERS = INDICES | {int8, int16, uint8, uint16, uint32, uint64}
INEXACT = FLOATS | {complex64, complex128}
REALS = FLOATS | INTEGERS
NUMBERS = INEXACT | INTEGERS

_SPELLINGS: dict[Any, DType] = {
    **_BY_NAME,
    **{dtype.as_datatype_enum: dtype for dtype in _BY_NAME.values()},
    **{dtype.as_numpy_dtype: dtype.base_dtype for dtype in _BY_NAME.values()},
    **{"half": float16, "float": float32, "double": float64, float: float32, bool: bool_},
    **{np.longlong: int64, np.ulonglong: uint64},
    **dict.fromkeys([object, np.bytes_, np.str_], string),
}
_BY_NUMPY = {dtype.numpy: dtype.base_dtype for dtype in _BY_NAME.values()}


def as_dtype(spelling: Any) -> DType:
    """The DType for a name, a NumPy type or TensorFlow's number. "float" means float32."""
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, np.dtype):
        found = _BY_NUMPY.get(spelling) or _SPELLINGS.get(spelling.type)
    else:
        found = _SPELLINGS.get(spelling)
    if found is None:
        raise TypeError(f"{spelling!r} is not a dtype. Use one such as tf.float32 or tf.int32.")
    return found
