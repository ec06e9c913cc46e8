"""BCE + Dice on every supervised node, and the two stages of fine-tuning."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import ReduceLROnPlateau

from historical_recon.contract.normalisation import Tone

from ..networks.transformer import Transformer
from ..presets import PLATEAU
from .lesson import Lesson, weighted_mean

SIDE_WEIGHT = 0.5  # of all the side answers together


def bce_dice(odds: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    odds = odds.float()
    entropy = weighted_mean(functional.binary_cross_entropy_with_logits(odds, target, reduction="none"), weight)
    said, true = odds.sigmoid() * weight, target * weight
    return entropy + 1 - (2 * (said * target).sum() + 1) / (said.sum() + true.sum() + 1)


class Segmenting(Lesson):
    MEASURE = "iou"

    def configure_optimizers(self) -> dict[str, Any]:
        slowed = isinstance(self.network, Transformer)
        optimiser = self.optimiser(
            self.network.parameter_groups(self.recipe.learning_rate) if slowed else self.network.parameters()
        )
        if self.recipe.schedule == PLATEAU:
            schedule = {"scheduler": ReduceLROnPlateau(optimiser, factor=0.5, patience=5), "monitor": "val_loss"}
        else:
            schedule = {"scheduler": self.scheduler(optimiser), "interval": "step"}
        return {"optimizer": optimiser, "lr_scheduler": schedule}

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        frozen = self.current_epoch < round(self.recipe.frozen_share * self.recipe.epochs)
        self.network.encoder.train(not frozen).requires_grad_(not frozen)
        for layer in self.network.modules():
            if self.recipe.keeps_statistics and isinstance(layer, nn.BatchNorm2d):
                layer.eval()

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        images = self._colorized(batch) if self.course.colorizer else batch["input"]
        answers = self.network(images.contiguous(memory_format=torch.channels_last))
        loss, *sides = (bce_dice(odds, batch["target"], batch["weight"]) for odds in answers)
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True, sync_dist=True, batch_size=len(images))
        return loss + SIDE_WEIGHT * sum(sides) / max(1, len(sides))

    def _colorized(self, batch: dict[str, Tensor]) -> Tensor:
        """By the very steps that the plugin takes."""
        model = self.course.trained.model(self.course.colorizer)
        crops = zip(*(batch[name].cpu().numpy() for name in ("image", "valid", "tone")), strict=True)
        inputs = [model.prepare(image, valid, Tone(tone[:1], float(tone[1]))) for image, valid, tone in crops]
        return torch.from_numpy(np.stack(inputs)).to(self.device)
