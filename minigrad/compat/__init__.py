"""What old programs need: the `tensorflow` alias, other spellings, flags, the MNIST loader.

None of it is loaded until a program asks for a name that `minigrad` does not hold itself.
"""

import sys as _sys
import typing as _typing
from importlib import import_module as _import
from types import ModuleType as _ModuleType

if _typing.TYPE_CHECKING:
    from minigrad.compat.text import *

    v1: _typing.Any


def _complete(module: _ModuleType, path: str) -> None:
    """Let `module`, which is `tf.<path>`, turn to `lookup` for the names that it does not hold."""
    held = vars(module)
    own_getattr, own_dir = held.get("__getattr__"), held.get("__dir__", held.keys)
    if own_getattr is not None and own_getattr.__module__ == __name__:
        return

    def find(name: str) -> _typing.Any:
        if own_getattr is not None:
            try:
                return own_getattr(name)
            except AttributeError:
                pass
        if name.startswith("_") and name != "__all__":  # Python and tools probe for these
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return _import("minigrad.compat.lookup").find(module, path, name)

    def names() -> list[str]:
        return [*{*own_dir(), *_import("minigrad.compat.lookup").added_names(module, path)}]

    held.update(__getattr__=find, __dir__=names)


_complete(_sys.modules[__name__], "compat")
