"""Products summed over any axes, composed from transposes, reshapes and `matmul`."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from minigrad.core.apply import convert_alike
from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.matmul import matmul
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.shaping import identity, reshape, shape, transpose

__all__ = ["einsum", "tensordot"]

# A tensor, with a label for each axis.
_Labelled = tuple[Tensor, list[Any]]


def tensordot(a: TensorLike, b: TensorLike, axes: Any, name: str | None = None) -> Tensor:
    """Sum products over pairs of axes: the last `axes` of `a` and first of `b`, or two lists."""
    with name_scope(name, "Tensordot", [a, b]) as scope:
        a, b = convert_alike(a=a, b=b)
        left = [("a", axis) for axis in range(len(a.shape))]
        right = [("b", axis) for axis in range(len(b.shape))]
        if isinstance(axes, int):
            axes = range(len(left) - axes, len(left)), range(axes)
        of_a, of_b = (np.array(side, int).reshape(-1) for side in axes)
        for axis_a, axis_b in zip(of_a, of_b, strict=True):
            right[axis_b] = left[axis_a]
        kept = [label for label in left + right if (label in left) != (label in right)]
        return identity(_contract((a, left), (b, right), kept)[0], scope)


def einsum(equation: str, *inputs: TensorLike, name: str | None = None) -> Tensor:
    """A sum of products in Einstein's notation, such as `"ij,jk->ik"`."""
    terms, arrow, result = equation.replace(" ", "").partition("->")
    labels = [list(term) for term in terms.split(",")]
    if "." in equation or any(len(set(term)) < len(term) for term in labels):
        raise NotImplementedError("minigrad's einsum has no `...`, and no label twice in a term.")
    wanted = list(result) if arrow else sorted(c for c in terms if c != "," and terms.count(c) == 1)
    with name_scope(name, "einsum", inputs):
        tensors = convert_alike(**{f"inputs_{i}": x for i, x in enumerate(inputs)})
        if len(tensors) != len(labels) or not set(wanted) <= set(terms):
            raise ValueError(f"{equation!r} does not fit {len(tensors)} input(s).")
        product, *rest = zip(tensors, labels, strict=True)
        while rest:
            factor = rest.pop(0)
            product = _contract(product, factor, wanted + [c for _, term in rest for c in term])
        return _arrange(product, wanted)


def _arrange(labelled: _Labelled, order: list[Any]) -> Tensor:
    """Sum away the axes that are not in `order`, and put the others in it."""
    x, labels = labelled
    unwanted = [axis for axis, label in enumerate(labels) if label not in order]
    left = [label for label in labels if label in order]
    return transpose(reduce_sum(x, unwanted) if unwanted else x, [left.index(c) for c in order])


def _contract(a: _Labelled, b: _Labelled, kept: list[Any]) -> _Labelled:
    """Fold each side into [batch, rows, inner] or [batch, inner, columns], and multiply."""
    sizes = {label: _size(x, axis) for x, labels in (a, b) for axis, label in enumerate(labels)}
    shared = [label for label in a[1] if label in b[1]]
    batch = [label for label in shared if label in kept]
    inner = [label for label in shared if label not in kept]
    rows, columns = ([c for c in side[1] if c in kept and c not in shared] for side in (a, b))

    def folded(side: _Labelled, *groups: list[Any]) -> Tensor:
        own = {label: _size(side[0], axis) for axis, label in enumerate(side[1])}
        lengths = [reduce(lambda n, label: n * own[label], group, 1) for group in groups]
        return reshape(_arrange(side, [c for group in groups for c in group]), lengths)

    stacking = [batch] if batch else []
    product = matmul(folded(a, *stacking, rows, inner), folded(b, *stacking, inner, columns))
    labels = batch + rows + columns
    return reshape(product, [sizes[label] for label in labels]), labels


def _size(x: Tensor, axis: int) -> Any:
    static = None if x.dims is None else x.dims[axis]
    return shape(x)[axis] if static is None else static
