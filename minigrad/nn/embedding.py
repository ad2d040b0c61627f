"""Looking up rows of a table. The gradient holds only those rows, and so does the update."""

from __future__ import annotations

from typing import Any

from minigrad.core import dtypes
from minigrad.core.apply import convert_to_tensor
from minigrad.core.context import name_scope
from minigrad.core.tensor import Tensor, TensorLike
from minigrad.ops.arithmetic import add_n, maximum
from minigrad.ops.comparisons import equal, where, where_v2
from minigrad.ops.constants import range_
from minigrad.ops.gathering import gather
from minigrad.ops.joining import concat
from minigrad.ops.shaping import cast, identity, invert_permutation, rank, reshape, shape
from minigrad.train.clipping import clip_by_norm

__all__ = ["embedding_lookup"]


def embedding_lookup(
    params: Any,
    ids: TensorLike,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: TensorLike = None,
) -> Tensor:
    """The rows `ids` of the table `params`, each cut down to a length of at most `max_norm`.

    A list is one table in shards. Its rows are dealt out to them in turn ("mod"), or in runs
    ("div"). Ids are always checked.
    """
    shards = params if isinstance(params, list) else [params]
    if params is None or not shards:
        raise ValueError("embedding_lookup needs a table to look in.")
    if partition_strategy not in ("mod", "div"):
        raise ValueError(f'partition_strategy is "mod" or "div", not {partition_strategy!r}.')
    with name_scope(name, "embedding_lookup", [*shards, ids]) as scope:
        shards = [convert_to_tensor(shard, name=f"params_{i}") for i, shard in enumerate(shards)]
        ids = convert_to_tensor(ids, name="ids")
        if len(shards) == 1:
            rows = gather(shards[0], ids, name=scope)
        else:
            rows = _from_shards(shards, ids, partition_strategy)
        if max_norm is not None:
            rows = clip_by_norm(rows, max_norm, range_(rank(ids), rank(rows)))
        return identity(rows)


def _from_shards(shards: list[Tensor], ids: Tensor, strategy: str) -> Tensor:
    flat, count = reshape(ids, [-1]), len(shards)
    if strategy == "mod":
        homes, rows = flat % count, flat // count
    else:  # the first `longer` shards have one row more than the `least`
        total = cast(add_n([shape(shard)[0] for shard in shards]), ids.dtype)
        least, longer = total // count, total % count
        homes = maximum(flat // (least + 1), (flat - longer) // least)
        rows = where_v2(homes < longer, flat % (least + 1), (flat - longer) % least)
    places = [cast(where(equal(homes, home))[:, 0], dtypes.int32) for home in range(count)]
    found = [gather(shard, gather(rows, at)) for shard, at in zip(shards, places, strict=True)]
    in_order = gather(concat(found, 0), invert_permutation(concat(places, 0)))
    return reshape(in_order, concat([shape(ids), shape(shards[0])[1:]], 0))
