"""Pix2Pix: the generator against the patch discriminator, plus 100 times the L1 distance."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..networks.pix2pix import PatchDiscriminator
from .lesson import Course, Lesson, weighted_mean

L1_WEIGHT, BETAS, CRITIC_RATE = 100, (0.5, 0.999), 2e-4
# The paper gives no unit for the L1 term. Pix2Pix's is the whole range of chroma. In a short run the discriminator
# then drowns it out, and so the slim network's unit is about its usual error.
WHOLE_CHROMA, USUAL_ERROR = 110.0, 4.0


def _mistake(odds: Tensor, true: bool) -> Tensor:
    return functional.softplus(-odds.float() if true else odds.float()).mean()


class Colorizing(Lesson):
    MEASURE = "psnr"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.automatic_optimization = False
        slim = course.trained.blueprint.slim
        self.critic = PatchDiscriminator(slim).to(memory_format=torch.channels_last)
        self.chroma_scale = USUAL_ERROR if slim else WHOLE_CHROMA

    def configure_optimizers(self) -> tuple[list[Any], list[Any]]:
        optimisers = [
            self.optimiser(self.network.parameters(), betas=BETAS),
            torch.optim.Adam(self.critic.parameters(), min(CRITIC_RATE, self.recipe.learning_rate), BETAS, fused=True),
        ]
        return optimisers, [self.scheduler(optimiser) for optimiser in optimisers]

    def training_step(self, batch: dict[str, Tensor]) -> None:
        grey, weight = batch["input"].contiguous(memory_format=torch.channels_last), batch["weight"]
        painted, true = self.network(grey) * weight, batch["target"] * weight
        distance = weighted_mean((painted - true).abs(), weight)
        losses = {"loss": distance}
        if self.current_epoch >= int(self.recipe.unopposed_share * self.recipe.epochs):
            losses |= self._contest(grey, painted, true)
        # Each loss reaches one network alone, so one pass back serves both, as DDP needs.
        self.zero_grad()
        self.manual_backward(
            L1_WEIGHT * distance / self.chroma_scale + losses.get("generator", 0) + losses.get("discriminator", 0)
        )
        for optimiser in self.optimizers()[: 1 + ("discriminator" in losses)]:
            optimiser.step()
        for scheduler in self.lr_schedulers():
            scheduler.step()
        self.log_dict(losses, prog_bar=True, on_step=False, on_epoch=True, sync_dist=True, batch_size=len(grey))

    def _contest(self, grey: Tensor, painted: Tensor, true: Tensor) -> dict[str, Tensor]:
        self.critic.requires_grad_(False)
        deception = _mistake(self.critic(grey, painted), True)
        self.critic.requires_grad_(True)
        torch.clear_autocast_cache()  # or the critic's weights stay as they were cast, without gradients
        judgement = _mistake(self.critic(grey, true), True) + _mistake(self.critic(grey, painted.detach()), False)
        return {"generator": deception, "discriminator": judgement / 2}
