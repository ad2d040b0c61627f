"""How each framework trains a Model. Each module here has a function `trainer(model, ...)`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from benchmarks.models import Model

PEERS = {
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    "pytensor": "PyTensor",
    "torch": "PyTorch",
    "autograd": "autograd",
}

# A way to train, named after its framework: the module that does it, and its further arguments.
WAYS: dict[str, tuple[Any, ...]] = {
    "minigrad": ("by_session", "minigrad"),
    "minigrad with loss": ("by_session", "minigrad", True),
    "minigrad eager": ("by_tape", "minigrad"),
    "minigrad traced": ("by_tape", "minigrad", True),
    "tensorflow": ("by_session", "tensorflow"),
    "tensorflow with loss": ("by_session", "tensorflow", True),
    "tensorflow eager": ("by_tape", "tensorflow"),
    "jax": ("by_jax",),
    "pytensor": ("by_pytensor", "NUMBA"),
    "pytensor in C": ("by_pytensor", "CVM"),
    "torch": ("by_torch",),
    "autograd": ("by_autograd",),
}


class Trainer(NamedTuple):
    """Both take a batch of NumPy arrays, and return only when the work is done."""

    step: Callable[..., Any]
    loss: Callable[..., Any]


def framework_of(way: str) -> str:
    return way.split()[0]


def trainer(way: str, model: Model) -> Trainer:
    module, *arguments = WAYS[way]
    made: Trainer = import_module(f"benchmarks.sides.{module}").trainer(model, *arguments)
    return made
