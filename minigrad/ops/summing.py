"""How to add up, or otherwise reduce, along axes quickly. Many kernels share this."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from minigrad.core.dtypes import Array

# Past this many terms, NumPy's pairwise sum is both quicker and more exact than a dot product.
_LONGEST_DOT = 4096
_MOST_ONES_KEPT = 1 << 16
_FEW_COLUMNS = 32


@lru_cache(maxsize=64)
def _ones(count: int, dtype: np.dtype[Any]) -> Array:
    return np.ones(count, dtype)


def reduced_shape(
    shape: tuple[Any, ...], axes: tuple[int, ...], keep_dims: bool
) -> tuple[Any, ...]:
    if keep_dims:
        return tuple([1 if axis in axes else size for axis, size in enumerate(shape)])
    return tuple([size for axis, size in enumerate(shape) if axis not in axes])


def lowest(dtype: np.dtype[Any]) -> float:
    return -np.inf if dtype.kind == "f" else np.iinfo(dtype).min


def highest(dtype: np.dtype[Any]) -> float:
    return np.inf if dtype.kind == "f" else np.iinfo(dtype).max


def for_short_rows(x: Array, fewest_rows: int = 512) -> Array:
    """`x`, laid out by columns if it has many short rows, each of which NumPy would pay for."""
    if x.ndim > 1 and 1 < x.shape[-1] <= _FEW_COLUMNS and x.size >= fewest_rows * x.shape[-1]:
        return (
            np.asfortranarray(x)
            if x.ndim == 2
            else np.moveaxis(np.moveaxis(x, -1, 0).copy(), 0, -1)
        )
    return x


def sum_over(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    """Sum over `axes`, which are sorted and not negative. The result may be a view of `x`.

    NumPy's reductions are slow to start and slow along a short axis. When the summed axes are
    all first or all last, the sum is a product with a vector of ones, which BLAS does far faster.
    """
    shape = x.shape
    count = math.prod([shape[axis] for axis in axes])
    result_shape = reduced_shape(shape, axes, keep_dims)
    if count == 1:
        return x.reshape(result_shape)
    if x.dtype.char in "fd" and x.size and count <= _MOST_ONES_KEPT:
        if count == x.size:
            if count <= _LONGEST_DOT:
                return np.dot(_ones(count, x.dtype), x.reshape(count)).reshape(result_shape)
        elif axes[-1] == len(axes) - 1:
            return np.dot(_ones(count, x.dtype), x.reshape(count, -1)).reshape(result_shape)
        elif axes[0] == len(shape) - len(axes):
            return x.reshape(-1, count).dot(_ones(count, x.dtype)).reshape(result_shape)
    elif x.dtype.char in "fd" and len(axes) > 1 and count < x.size:  # in two shorter sums
        return sum_over(sum_over(x, axes[:1], True), axes[1:], True).reshape(result_shape)
    return reduce_with(np.add, x, axes, keep_dims)


def reduce_with(
    ufunc: np.ufunc, x: Array, axes: tuple[int, ...], keep_dims: bool, **options: Any
) -> Any:
    """NumPy's own reduction, kept from widening small integers."""
    return ufunc.reduce(x, axis=axes, dtype=x.dtype, keepdims=keep_dims, **options)
