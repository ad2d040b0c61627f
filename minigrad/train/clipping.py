"""Keeping gradients within a length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.arithmetic import add_n, divide, maximum, minimum, square
from minigrad.ops.comparisons import where_v2
from minigrad.ops.elementary import sqrt
from minigrad.ops.reductions import reduce_sum

__all__ = ["clip_by_global_norm", "clip_by_norm", "global_norm"]


def _values(t: Any) -> Tensor:
    return t.values if isinstance(t, IndexedSlices) else convert_to_tensor(t)


def _like(t: Any, values: Tensor) -> Any:
    return t.with_values(values) if isinstance(t, IndexedSlices) else values


def clip_by_norm(
    t: TensorLike, clip_norm: TensorLike, axes: Any = None, name: str | None = None
) -> Any:
    """`t`, scaled down if need be so that its length along `axes` is at most `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t)
        squares = reduce_sum(square(values), axes, keepdims=True)
        # The inner choice keeps sqrt's infinite slope at 0 out of the gradient.
        length = where_v2(squares > 0, sqrt(where_v2(squares > 0, squares, 1)), squares)
        return _like(t, divide(values * clip_norm, maximum(length, clip_norm), scope))


def global_norm(t_list: Sequence[Any], name: str | None = None) -> Tensor:
    """The length of all the tensors together, as one long vector. None is passed over."""
    with name_scope(name, "global_norm", t_list):
        squares = [reduce_sum(square(_values(t))) for t in t_list if t is not None]
        return sqrt(add_n(squares or [0.0]), "global_norm")


def clip_by_global_norm(
    t_list: Sequence[Any],
    clip_norm: TensorLike,
    use_norm: TensorLike = None,
    name: str | None = None,
) -> tuple[list[Any], Tensor]:
    """The tensors, scaled alike to a global norm of at most `clip_norm`, and the norm before."""
    t_list = list(t_list)
    with name_scope(name, "clip_by_global_norm", t_list):
        norm = global_norm(t_list) if use_norm is None else convert_to_tensor(use_norm)
        # `norm - norm` is NaN when the norm is infinite, which TensorFlow passes on as a warning.
        scale = minimum(clip_norm / norm, 1) + (norm - norm)
        return [None if t is None else _like(t, _values(t) * scale) for t in t_list], norm
