"""PyTorch: eager autograd, fused losses and layers, and the fused optimizers of `torch.optim`."""

from types import SimpleNamespace
from typing import Any

import torch
from torch.nn import functional

from benchmarks.models import Model
from benchmarks.sides import Trainer


# Images stay channels-last in memory, which is PyTorch's fast layout: `permute` copies nothing.
def conv2d(x: Any, kernel: Any, strides: list[int], padding: str) -> Any:
    x, kernel = x.permute(0, 3, 1, 2), kernel.permute(3, 2, 0, 1)
    return functional.conv2d(x, kernel, None, strides[1:3], padding.lower()).permute(0, 2, 3, 1)


def max_pool(x: Any, window: list[int], strides: list[int], padding: str) -> Any:
    pooled = functional.max_pool2d(
        x.permute(0, 3, 1, 2), window[1:3], strides[1:3], ceil_mode=padding == "SAME"
    )
    return pooled.permute(0, 2, 3, 1)


def cross_entropy(labels: Any, logits: Any) -> Any:
    return functional.cross_entropy(logits, labels, reduction="none")


tf = SimpleNamespace(
    matmul=torch.mm,
    pow=torch.pow,
    square=torch.square,
    reshape=torch.reshape,
    reduce_sum=torch.sum,
    reduce_mean=torch.mean,
    nn=SimpleNamespace(
        relu=torch.relu,
        xw_plus_b=lambda x, w, b: torch.addmm(b, x, w),
        softmax_cross_entropy_with_logits_v2=cross_entropy,
        conv2d=conv2d,
        max_pool=max_pool,
    ),
)


def trainer(model: Model) -> Trainer:
    weights = [torch.tensor(value, requires_grad=True) for value in model.weights]
    name, [rate] = model.optimizer
    kind = {"GradientDescent": torch.optim.SGD, "Adam": torch.optim.Adam}[name]
    optimizer = kind(weights, rate, fused=True)

    def loss(x: Any, y: Any) -> Any:
        return model.loss(tf, weights, torch.from_numpy(x), torch.from_numpy(y))

    def step(x: Any, y: Any) -> None:
        optimizer.zero_grad()
        loss(x, y).backward()
        optimizer.step()

    return Trainer(step, lambda x, y: loss(x, y).detach())
