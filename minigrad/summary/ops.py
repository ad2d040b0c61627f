"""Ops whose value is a Summary message, as bytes: fetch one, and hand it to a FileWriter."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.apply import apply
from minigrad.core.context import GraphKeys, get_collection, get_default_graph, name_scope
from minigrad.core.dtypes import REALS, Array
from minigrad.core.registry import Spec, define_op
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.formats import png
from minigrad.formats.messages import HistogramProto, Summary
from minigrad.ops.rules import with_rank

__all__ = ["histogram", "image", "merge", "merge_all", "scalar"]

Keys = Sequence[str] | None

_SUMMARY = Spec(dtypes.string, ())
_NOT_FINITE = np.array([255, 0, 0, 255], np.uint8)  # such pixels show as red

_define = partial(
    define_op,
    rule=lambda *inputs: _SUMMARY,
    gradient="its result is a message",
    refuses_values=True,
)


def _summary(
    op_type: str, name: str, value: TensorLike, keys: Keys, family: str | None, **attrs: Any
) -> Tensor:
    """The tag is the op's own name, with what a name cannot hold replaced."""
    prefix = f"{family}/" if family else ""
    op_name = re.sub(r"[^-/\w.]", "_", prefix + name).lstrip("/")
    with name_scope(op_name, op_type, [value]) as scope:
        summary = apply(op_type, prefix + scope[:-1], value, name=scope, **attrs)
    summary.graph.add_to_collections([GraphKeys.SUMMARIES] if keys is None else keys, summary)
    return summary


def _message(values: list[Summary.Value]) -> Array:
    return np.array(Summary(value=values).SerializeToString(), object)


def scalar(
    name: str, tensor: TensorLike, collections: Keys = None, family: str | None = None
) -> Tensor:
    """One number, for a curve over the steps."""
    return _summary("ScalarSummary", name, tensor, collections, family)


def _scalars(tags: Array, values: Array) -> Array:
    if tags.shape != values.shape:
        raise ValueError("a scalar summary takes one number: use tf.reduce_mean, or a histogram")
    numbers = values.astype("<f4").tobytes()
    parts = [_scalar_start(tag) + numbers[4 * i : 4 * i + 4] for i, tag in enumerate(tags.flat)]
    return np.array(b"".join(parts), object)


@lru_cache(maxsize=4096)
def _scalar_start(tag: bytes) -> bytes:
    """From one step to the next, only the last four bytes of a scalar's message change."""
    return Summary(value=[Summary.Value(tag=tag, simple_value=0)]).SerializeToString()[:-4]


_define("ScalarSummary", "tags:string values", kernel=_scalars, dtypes=REALS)


def histogram(
    name: str, values: TensorLike, collections: Keys = None, family: str | None = None
) -> Tensor:
    """How the elements of a tensor are spread."""
    return _summary("HistogramSummary", name, values, collections, family)


@cache
def _bucket_limits() -> Array:
    """TensorFlow's buckets: each a tenth wider than the last, out from zero in both directions."""
    limits = [1e-12]
    while limits[-1] * 1.1 < 1e20:
        limits.append(limits[-1] * 1.1)
    positive = np.array([*limits, sys.float_info.max])
    return np.concatenate([-positive[::-1], [0], positive])


def _histogram(tag: Array, values: Array) -> Array:
    ordered, limits = np.sort(values, axis=None).astype(np.float64), _bucket_limits()
    low, high = ordered[[0, -1]] if ordered.size else limits[[-1, 0]]
    if not np.isfinite([low, high]).all():  # NaN sorts last
        raise ValueError(f"NaN or infinity in summary histogram for: {tag.item().decode()}")
    counts = np.diff(ordered.searchsorted(limits[:-1]), prepend=0, append=ordered.size)
    is_kept = (counts > 0) | np.append(counts[1:] > 0, True)  # a row of empty buckets becomes one
    histo = HistogramProto(
        min=low,
        max=high,
        num=ordered.size,
        sum=ordered.sum(),
        sum_squares=ordered.dot(ordered),
        bucket_limit=limits[is_kept].tolist(),
        bucket=counts[is_kept].tolist(),
    )
    return _message([Summary.Value(tag=tag.item(), histo=histo)])


_define("HistogramSummary", "tag:string values", kernel=_histogram, dtypes=REALS)


def image(
    name: str,
    tensor: TensorLike,
    max_outputs: int = 3,
    collections: Keys = None,
    family: str | None = None,
) -> Tensor:
    """The first images of a batch of shape [images, height, width, 1, 3 or 4 channels].

    uint8 pixels are shown as they are. Floats are scaled to fit, with 0 as gray if any is negative.
    """
    return _summary("ImageSummary", name, tensor, collections, family, max_images=int(max_outputs))


def _to_pixels(batch: Array) -> Array:
    """Each image is scaled on its own."""
    if batch.dtype == np.uint8:
        return batch
    batch, each = batch.astype(np.float32), (1, 2, 3)
    is_bad = ~np.isfinite(batch).all(axis=-1)
    batch[is_bad] = 0
    is_signed = batch.min(each, keepdims=True) < 0
    largest = np.abs(batch).max(each, keepdims=True)
    batch *= np.where(is_signed, np.float32(127), 255) / np.where(largest < 1e-6, np.inf, largest)
    pixels: Array = (batch + is_signed * np.float32(128)).astype(np.uint8)
    pixels[is_bad] = _NOT_FINITE[: batch.shape[-1]]
    return pixels


def _images(tag: Array, batch: Array, max_images: int) -> Array:
    _, height, width, channels = batch.shape
    values = []
    for number, picture in enumerate(_to_pixels(batch[:max_images])):
        data = png.encode(picture)
        shown = Summary.Image(
            height=height, width=width, colorspace=channels, encoded_image_string=data
        )
        suffix = b"/image/%d" % number if max_images > 1 else b"/image"
        values.append(Summary.Value(tag=tag.item() + suffix, image=shown))
    return _message(values)


def _images_rule(tag: Spec, batch: Spec, max_images: int) -> Spec:
    _, height, width, channels = with_rank(batch, 4, "[images, height, width, channels]")
    if channels not in (None, *png.COLOR_TYPES) or 0 in (height, width):
        raise ValueError("an image has some pixels, each with 1, 3 or 4 channels")
    if max_images < 1:
        raise ValueError(f"max_outputs must be at least 1, not {max_images}")
    return _SUMMARY


_define(
    "ImageSummary",
    "tag:string tensor",
    kernel=_images,
    rule=_images_rule,
    dtypes=dtypes.FLOATS | {dtypes.uint8},
    strict_shapes=True,
)


def merge(
    inputs: Sequence[TensorLike], collections: Keys = None, name: str | None = None
) -> Tensor:
    """One summary that holds all of `inputs`."""
    if not inputs:
        raise ValueError("There is no summary to merge.")
    with name_scope(name, "Merge", inputs):
        merged = apply("MergeSummary", list(inputs), name=name)
    merged.graph.add_to_collections(collections or [], merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """One summary that holds all those made so far, or None if there are none."""
    if get_default_graph().is_eager:
        raise RuntimeError("Eager mode keeps no list of summaries: pass each to add_summary.")
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def _merged(*summaries: Array) -> Array:
    """Two messages, one after the other, read as one message with the lists of both."""
    return np.array(b"".join([data for summary in summaries for data in summary.flat]), object)


_define("MergeSummary", "inputs:string*", kernel=_merged)
