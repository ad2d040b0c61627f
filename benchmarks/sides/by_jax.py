"""JAX: the whole step under `jit`, with the state's buffers donated."""

from typing import Any

import jax
import jax.numpy as jnp

from benchmarks.models import Model
from benchmarks.sides import Trainer
from benchmarks.sides.formulas import as_tensorflow, first_state, next_state

# Each step is waited for, so handing it to another thread would only add to its time.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def conv2d(x: Any, kernel: Any, strides: list[int], padding: str) -> Any:
    layouts = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, kernel, strides[1:3], padding, dimension_numbers=layouts)


def max_pool(x: Any, window: list[int], strides: list[int], padding: str) -> Any:
    return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, strides, padding)


def trainer(model: Model) -> Trainer:
    tf = as_tensorflow(jnp, jax.nn.log_softmax, relu=jax.nn.relu, conv2d=conv2d, max_pool=max_pool)
    state = [jnp.array(value) for value in first_state(model)]
    count = len(model.weights)

    def loss(weights: list[Any], x: Any, y: Any) -> Any:
        return model.loss(tf, weights, x, y)

    def update(state: list[Any], x: Any, y: Any) -> list[Any]:
        return next_state(jnp, model, state, jax.grad(loss)(state[:count], x, y))

    compiled_loss, compiled_update = jax.jit(loss), jax.jit(update, donate_argnums=0)

    def step(x: Any, y: Any) -> None:
        nonlocal state
        state = compiled_update(state, x, y)
        state[0].block_until_ready()  # one program makes them all

    return Trainer(step, lambda x, y: compiled_loss(state[:count], x, y))
