"""Muon, of Jordan and others (2024).

Those of PyTorch and timm always work in bfloat16, which most CPUs can only imitate.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
ROUNDS, LINEAR, CUBIC, QUINTIC = 5, 3.4445, -4.775, 2.0315
ADAM_STEP = 0.2  # AdamW's usual step for each weight, in learning rates
LEAST_CHANNELS = 5  # leaves out stems, heads and depthwise kernels


def orthogonalised(matrices: Tensor) -> Tensor:
    """A stack of them, with all their singular values near 1, by the iteration of Newton and Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(ROUNDS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC), matrices, beta=LINEAR)
    return matrices


class Muon(torch.optim.AdamW):
    """Orthogonal steps for the kernels that mix channels, and AdamW without decay for all else."""

    def __init__(
        self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float, in_bfloat16: bool = False
    ) -> None:
        self.kind = torch.bfloat16 if in_bfloat16 else torch.float32
        kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in parameters:
            mixes = parameter.dim() > 1 and min(parameter.shape[:2]) >= LEAST_CHANNELS
            (kernels if mixes else others).append(parameter)
        groups = [{"params": kernels, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0}]
        super().__init__(groups, learning_rate, foreach=True)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        loss = closure() if closure else None
        group, alike = self.param_groups[0], defaultdict(list)
        for kernel in (kernel for kernel in group["params"] if kernel.grad is not None):
            alike[kernel.shape].append(kernel)
        with torch.no_grad(), torch.autocast(group["params"][0].device.type, enabled=False):
            for kernels in alike.values():
                self._step_together(kernels, group["lr"], group["weight_decay"])
        super().step()
        return loss

    def _step_together(self, kernels: list[Tensor], rate: float, decay: float) -> None:
        """Kernels of one shape. One at a time, a GPU would mostly wait for its orders."""
        for kernel in kernels:
            if not self.state[kernel]:  # AdamW looks for a step when a run resumes
                self.state[kernel] = {"step": torch.zeros(()), "momentum": torch.zeros_like(kernel)}
        momenta, slopes = [self.state[kernel]["momentum"] for kernel in kernels], [kernel.grad for kernel in kernels]
        torch._foreach_lerp_(momenta, slopes, 1 - MOMENTUM)
        ahead = torch.stack(torch._foreach_lerp(slopes, momenta, MOMENTUM))
        changes = orthogonalised(ahead.flatten(2).to(self.kind))
        size = rate * ADAM_STEP * max(changes.shape[1:]) ** 0.5
        torch._foreach_mul_(kernels, 1 - rate * decay)
        torch._foreach_sub_(kernels, ahead.copy_(changes.reshape(ahead.shape)).unbind(), alpha=size)
        for kernel in kernels:
            kernel.grad = None  # so that AdamW passes it by
