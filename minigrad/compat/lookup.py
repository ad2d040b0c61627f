"""Finds the names that `namespaces` lists, when a program first asks for them."""

from __future__ import annotations

from functools import cache, reduce
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import minigrad
from minigrad.compat import complete
from minigrad.compat.absent import explain_absence
from minigrad.compat.namespaces import NAMESPACES, TENSORFLOW_VERSION, Link


def find(module: ModuleType, path: str, name: str) -> Any:
    """`tf.<path>.<name>`, which `module` does not hold yet, but will from now on."""
    if name == "__all__":
        return names(module, path)
    full_path = f"{path}.{name}".lstrip(".")
    if not path and module is not minigrad:
        value = getattr(minigrad, name)
    elif name in NAMESPACES.get(path, {}):
        value = NAMESPACES[path][name]
    elif name in _inner_namespaces(path):
        value = namespace(full_path)
    else:
        # A `name` of None stops Python from adding a suggestion of its own.
        raise AttributeError(explain_absence(full_path, names(module, path)), name=None)
    if isinstance(value, Link):
        value = resolve(value)
    setattr(module, name, value)
    return value


def names(module: ModuleType, path: str) -> list[str]:
    """Every public name of `tf.<path>`."""
    held = vars(module if path else minigrad)
    found = {*held, *NAMESPACES.get(path, {}), *_inner_namespaces(path)}
    return sorted(name for name in found if not name.startswith("_"))


def resolve(path: str) -> Any:
    """What a script gets for `tensorflow.<path>`."""
    return reduce(getattr, filter(None, path.split(".")), namespace(""))


@cache
def namespace(path: str) -> ModuleType:
    """The module `tensorflow.<path>`, which starts empty."""
    module = ModuleType(f"tensorflow.{path}".rstrip("."), "minigrad, under TensorFlow's name.")
    module.__spec__, module.__path__ = ModuleSpec(module.__name__, None, is_package=True), []
    if not path:
        vars(module)["__version__"] = TENSORFLOW_VERSION
    complete(module, path)
    return module


def _inner_namespaces(path: str) -> set[str]:
    prefix = f"{path}.".lstrip(".")
    inside = [inner.removeprefix(prefix) for inner in NAMESPACES if inner.startswith(prefix)]
    return {inner.partition(".")[0] for inner in inside if inner}
