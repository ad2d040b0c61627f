"""Making a tensor larger, or turning it round: pad, tile, repeat, roll and reverse."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigrad.core.apply import apply, convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.dtypes import Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Operation, Tensor, TensorLike
from minigrad.ops.arithmetic import maximum
from minigrad.ops.broadcasting import broadcast_to
from minigrad.ops.comparisons import where
from minigrad.ops.constants import range_
from minigrad.ops.gathering import gather, sequence_mask
from minigrad.ops.joining import concat, stack, unstack
from minigrad.ops.reductions import reduce_sum
from minigrad.ops.rules import as_ints, known_ints, known_shape, positive_axis, with_rank
from minigrad.ops.shaping import cast, reshape, shape, size
from minigrad.ops.slicing import slice_

__all__ = ["meshgrid", "pad", "repeat", "reverse", "roll", "tile"]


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
    """Pad with the tensor's own edges, turned round; `skip` 1 leaves the outermost element out."""
    with name_scope(name, "MirrorPad", [tensor]):
        x, widths = convert_to_tensor(tensor), convert_to_tensor(paddings).constant
        if widths is None:
            raise ValueError("Mirrored padding needs constant paddings.")
        axes = np.eye(len(widths), dtype=np.int32)

        def edge(y: Tensor, axis: int, count: int) -> Tensor:
            return slice_(y, skip * axes[axis], np.where(axes[axis], count, -1).astype(np.int32))

        for axis, (before, after) in enumerate(widths.tolist()):
            if before or after:
                front = reverse(edge(x, axis, before), [axis])
                x = concat([front, x, edge(reverse(x, [axis]), axis, after)], axis)
        return x


def _pad(x: Array, paddings: Array, fill: Any = None) -> Array:
    if fill is None:
        fill = b"" if x.dtype == object else 0
    widths = list(zip(x.shape, _checked_widths(paddings), strict=True))
    result = np.full([before + n + after for n, (before, after) in widths], fill, x.dtype)
    result[tuple([slice(before, before + n) for n, (before, _) in widths])] = x
    return result


def _checked_widths(paddings: Array) -> Any:
    if (paddings < 0).any():
        raise ValueError(f"paddings cannot be negative, but are {paddings.tolist()}")
    return paddings.tolist()


def _pad_rule(x: Spec, paddings: Spec, *fill: Spec) -> Spec:
    for value in fill:
        with_rank(value, 0, "constant_values")
    rank, pair = with_rank(paddings, 2, "paddings")
    dims = (None,) * rank if x.dims is None and rank is not None else x.dims
    if pair not in (2, None) or (dims is not None and rank not in (None, len(dims))):
        raise ValueError("paddings needs one pair for each axis")
    if dims is None or paddings.constant is None:
        return Spec(x.dtype, dims and (None,) * len(dims))
    widths = zip(dims, _checked_widths(paddings.constant), strict=True)
    return Spec(x.dtype, tuple(None if n is None else n + sum(added) for n, added in widths))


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


def _tile(x: Array, multiples: Array) -> Array:
    """One copy from a view in which each repetition has an axis of its own."""
    pairs = list(zip(as_ints(multiples), x.shape, strict=True))
    spaced = x.reshape([size for _, n in pairs for size in (1, n)])
    repeated = np.broadcast_to(spaced, [size for pair in pairs for size in pair])
    return repeated.copy().reshape([count * n for count, n in pairs])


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
    kernel=_tile,
    rule=_tile_rule,
    gradient=_tile_gradient,
    strict_shapes=True,
)


def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: str | None = None
) -> Tensor:
    """Each slice along `axis`, or each element, `repeats` times: one number, or one for each."""
    with name_scope(name, "Repeat", [input, repeats]) as scope:
        x = reshape(input, [-1]) if axis is None else convert_to_tensor(input)
        counts = broadcast_to(repeats, [shape(x)[axis or 0]])
        return gather(x, where(sequence_mask(counts))[:, 0], name=scope, axis=axis)


def roll(input: TensorLike, shift: TensorLike, axis: Any, name: str | None = None) -> Tensor:
    """`input`, moved on by `shift` along `axis`; what leaves at the end comes in at the start."""
    with name_scope(name, "Roll", [input, shift]):
        x = original = convert_to_tensor(input)
        axes = np.ravel(axis).tolist()
        shifts = unstack(reshape(cast(shift, np.int32), [-1]), len(axes))
        for along, steps in zip(axes, shifts, strict=True):
            length = shape(x)[along]
            x = gather(x, (range_(length) - steps) % maximum(length, 1), axis=along)
        x.set_shape(original.dims)
        return x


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
        return [broadcast_to(line, grid) for line in lines]


def reverse(tensor: TensorLike, axis: TensorLike, name: str | None = None) -> Tensor:
    """`tensor`, backward along each of the axes in the list `axis`."""
    return apply("ReverseV2", tensor, axis, name=name)


def _reverse_rule(x: Spec, axis: Spec) -> Spec:
    axes = [n for n in known_ints(axis, "axis") or () if n is not None]
    if x.dims is not None and len({positive_axis(n, len(x.dims)) for n in axes}) < len(axes):
        raise ValueError(f"{axes} names an axis twice")
    return Spec(x.dtype, x.dims)


define_op(
    "ReverseV2",
    "tensor axis:#Tidx",
    kernel=lambda x, axes: np.flip(x, as_ints(axes)),
    rule=_reverse_rule,
    gradient=lambda op, grad: [reverse(grad, op.inputs[1]), None],
    view=True,
    rearranges=True,
)
