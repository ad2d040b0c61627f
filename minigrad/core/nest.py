"""Nested lists, tuples and dicts: take one apart, and put its like together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def flatten(structure: Any) -> list[Any]:
    """The leaves, from left to right, and in a dict by key."""
    if isinstance(structure, (list, tuple)):
        return [leaf for item in structure for leaf in flatten(item)]
    if isinstance(structure, Mapping):
        return flatten([structure[key] for key in keys_in_order(structure)])
    return [structure]


def keys_in_order(mapping: Mapping[Any, Any]) -> list[Any]:
    """Sorted, so that two dicts with the same keys pair up; as they come if they have no order."""
    is_sortable = any(all(isinstance(key, kind) for key in mapping) for kind in (str, int))
    return sorted(mapping) if is_sortable else list(mapping)


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any]) -> Any:
    """`structure` with other leaves."""
    leaves = iter(flat_sequence)
    return map_structure(lambda _: next(leaves), structure)


def map_structure(func: Callable[[Any], Any], structure: Any) -> Any:
    """Apply `func` to each leaf, and keep the containers and their types."""
    kind: Any = type(structure)
    if isinstance(structure, Mapping):
        pairs = dict.fromkeys(structure)
        pairs.update({key: map_structure(func, structure[key]) for key in keys_in_order(structure)})
        if isinstance(structure, defaultdict):
            return kind(structure.default_factory, pairs)
        return kind(pairs)
    if isinstance(structure, (list, tuple)):
        items = [map_structure(func, item) for item in structure]
        return kind(*items) if hasattr(structure, "_fields") else kind(items)
    return func(structure)
