"""What old programs need: the `tensorflow` alias, other spellings, flags, the MNIST loader.

None of it is loaded until a program asks for a name that `minigrad` does not hold itself.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


def complete(module: ModuleType, path: str) -> None:
    """Let `module`, which is `tf.<path>`, turn to `lookup` for the names that it does not hold."""
    own_getattr = vars(module).get("__getattr__")

    def find(name: str) -> Any:
        if own_getattr is not None:
            try:
                return own_getattr(name)
            except AttributeError:
                pass
        if name.startswith("_") and name != "__all__":  # Python and tools probe for these
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return import_module("minigrad.compat.lookup").find(module, path, name)

    def names() -> list[str]:
        return [*{*vars(module), *import_module("minigrad.compat.lookup").names(module, path)}]

    vars(module).update(__getattr__=find, __dir__=names)


complete(sys.modules[__name__], "compat")
