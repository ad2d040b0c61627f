"""Products summed over any axes, composed from transposes, reshapes and `matmul`."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from minigrad.core.apply import convert_alike
from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike, describe_inputs
from minigrad.ops.joining import stack, unstack
from minigrad.ops.matmul import matmul
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import positive_axis
from minigrad.ops.shaping import expand_dims, identity, reshape, shape, squeeze, transpose

__all__ = ["cross", "einsum", "matvec", "tensordot"]

# A tensor, with a label for each axis.
_Labelled = tuple[Tensor, list[Any]]


def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix `a` times the vector `b`, or stacks of them."""
    with name_scope(name, "MatVec", [a, b]):
        a, b = convert_alike(a=a, b=b)
        return squeeze(matmul(a, expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def cross(a: TensorLike, b: TensorLike, name: str | None = None) -> Tensor:
    """The cross products of the vectors along the last axis, which has length 3."""
    with name_scope(name, "Cross", [a, b]) as scope:
        (ax, ay, az), (bx, by, bz) = (unstack(v, 3, -1) for v in convert_alike(a=a, b=b))
        return stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1, scope)


def tensordot(a: TensorLike, b: TensorLike, axes: Any, name: str | None = None) -> Tensor:
    """Sum products over pairs of axes: the last `axes` of `a` and first of `b`, or two lists."""
    with name_scope(name, "Tensordot", [a, b]) as scope:
        a, b = convert_alike(a=a, b=b)
        left = [("a", axis) for axis in range(len(a.shape))]
        right = [("b", axis) for axis in range(len(b.shape))]
        if isinstance(axes, int):
            if not 0 <= axes <= min(len(left), len(right)):
                raise ValueError(f"{a!r} and {b!r} do not both have {axes} axes to sum over.")
            axes = range(len(left) - axes, len(left)), range(axes)
        of_a, of_b = (np.array(side, int).reshape(-1) for side in axes)
        for axis_a, axis_b in zip(of_a, of_b, strict=True):
            right[positive_axis(axis_b, len(right))] = left[positive_axis(axis_a, len(left))]
        kept = [label for label in left + right if (label in left) != (label in right)]
        return identity(_contract((a, left), (b, right), kept)[0], scope)


def einsum(equation: str, *inputs: TensorLike, name: str | None = None) -> Tensor:
    """A sum of products in Einstein's notation, such as `"ij,jk->ik"`."""
    with name_scope(name, "einsum", inputs):
        tensors = convert_alike(**{f"inputs_{i}": x for i, x in enumerate(inputs)})
        labels, wanted = _read_equation(equation, tensors)
        product, *rest = zip(tensors, labels, strict=True)
        while rest:
            factor = rest.pop(0)
            product = _contract(product, factor, wanted + [c for _, term in rest for c in term])
        return _arrange(product, wanted)


def _read_equation(equation: str, tensors: list[Tensor]) -> tuple[list[list[Any]], list[Any]]:
    """The labels of each input's axes, and of the result's. Numbers label the axes of `...`."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not arrow:
        result = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))

    def spelt_out(term: str, unnamed: int) -> list[Any]:
        before, dots, after = term.partition("...")
        return [*before, *range(-unnamed if dots else 0, 0), *after]

    pairs = list(zip(terms, tensors, strict=False))
    unnamed = [len(x.shape) - len(term) + 3 if "..." in term else 0 for term, x in pairs]
    labels = [spelt_out(term, count) for term, count in zip(terms, unnamed, strict=False)]
    fits = all(
        x.dims is None or len(x.dims) == len(y) for x, y in zip(tensors, labels, strict=False)
    )
    if len(terms) != len(tensors) or not fits or not set(result) <= {*left, "."}:
        raise ValueError(f"{equation!r} does not fit the inputs: {describe_inputs(tensors)}.")
    if any(len(set(term)) < len(term) for term in labels):
        raise NotImplementedError("minigrad's einsum has no label twice in a term; use tf.trace.")
    return labels, spelt_out(result, max(unnamed))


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
