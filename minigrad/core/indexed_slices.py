"""A sparse stand-in for a tensor in which most rows are zero."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigrad.core.registry import FUNCTIONS
from minigrad.core.tensor import Operand, Tensor


class IndexedSlices(Operand):
    """Row `indices[i]` is `values[i]`, and repeated rows add up. It is the gradient of `gather`."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape
        self.dtype, self.graph = values.dtype, values.graph

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def op(self) -> Any:
        return self.values.op

    def with_values(self, values: Tensor) -> IndexedSlices:
        return IndexedSlices(values, self.indices, self.dense_shape)

    def as_tensor(self) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices without a dense_shape cannot become a tensor.")
        dense: Tensor = FUNCTIONS["unsorted_segment_sum"](
            self.values, self.indices, self.dense_shape[0]
        )
        return dense

    def __repr__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values})"


class IndexedSlicesValue(NamedTuple):
    """What fetching an IndexedSlices gives."""

    values: Any
    indices: Any
    dense_shape: Any
