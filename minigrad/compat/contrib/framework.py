"""`tf.contrib.framework`'s ways to find variables."""

from __future__ import annotations

from functools import partial
from typing import Any

from minigrad.core.context import GraphKeys, get_collection

__all__ = ["get_model_variables", "get_trainable_variables", "get_variables"]


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with `scope`, a pattern or a scope, and end in `suffix`."""
    pattern = getattr(scope, "name", scope) or ""
    if suffix is not None:
        pattern += f".*{suffix}" + ("" if ":" in suffix else ":")
    return get_collection(collection, pattern)


get_model_variables = partial(get_variables, collection=GraphKeys.MODEL_VARIABLES)
get_trainable_variables = partial(get_variables, collection=GraphKeys.TRAINABLE_VARIABLES)
