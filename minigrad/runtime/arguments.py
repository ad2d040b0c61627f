"""Reading the two arguments of `Session.run`: what to fetch, and what is fed."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from minigrad.core import dtypes, nest, shapes
from minigrad.core.dtypes import Array
from minigrad.core.graph import Graph
from minigrad.core.indexed_slices import IndexedSlices, IndexedSlicesValue
from minigrad.core.literals import to_strings
from minigrad.core.tensor import Operand, Operation, Tensor


def read_fetches(graph: Graph, fetches: Any) -> list[Tensor | Operation]:
    """The tensors and ops in a nest of fetches, from left to right."""
    elements = []
    for fetch in nest.flatten(fetches):
        for part in _parts(fetch) if isinstance(fetch, IndexedSlices) else [fetch]:
            try:
                elements.append(graph.as_graph_element(part))
            except KeyError as error:
                raise ValueError(f"Cannot fetch {part!r}. {error.args[0]}") from None
            except TypeError as error:
                raise TypeError(
                    f"Cannot fetch {reprlib.repr(part)}. {error} {_hint(part)}"
                ) from None
    return elements


def _hint(fetch: Any) -> str:
    if fetch is None:
        return "A gradient that is not connected is None, and so is a summary of nothing."
    if isinstance(fetch, np.ndarray | np.generic | int | float):
        return "Was a tensor's name reused for its value, as in `_, loss = sess.run([step, loss])`?"
    return ""


def _parts(slices: IndexedSlices) -> list[Tensor]:
    return [x for x in (slices.values, slices.indices, slices.dense_shape) if x is not None]


def pack_results(fetches: Any, results: list[Any]) -> Any:
    """The results, nested as the fetches were."""
    values = iter(results)

    def take(fetch: Any) -> Any:
        if not isinstance(fetch, IndexedSlices):
            return next(values)
        parts = [next(values) for _ in _parts(fetch)]
        return IndexedSlicesValue(*[*parts, None][:3])

    return nest.map_structure(take, fetches)


def read_feeds(graph: Graph, feed_dict: Mapping[Any, Any] | None) -> dict[Tensor, Array]:
    """Each fed tensor with its value, cast to the tensor's dtype and checked against its shape."""
    if not (feed_dict is None or hasattr(feed_dict, "items")):
        raise TypeError(
            f"feed_dict is a dict, such as {{x: 1.0}}, not {reprlib.repr(feed_dict)}. "
            "To fetch several things, put them in a list."
        )
    feeds = {}
    pairs = list(feed_dict.items())[::-1] if feed_dict else []
    while pairs:
        key, value = pairs.pop()
        if isinstance(key, IndexedSlices):
            pairs += zip(_parts(key), value, strict=False)
        elif isinstance(key, tuple):
            if len(key) != len(value):
                raise ValueError(f"{len(value)} values were fed to the {len(key)} tensors {key}.")
            pairs += zip(key[::-1], list(value)[::-1], strict=True)
        else:
            tensor = _fed_tensor(graph, key)
            feeds[tensor] = fed_value(tensor, value)
    return feeds


def _fed_tensor(graph: Graph, key: Any) -> Tensor:
    try:
        element = graph.as_graph_element(key)
    except (KeyError, TypeError, ValueError) as error:
        raise TypeError(
            f"{reprlib.repr(key)} cannot be a key of feed_dict. {error.args[0]}"
        ) from None
    if isinstance(element, Operation):
        raise TypeError(f"{key!r} is an op, which cannot be fed. Feed '{element.name}:0'.")
    return element


def fed_value(tensor: Tensor, value: Any) -> Array:
    if isinstance(value, Operand) and not hasattr(value, "numpy"):
        raise TypeError(
            f"{tensor.name!r} was fed {value!r}. Feed numbers, lists or arrays: "
            "fetch that tensor first, or build on it in the graph."
        )
    try:
        if tensor.dtype.base_dtype is dtypes.string:
            array = to_strings(value)
        else:
            array = np.asarray(value, tensor.dtype.numpy)
    except (TypeError, ValueError, OverflowError) as error:
        raise (ValueError if isinstance(error, ValueError) else TypeError)(
            f"Cannot feed {reprlib.repr(value)} as {tensor.dtype.base_dtype.name} ({error}) "
            f"to {tensor.op.describe()}"
        ) from None
    if not shapes.compatible(array.shape, tensor.dims):
        is_column = shapes.compatible((*array.shape, 1), tensor.dims)
        is_one_example = shapes.compatible((1, *array.shape), tensor.dims)
        fix = "value[..., None]" if is_column else "value[None]" if is_one_example else "np.reshape"
        raise ValueError(
            f"Cannot feed value of shape {array.shape} for Tensor {tensor.name!r}, which has shape "
            f"'{tensor.shape}'. Try {fix}, or change the shape of {tensor.op.describe()}"
        )
    return array
