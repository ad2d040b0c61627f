"""Finds the names that `namespaces` lists, when a program first asks for them.

A script's `tensorflow.nn` is a stand-in for `minigrad.nn`. Being a package under TensorFlow's
name, it brings every `import` of a part of it back here, even of a part that is missing.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from minigrad.compat import _complete
from minigrad.compat.absent import explain_absence
from minigrad.compat.namespaces import EXTRAS, KEYWORDS, LINKS, MODULES, TENSORFLOW_VERSION


def resolve(path: str) -> Any:
    """What a script gets for `tensorflow.<path>`."""
    return reduce(getattr, filter(None, path.split(".")), stand_in(""))


def find(module: ModuleType, path: str, name: str) -> Any:
    """`tf.<path>.<name>`, which `module` does not hold yet, but will from now on."""
    if name == "__all__":
        return public_names(module, path)
    full_path, is_stand_in = f"{path}.{name}".lstrip("."), module is stand_in(path)
    if full_path in LINKS:
        value = resolve(LINKS[full_path])
        if full_path in KEYWORDS:
            value = _with_keywords(value, KEYWORDS[full_path])
    elif name in _listed(path):
        value = (
            _home(full_path) if full_path in MODULES and not is_stand_in else stand_in(full_path)
        )
    elif is_stand_in and path in MODULES:
        value = getattr(_home(path), name)
    elif name in _extras(path):
        value = _extras(path)[name]
    else:
        # A `name` of None stops Python from adding a suggestion of its own.
        raise AttributeError(explain_absence(full_path, _names_under), name=None)
    setattr(module, name, value)
    return value


def added_names(module: ModuleType, path: str) -> set[str]:
    """The names that `find` has for `module`."""
    if path in MODULES and module is stand_in(path):
        return set(public_names(_home(path), path))
    return {*_listed(path), *_extras(path)}


def public_names(module: ModuleType, path: str) -> list[str]:
    """The names of `tf.<path>`, without the module's own imports and private parts."""
    held = vars(module)
    own = held.get("__all__") or [
        name
        for name in dir(module)
        if name[0] != "_" and not isinstance(held.get(name), ModuleType)
    ]
    return sorted({*own, *added_names(module, path)})


@cache
def stand_in(path: str) -> ModuleType:
    """The package `tensorflow.<path>`, which starts empty."""
    module = ModuleType(f"tensorflow.{path}".rstrip("."), "minigrad, under TensorFlow's name.")
    module.__spec__, module.__path__ = ModuleSpec(module.__name__, None, is_package=True), []
    if not path:
        vars(module)["__version__"] = TENSORFLOW_VERSION
    _complete(module, path)
    return module


def _home(path: str) -> ModuleType:
    module = import_module(MODULES[path])
    _complete(module, path)
    return module


def _names_under(path: str) -> list[str]:
    return public_names(stand_in(path), path)


@cache
def _listed(path: str) -> set[str]:
    """The links and the namespaces that the tables put right under `path`."""
    prefix = f"{path}.".lstrip(".")
    inside = [known for known in [*MODULES, *EXTRAS, *LINKS] if known and known.startswith(prefix)]
    return {known.removeprefix(prefix).partition(".")[0] for known in inside}


@cache
def _extras(path: str) -> dict[str, Any]:
    modules = map(import_module, EXTRAS.get(path, []))
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def _with_keywords(function: Callable[..., Any], renamed: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def old_spelling(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{renamed.get(key, key): value for key, value in kwargs.items()})

    return old_spelling
