"""Makes `import tensorflow`, and the imports of its parts, give minigrad in this process."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np

from minigrad.compat.lookup import resolve, stand_in

__all__ = ["alias_as_tensorflow"]

# The NumPy of TensorFlow 1's day had these names, and its tutorials use them.
_OLD_NUMPY = {
    **{"float": float, "int": int, "object": object, "str": str, "float_": np.float64},
    **{"Inf": np.inf, "NaN": np.nan, "product": np.prod, "mat": np.asmatrix},
}


def alias_as_tensorflow() -> None:
    """From now on, `import tensorflow` gives minigrad. Nothing on disk changes."""
    if sys.modules.setdefault("tensorflow", stand_in("")) is not stand_in(""):
        raise RuntimeError(
            "TensorFlow itself is already imported. Restart Python, and call "
            "minigrad.alias_as_tensorflow() before `import tensorflow`."
        )
    if _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)
    vars(np).update(_OLD_NUMPY)


class _Importer:
    """Python's import hook: `import tensorflow.a.b` gives whatever `tf.a.b` is."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, path = name.partition(".")
        if package != "tensorflow":
            return None
        try:
            module = resolve(path)
        except AttributeError as error:
            # It carries no `name`, or `from tensorflow import x` would put its own words instead.
            raise ModuleNotFoundError(str(error)) from None
        if not isinstance(module, ModuleType):
            raise ModuleNotFoundError(f"tf.{path} is not a module.")
        return ModuleSpec(name, self, loader_state=module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes a blank module, and so leaves the real one's `__spec__` alone."""

    def exec_module(self, blank: ModuleType) -> None:
        assert blank.__spec__ is not None
        sys.modules[blank.__name__] = blank.__spec__.loader_state


_IMPORTER = _Importer()
