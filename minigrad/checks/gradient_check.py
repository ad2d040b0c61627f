"""`check_gradients`: does the gradient that was written match the slope that is measured?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from minigrad.autodiff.gradients import gradients
from minigrad.core import nest
from minigrad.core.apply import convert_to_tensor
from minigrad.core.dtypes import Array, float64
from minigrad.core.graph import Graph
from minigrad.core.tensor import Tensor, describe_inputs
from minigrad.eager.mode import eager_mode
from minigrad.eager.tape import GradientTape
from minigrad.ops.constants import placeholder
from minigrad.runtime.session import Session
from minigrad.variables.collections import global_variables_initializer

__all__ = ["GradientMismatch", "check_gradients"]

Function = Callable[..., list[Tensor]]
Index = tuple[int, ...]
Evaluate = Callable[[list[Array]], Any]

_ROUNDING = 4 * float(np.finfo(np.float64).eps)


class GradientMismatch(AssertionError):
    """A gradient is wrong. `order`, `input` (a position) and `element` (an index) say where."""

    def __init__(self, message: str, order: int, input: int, element: Index) -> None:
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
    Each element of each input is moved in both directions by `step`, times its size if that is
    above 1; so keep the inputs few, and away from kinks. `static_shapes` says what the graph knows
    of the inputs' shapes, by default all. With `tape`, the derivatives come from a GradientTape in
    eager mode instead.
    """
    if not (isinstance(inputs, list | tuple) and inputs):
        raise ValueError("inputs is a list with an array for each argument of the function.")
    if order < 1 or step <= 0:
        raise ValueError(f"order and step must be positive, but are {order} and {step}.")
    arrays = [np.array(x, np.float64) for x in inputs]
    labels = [f"input {position}" for position in range(len(arrays))]
    shapes = [x.shape for x in arrays] if static_shapes is None else list(static_shapes)
    if len(shapes) != len(arrays):
        raise ValueError(f"There are {len(arrays)} inputs, but {len(shapes)} static_shapes.")
    random = np.random.default_rng(0)

    def runnable(function: Function) -> Evaluate:
        return _eager(function) if tape else _compiled(function, shapes)

    current: Function = partial(_float_outputs, function)
    evaluate = runnable(current)
    for level in range(1, order + 1):
        # One random weighting of the outputs stands for all the rows of the Jacobian.
        weights = [random.uniform(0.5, 1.5, np.shape(y)) for y in evaluate(arrays)]
        shapes += [w.shape if static_shapes is None else None for w in weights]
        derivative = _derivative(current, len(arrays), tape)
        differentiate = runnable(derivative)
        for position, grad in enumerate(differentiate(arrays + weights)):
            x, what = arrays[position], f"The gradient of order {level} for {labels[position]}"
            if np.shape(grad) != x.shape:
                message = f"{what} has the shape {np.shape(grad)}, not {x.shape}."
                raise GradientMismatch(message, level, position, ())
            for element in np.ndindex(x.shape):
                slopes, noise = _slopes(evaluate, arrays, x, element, step)
                slope = _weighted_sum(slopes, weights)
                if not abs(grad[element] - slope) <= atol + rtol * abs(slope) + noise:
                    _require_repeatable(evaluate, arrays)
                    detail = _pin_down(differentiate, arrays, position, element, slopes, weights)
                    message = f"{what} is wrong at element {element}, whose value is"
                    raise GradientMismatch(
                        f"{message} {x[element]:.6g}:\n{detail}.", level, position, element
                    )
        # The next order is the gradient of this gradient, of which the weights are inputs too.
        labels += [f"incoming gradient {i} of order {level}" for i in range(len(weights))]
        current, evaluate, arrays = derivative, differentiate, arrays + weights


def _float_outputs(function: Callable[..., Any], *xs: Tensor) -> list[Tensor]:
    ys = [convert_to_tensor(y) for y in nest.flatten(function(*xs))]
    floats = [y for y in ys if y.dtype.is_floating]
    if not floats or any(y.dtype.base_dtype is not float64 for y in floats):
        raise ValueError(
            f"The function must return float64, which alone is exact enough to measure a slope "
            f"in, but it returns: {describe_inputs(ys)}."
        )
    return floats


def _require_repeatable(evaluate: Evaluate, arrays: list[Array]) -> None:
    for first, second in zip(evaluate(arrays), evaluate(arrays), strict=True):
        if not np.array_equal(first, second, equal_nan=True):
            raise ValueError(
                "The function gives other results each time, so it has no slope to measure. "
                "Draw its random numbers beforehand, with NumPy."
            )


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


def _compiled(function: Function, shapes: Sequence[Any]) -> Evaluate:
    with Graph().as_default():
        xs = [placeholder(np.float64, shape) for shape in shapes]
        ys, session = function(*xs), Session()
        session.run(global_variables_initializer())
    return lambda arrays: session.run(ys, dict(zip(xs, arrays, strict=True)))


def _eager(function: Function) -> Evaluate:
    def evaluate(arrays: list[Array]) -> list[Array]:
        with eager_mode():
            return [np.asarray(y) for y in function(*map(convert_to_tensor, arrays))]

    return evaluate


def _slopes(
    evaluate: Evaluate, arrays: list[Array], x: Array, element: Index, step: float
) -> tuple[list[Array], float]:
    """Each output's central difference in one element of `x`, and what rounding could explain."""
    middle, sides = x[element], []
    step *= max(1.0, abs(middle))
    for moved in (middle + step, middle - step):
        x[element] = moved
        sides.append(evaluate(arrays))
    x[element] = middle
    slopes, noise = [], 0.0
    with np.errstate(all="ignore"):
        for above, below in zip(*sides, strict=True):
            slope = np.asarray((above - below) / (2 * step))
            # An infinite slope is no measurement, and must not widen the tolerance to infinity.
            slopes.append(np.where(np.isfinite(slope), slope, np.nan))
            noise += np.sum(np.abs(above) * (above != below)) * _ROUNDING / step
    return slopes, noise


def _weighted_sum(slopes: list[Array], weights: list[Array]) -> float:
    return float(sum(map(np.vdot, slopes, weights)))


def _pin_down(
    differentiate: Evaluate,
    arrays: list[Array],
    position: int,
    element: Index,
    slopes: list[Array],
    weights: list[Array],
) -> str:
    """Describe a mismatch by one entry of the Jacobian, which can be worked out by hand."""

    def written(weights: list[Array]) -> float:
        return float(differentiate(arrays + weights)[position][element])

    found, measured = written(weights), _weighted_sum(slopes, weights)
    entry = "a randomly weighted sum of the outputs"
    # Weights are below 1.5, so some entry is at least this far off, unless the gradient is not
    # linear in the incoming one. Then the weighted sum has to serve.
    worst = np.nan_to_num(abs(found - measured)) / (1.5 * max(1, sum(map(np.size, slopes))))
    for output, slope in enumerate(slopes):
        for index in np.ndindex(slope.shape):
            one_hot = [np.zeros(w.shape) for w in weights]
            one_hot[output][index] = 1
            given = written(one_hot)
            error = np.nan_to_num(abs(given - slope[index]), nan=np.inf)
            if error > worst:
                worst, found, measured = error, given, float(slope[index])
                entry = f"element {index} of output {output}"
    return f"it gives {entry} a slope of {found:.6g}, but finite differences give {measured:.6g}"
