"""Initializers: objects that, called with a shape, give a variable's first value."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import dtypes, shapes
from minigrad.core.dtypes import DType, as_dtype
from minigrad.core.tensor import Tensor
from minigrad.ops.constants import constant, ones, zeros
from minigrad.ops.diagonals import matrix_diag_part
from minigrad.ops.elementary import sign
from minigrad.ops.linalg import qr
from minigrad.ops.random import random_normal, random_uniform, truncated_normal
from minigrad.ops.shaping import reshape, transpose

__all__ = [
    "constant_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "ones_initializer",
    "orthogonal_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "truncated_normal_initializer",
    "uniform_unit_scaling_initializer",
    "variance_scaling_initializer",
    "zeros_initializer",
]

# The deviation that is left of a standard normal when it is cut off at two deviations.
TRUNCATED_DEVIATION = 0.87962566103423978


class Initializer:
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return self.make(shape, as_dtype(dtype or self.dtype).base_dtype)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        raise NotImplementedError


class zeros_initializer(Initializer):
    def make(self, shape: Any, dtype: DType) -> Tensor:
        return zeros(shape, dtype)


class ones_initializer(Initializer):
    def make(self, shape: Any, dtype: DType) -> Tensor:
        return ones(shape, dtype)


class constant_initializer(Initializer):
    def __init__(
        self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False
    ) -> None:
        super().__init__(dtype)
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(f"constant_initializer takes a number, list or array, not {value!r}.")
        self.value, self.verify_shape = value, verify_shape

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return constant(self.value, dtype, shape, verify_shape=self.verify_shape)


class random_uniform_initializer(Initializer):
    def __init__(
        self,
        minval: Any = 0,
        maxval: Any = None,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


class random_normal_initializer(Initializer):
    def __init__(
        self,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class truncated_normal_initializer(random_normal_initializer):
    def make(self, shape: Any, dtype: DType) -> Tensor:
        return truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


def _sizes(shape: Any) -> tuple[int, ...]:
    dims = shapes.as_dims(shape)
    if not shapes.is_full(dims):
        raise ValueError(f"This initializer needs a complete shape, not {shapes.show(dims)}.")
    return dims


def fans(shape: Any) -> tuple[int, int]:
    """How many inputs feed each unit, and how many units each input feeds."""
    sizes = _sizes(shape)
    if len(sizes) < 2:
        return math.prod(sizes), math.prod(sizes)
    window = math.prod(sizes[:-2])
    return window * sizes[-2], window * sizes[-1]


class variance_scaling_initializer(Initializer):
    """Random numbers with a variance of `scale` over the fan-in, the fan-out or their average."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        distribution = distribution.lower()
        if scale <= 0 or mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError("scale must be positive, and mode fan_in, fan_out or fan_avg.")
        if distribution not in ("normal", "truncated_normal", "untruncated_normal", "uniform"):
            raise ValueError("distribution is truncated_normal, untruncated_normal or uniform.")
        self.scale, self.mode, self.distribution, self.seed = scale, mode, distribution, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        fan_in, fan_out = fans(shape)
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        variance = self.scale / max(1, fan)
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        deviation = math.sqrt(variance) / TRUNCATED_DEVIATION
        return truncated_normal(shape, 0.0, deviation, dtype, self.seed)


class glorot_uniform_initializer(variance_scaling_initializer):
    """Also called Xavier. It is the default of `get_variable` and of layers."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class glorot_normal_initializer(variance_scaling_initializer):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


class uniform_unit_scaling_initializer(variance_scaling_initializer):
    def __init__(
        self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(factor**2, "fan_in", "uniform", seed, dtype)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        limit = math.sqrt(3 * self.scale / max(1, math.prod(_sizes(shape)[:-1])))
        return random_uniform(shape, -limit, limit, dtype, self.seed)


class orthogonal_initializer(Initializer):
    """A random matrix whose rows or columns, whichever are fewer, are orthonormal."""

    def __init__(
        self, gain: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(dtype)
        self.gain, self.seed = gain, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        sizes = _sizes(shape)
        if len(sizes) < 2:
            raise ValueError(f"An orthogonal initializer needs two axes or more, not {sizes}.")
        rows, columns = math.prod(sizes[:-1]), sizes[-1]
        tall = random_normal(sorted([rows, columns], reverse=True), dtype=dtype, seed=self.seed)
        q, r = qr(tall)
        q *= sign(matrix_diag_part(r))  # QR's own choice of signs would favour some matrices
        result: Tensor = self.gain * reshape(transpose(q, [1, 0]) if rows < columns else q, sizes)
        return result


#: The names by which a layer may be told its initializer. The plain random ones are narrow there.
BY_NAME: dict[str, Callable[..., Initializer]] = {
    "zeros": zeros_initializer,
    "ones": ones_initializer,
    "orthogonal": orthogonal_initializer,
    "glorot_normal": glorot_normal_initializer,
    "glorot_uniform": glorot_uniform_initializer,
    "he_normal": partial(variance_scaling_initializer, 2.0, "fan_in", "truncated_normal"),
    "he_uniform": partial(variance_scaling_initializer, 2.0, "fan_in", "uniform"),
    "lecun_normal": partial(variance_scaling_initializer, 1.0, "fan_in", "truncated_normal"),
    "lecun_uniform": partial(variance_scaling_initializer, 1.0, "fan_in", "uniform"),
    "random_normal": partial(random_normal_initializer, 0.0, 0.05),
    "random_uniform": partial(random_uniform_initializer, -0.05, 0.05),
    "truncated_normal": partial(truncated_normal_initializer, 0.0, 0.05),
}
