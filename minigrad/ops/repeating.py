"""Making a tensor larger, or turning it round: pad, tile and reverse."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.constants import range_
from minigrad.ops.joining import concat, stack
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import as_ints, known_shape, like_first, with_rank
from minigrad.ops.shaping import reshape, shape, size
from minigrad.ops.slicing import slice_

__all__ = ["meshgrid", "pad", "reverse", "tile"]


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: TensorLike = 0,
) -> Tensor:
    """`tensor` with `paddings[axis]`, a pair, more elements before and after it on each axis."""
    if mode.upper() in ("REFLECT", "SYMMETRIC"):
        return _mirror_pad(tensor, paddings, int(mode.upper() == "REFLECT"), name)
    if mode.upper() != "CONSTANT":
        raise ValueError(f"mode is CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if isinstance(constant_values, int | float) and constant_values == 0:
        return apply("Pad", tensor, paddings, name=name)
    return apply("PadV2", tensor, paddings, constant_values, name=name)


def _mirror_pad(tensor: TensorLike, paddings: TensorLike, skip: int, name: str | None) -> Tensor:
    with name_scope(name, "MirrorPad", [tensor]):
        x, widths = convert_to_tensor(tensor), convert_to_tensor(paddings).constant
        if widths is None:
            raise ValueError("Mirrored padding needs constant paddings.")
        for axis, (before, after) in enumerate(widths.tolist()):
            mirrored = reverse(x, [axis])
            length = shape(x)[axis]

            def strip(
                start: Any, count: int, axis: int = axis, source: Tensor = mirrored
            ) -> Tensor:
                begin = [start if a == axis else 0 for a in range(len(widths))]
                return slice_(
                    source, begin, [count if a == axis else -1 for a in range(len(widths))]
                )

            if before or after:
                x = concat([strip(length - skip - before, before), x, strip(skip, after)], axis)
        return x


def _pad(x: Array, paddings: Array, fill: Any = 0) -> Array:
    if (paddings < 0).any():
        raise ValueError(f"paddings cannot be negative: {paddings.tolist()}")
    widths = list(zip(x.shape, paddings.tolist(), strict=True))
    result = np.full([before + n + after for n, (before, after) in widths], fill, x.dtype)
    result[tuple([slice(before, before + n) for n, (before, _) in widths])] = x
    return result


def _pad_rule(x: Spec, paddings: Spec, *_: Spec) -> Spec:
    rank, pair = with_rank(paddings, 2, "paddings")
    if pair not in (2, None) or (x.dims is not None and rank not in (None, len(x.dims))):
        raise ValueError("paddings needs one pair for each axis")
    if x.dims is None or paddings.constant is None:
        return Spec(x.dtype, x.dims and (None,) * len(x.dims))
    added = paddings.constant.sum(axis=1).tolist()
    return Spec(
        x.dtype, tuple(n if n is None else n + a for n, a in zip(x.dims, added, strict=True))
    )


def _pad_gradient(op: Operation, grad: Tensor) -> list[Any]:
    x, paddings = op.inputs[:2]
    inner = slice_(grad, paddings[:, 0], shape(x, out_type=paddings.dtype))
    return [inner, None, lambda: reduce_sum(grad) - reduce_sum(inner)][: len(op.inputs)]


for pad_type, extra_input in {"Pad": "", "PadV2": "constant_values"}.items():
    define_op(
        pad_type,
        f"input paddings:#Tpaddings {extra_input}",
        kernel=_pad,
        rule=_pad_rule,
        gradient=_pad_gradient,
    )


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> Tensor:
    """`input`, repeated `multiples[axis]` times along each axis."""
    return apply("Tile", input, multiples, name=name)


def _tile_rule(x: Spec, multiples: Spec) -> Spec:
    counts = known_shape(multiples)
    if x.dims is None or counts is None:
        template = counts if x.dims is None else x.dims
        return Spec(x.dtype, template and (None,) * len(template))
    if len(counts) != len(x.dims):
        raise ValueError("multiples needs one entry for each axis")
    pairs = zip(x.dims, counts, strict=True)
    return Spec(x.dtype, tuple(None if n is None or m is None else n * m for n, m in pairs))


def _tile_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    """Give each repetition an axis of its own, and sum over those."""
    x, multiples = op.inputs
    interleaved = reshape(stack([multiples, shape(x, out_type=multiples.dtype)], axis=1), [-1])
    return [reduce_sum(reshape(grad, interleaved), range_(0, size(interleaved), 2)), None]


define_op(
    "Tile",
    "input multiples:#Tmultiples",
    kernel=lambda x, multiples: np.tile(x, as_ints(multiples)),
    rule=_tile_rule,
    gradient=_tile_gradient,
    strict_shapes=True,
)


def meshgrid(
    *args: TensorLike, indexing: str = "xy", name: str | None = "meshgrid"
) -> list[Tensor]:
    """For each vector, its values spread over the grid that all of them span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is 'xy' or 'ij', not {indexing!r}.")
    with name_scope(name, "meshgrid", args):
        axes = list(range(len(args)))
        if indexing == "xy":
            axes[:2] = axes[:2][::-1]
        grid = [size(args[axis]) for axis in axes]
        lines = [
            reshape(x, [-1 if a == axis else 1 for a in range(len(args))])
            for x, axis in zip(args, axes, strict=True)
        ]
        return [apply("BroadcastTo", line, grid) for line in lines]


def reverse(tensor: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    """`tensor`, backward along each of the axes in the list `axis`."""
    return apply("ReverseV2", tensor, axis, name=name)


define_op(
    "ReverseV2",
    "tensor axis:#Tidx",
    kernel=lambda x, axes: np.flip(x, as_ints(axes)),
    rule=like_first,
    gradient=lambda op, grad: [reverse(grad, op.inputs[1]), None],
    view=True,
    rearranges=True,
)
