"""The quick way into a plan, for a call that looks like an earlier one.

A small training step takes a few microseconds, and reading `run`'s arguments the general way
takes longer. A shortcut is a few generated lines that check the feeds and call the plan. For
anything it does not expect it returns MISS, and the general way, with its messages, takes over.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from minigrad.core import dtypes, nest, shapes
from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.tensor import Operation, Tensor
from minigrad.runtime.arguments import pack_results
from minigrad.runtime.compiler.plan import Plan
from minigrad.variables.variable import Variable

MISS = object()
LEAVES = frozenset({Operation, Tensor, Variable, str})

_TEMPLATE = """\
def shortcut(feed_dict):
    try:
        {convert}
        if {misfit}:
            return MISS
    except Exception:
        return MISS
    try:
        return {result}
    except Exception as error:
        raise blame(error) from error
"""


def key_of(fetches: Any) -> Any:
    """A dictionary key that is equal for equal nests of fetches."""
    kind = type(fetches)
    if kind is list and LEAVES.issuperset(map(type, fetches)):
        return (kind, *fetches)
    if isinstance(fetches, list | tuple):
        return (kind, *map(key_of, fetches))
    if isinstance(fetches, Mapping):
        return (kind, *map(repr, fetches), *map(key_of, fetches.values()))
    is_leaf = kind in LEAVES or isinstance(fetches, Tensor | Variable | IndexedSlices)
    return fetches if is_leaf else None


def make_shortcut(
    plan: Plan, fetches: Any, feed_keys: Sequence[Any]
) -> Callable[[Any], Any] | None:
    is_plain = len(feed_keys) == len(plan.fed) and LEAVES.issuperset(map(type, feed_keys))
    if not is_plain or any(x.dtype.base_dtype is dtypes.string for x in plan.fed):
        return None
    if plan.has_side_effects or None in map(key_of, nest.flatten(fetches)):
        return None
    if not all(map(shapes.is_full, plan.fed.values())):
        return None
    namespace: dict[str, Any] = {"MISS": MISS, "asarray": np.asarray, "ndarray": np.ndarray}
    namespace |= {"run": plan.function, "blame": plan.blame}
    namespace |= {
        "variables": plan.variables,
        "pack": partial(pack_results, nest.map_structure(lambda x: x, fetches)),
    }
    convert, misfit = [], [f"len(feed_dict) != {len(feed_keys)}" if feed_keys else "feed_dict"]
    for i, (key, (tensor, dims)) in enumerate(zip(feed_keys, plan.fed.items(), strict=True)):
        namespace |= {
            f"key{i}": key,
            f"dtype{i}": tensor.dtype.numpy,
            f"type{i}": tensor.dtype.numpy.type,
        }
        if dims:
            convert.append(f"x{i} = asarray(feed_dict[key{i}], dtype{i})")
            misfit.append(f"x{i}.shape != {dims}")
        else:
            convert.append(f"x{i} = feed_dict[key{i}]")
            convert.append(f"if type(x{i}) is ndarray: x{i} = x{i}[()]")
            convert.append(f"if type(x{i}) is not type{i}: x{i} = type{i}(x{i})")
            misfit.append(f"type(x{i}) is not type{i}")
    result = f"run({', '.join(['variables', *(f'x{i}' for i in range(len(feed_keys)))])})"
    if type(fetches) in LEAVES:
        result += "[0]"
    elif type(fetches) is not list or not LEAVES.issuperset(map(type, fetches)):
        result = f"pack({result})"
    text = _TEMPLATE.format(
        convert="\n        ".join(convert), misfit=" or ".join(misfit), result=result
    )
    exec(text, namespace)
    return namespace.pop("shortcut")  # type: ignore[no-any-return]
