"""TensorFlow's other names for things."""

from __future__ import annotations

from typing import Any

TENSORFLOW_VERSION = "1.15.5"


class Link(str):
    """The path of a name under `tf`, where another spelling leads."""


NAMESPACES: dict[str, dict[str, Any]] = {
    "compat": {"v1": Link("")},
    "python.framework": {"ops": Link("")},
}
