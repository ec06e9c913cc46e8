"""The training loop of the small networks that are remade in one go, with no checkpoints or validation."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

STEPS_A_REPORT = 500


def minimise(next_loss: Callable[[], Tensor], model: nn.Module, learning_rate: float, steps: int) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if not step % STEPS_A_REPORT:
            print(f"step {step} of {steps}: loss {np.mean(losses[-STEPS_A_REPORT:]):.4f}", flush=True)
