"""`check_gradients`: does the gradient that was written match the slope that is measured?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.autodiff.gradients import gradients
from minigrad.core import nest
from minigrad.core.apply import convert_to_tensor
from minigrad.core.dtypes import Array
from minigrad.core.graph import Graph
from minigrad.core.tensor import Tensor
from minigrad.eager.mode import eager_mode
from minigrad.eager.tape import GradientTape
from minigrad.ops.constants import placeholder
from minigrad.runtime.session import Session
from minigrad.variables.collections import global_variables_initializer

__all__ = ["GradientMismatch", "check_gradients"]

Function = Callable[..., list[Tensor]]


class GradientMismatch(AssertionError):
    """A gradient is wrong. `order`, `input` (a position) and `element` (an index) say where."""

    def __init__(self, message: str, order: int, input: int, element: tuple[int, ...]) -> None:
        super().__init__(message)
        self.order, self.input, self.element = order, input, element


def check_gradients(
    function: Callable[..., Any],
    inputs: Sequence[Any],
    order: int = 2,
    *,
    static_shapes: Sequence[Any] | None = None,
    tape: bool = False,
    step: float = 1e-6,
    rtol: float = 1e-5,
    atol: float = 1e-6,
) -> None:
    """Raise GradientMismatch unless the derivatives of `function`, up to `order`, are right.

    `function` takes a float64 tensor for each array in `inputs`, and returns one or more tensors.
    Each element of each input is moved by `step` in both directions, so keep the inputs small, and
    away from kinks. `static_shapes` says what the graph knows of the inputs' shapes, by default
    all; with `tape`, the derivatives come from a GradientTape in eager mode instead.
    """
    if not isinstance(inputs, list | tuple) or order < 1:
        raise ValueError(
            "inputs is a list with an array for each argument, and order is 1 or more."
        )
    arrays = [np.array(x, np.float64) for x in inputs]
    labels = [f"input {position}" for position in range(len(arrays))]
    shapes = [x.shape for x in arrays] if static_shapes is None else list(static_shapes)
    random = np.random.default_rng(0)

    def outputs(*xs: Tensor) -> list[Tensor]:
        ys = [convert_to_tensor(y) for y in nest.flatten(function(*xs))]
        return [y for y in ys if y.dtype.is_floating]

    current: Function = outputs
    for level in range(1, order + 1):
        # One random weighting of the outputs stands for all the rows of the Jacobian.
        evaluate = _eager(current) if tape else _compiled(current, shapes)
        weights = [np.asarray(random.uniform(0.5, 1.5, np.shape(y))) for y in evaluate(arrays)]
        if not weights:
            raise ValueError("The function returns no floats, so there is no gradient to check.")
        derivative = _derivative(current, len(arrays), tape)
        shapes += [None if static_shapes is not None else w.shape for w in weights]
        found = (_eager(derivative) if tape else _compiled(derivative, shapes))(arrays + weights)
        for position, (x, grad) in enumerate(zip(arrays, found, strict=True)):
            if np.shape(grad) != x.shape:
                message = f"The gradient for {labels[position]} has shape {np.shape(grad)}, not {x.shape}."
                raise GradientMismatch(message, level, position, ())
            for element in np.ndindex(x.shape):
                slope, noise = _slope(evaluate, arrays, x, element, weights, step)
                if not abs(grad[element] - slope) <= atol + rtol * abs(slope) + noise:
                    raise GradientMismatch(
                        f"The gradient of order {level} is wrong for {labels[position]}, element "
                        f"{element}, where that is {x[element]:.6g}: it gives {grad[element]:.8g}, "
                        f"but finite differences give {slope:.8g}.",
                        level,
                        position,
                        element,
                    )
        labels += [f"incoming gradient {i} of order {level}" for i in range(len(weights))]
        current, arrays = derivative, arrays + weights


def _derivative(function: Function, count: int, tape: bool) -> Function:
    """The function from the inputs, and weights for the outputs, to the inputs' gradients."""

    def derivative(*tensors: Tensor) -> list[Tensor]:
        xs, weights = list(tensors[:count]), list(tensors[count:])
        if tape:
            with GradientTape() as recorder:
                recorder.watch(xs)
                ys = function(*xs)
            grads = recorder.gradient(ys, xs, weights, "zero")
        else:
            grads = gradients(function(*xs), xs, weights, unconnected_gradients="zero")
        return list(map(convert_to_tensor, grads))

    return derivative


def _compiled(function: Function, shapes: Sequence[Any]) -> Callable[[list[Array]], Any]:
    with Graph().as_default():
        xs = [placeholder(np.float64, shape) for shape in shapes]
        ys, session = function(*xs), Session()
        session.run(global_variables_initializer())
    return lambda arrays: session.run(ys, dict(zip(xs, arrays, strict=True)))


def _eager(function: Function) -> Callable[[list[Array]], Any]:
    def evaluate(arrays: list[Array]) -> list[Array]:
        with eager_mode():
            return [np.asarray(y) for y in function(*map(convert_to_tensor, arrays))]

    return evaluate


def _slope(
    evaluate: Any, arrays: list[Array], x: Array, element: Any, weights: list[Array], step: float
) -> tuple[float, float]:
    """The central difference, and how much of it rounding could account for."""
    middle, sides = x[element], []
    for moved in (middle + step, middle - step):
        x[element] = moved
        sides.append(evaluate(arrays))
    x[element] = middle
    slope = noise = 0.0
    with np.errstate(all="ignore"):
        for above, below, weight in zip(*sides, weights, strict=True):
            slope += np.sum((above - below) * weight) / (2 * step)
            noise += np.sum(np.abs(above) * (above != below)) * 4 * np.finfo(np.float64).eps / step
    return slope, noise
