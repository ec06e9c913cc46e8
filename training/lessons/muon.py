"""Muon, of Jordan and others (2024).

Those of PyTorch and timm work in bfloat16, which most CPUs can only imitate.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
ROUNDS, LINEAR, CUBIC, QUINTIC = 5, 3.4445, -4.775, 2.0315
ADAM_STEP = 0.2  # AdamW's usual step for each weight, in learning rates
LEAST_CHANNELS = 5  # leaves out stems, heads and depthwise kernels


def orthogonalised(matrix: Tensor) -> Tensor:
    """With all its singular values near 1, by the iteration of Newton and Schulz."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), matrix, beta=LINEAR)
    return matrix


class Muon(torch.optim.AdamW):
    """Orthogonal steps for the kernels that mix channels, and AdamW without decay for all else."""

    def __init__(self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in parameters:
            mixes = parameter.dim() > 1 and min(parameter.shape[:2]) >= LEAST_CHANNELS
            (kernels if mixes else others).append(parameter)
        groups = [{"params": kernels, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0}]
        super().__init__(groups, learning_rate, foreach=True)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        loss = closure() if closure else None
        group = self.param_groups[0]
        with torch.no_grad(), torch.autocast(group["params"][0].device.type, enabled=False):
            for kernel in (kernel for kernel in group["params"] if kernel.grad is not None):
                state = self.state[kernel]
                state.setdefault("step", torch.zeros(()))  # AdamW looks for it when a run resumes
                momentum = state.setdefault("momentum", torch.zeros_like(kernel)).lerp_(kernel.grad, 1 - MOMENTUM)
                change = orthogonalised(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
                size = group["lr"] * ADAM_STEP * max(change.shape) ** 0.5
                kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(change.reshape(kernel.shape), alpha=size)
                kernel.grad = None  # so that AdamW passes it by
        super().step()
        return loss
