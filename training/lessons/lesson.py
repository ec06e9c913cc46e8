"""What both lessons share: crops in, validation on held-out ground, and the best weights kept."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
import torch
from lightning import LightningModule
from PIL import Image
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader

from historical_recon.contract.description import RGB, Description
from historical_recon.progress import usable_cores

from ..data.crops import CropNumbers, Crops
from ..data.split import Split
from ..presets import COSINE, LINEAR, Recipe
from ..scoring import Figures, Scored, score_block, total
from ..weights import BEST, PREVIEWS, Trained
from .muon import Muon

PREVIEW_BLOCKS = 4
MOST_WORKERS = 16
WARM_UP_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Course:
    """All that one run is made of."""

    trained: Trained
    split: Split
    tiles: str  # a digest of the images and labels as they were given
    recipe: Recipe
    folder: Path
    workers: int | None = None
    colorizer: Trained | None = None
    start: Description | None = None  # of the weights that are fine-tuned

    @property
    def is_finetuning(self) -> bool:
        return self.start is not None


class Lesson(LightningModule):
    MEASURE: ClassVar[str]  # the figure by which the best epoch is chosen

    def __init__(self, course: Course) -> None:
        super().__init__()
        self.course, self.recipe, self.network = course, course.recipe, course.trained.network
        self.crops = Crops(
            course.split.training,
            course.trained.description,
            self.recipe.crop,
            self.recipe.augmentation,
            self.recipe.seed,
        )
        self.before: Figures = {}
        self.best: Figures = {}
        self.fingerprint = ""
        self._scored: list[Scored] = []

    @property
    def steps(self) -> int:
        """For each epoch."""
        pixels = self.recipe.batch * self.trainer.world_size * self.recipe.crop**2
        return self.recipe.steps or math.ceil(self.crops.pixels / pixels)

    def train_dataloader(self) -> DataLoader:
        numbers = CropNumbers(self.steps * self.recipe.batch, self.global_rank, self.trainer.world_size)
        numbers.set_epoch(self.trainer.fit_loop.epoch_progress.current.processed)  # workers start before Lightning does
        on_gpu = self.device.type == "cuda"
        spare = min(MOST_WORKERS, usable_cores() // self.trainer.num_devices - 1) if on_gpu else 0
        workers = max(0, spare) if self.course.workers is None else self.course.workers
        if workers:
            _use_one_thread()  # a forked worker would wait for ever on OpenCV's threads, which it does not inherit
        return DataLoader(
            self.crops,
            self.recipe.batch,
            sampler=numbers,
            num_workers=workers,
            pin_memory=on_gpu,
            persistent_workers=workers > 0,
            worker_init_fn=_use_one_thread,
        )

    def val_dataloader(self) -> DataLoader:
        """Every process gets as many, and skips those past the end."""
        processes = self.trainer.world_size
        count = math.ceil(len(self.course.split.validation) / processes)
        return DataLoader(range(self.global_rank, count * processes, processes), batch_size=None)

    def optimiser(self, parameters: Iterable[Tensor], **options: Any) -> torch.optim.Optimizer:
        """Without weight decay, AdamW is the paper's Adam. `options` are for that alone."""
        if self.recipe.uses_muon:
            in_bfloat16 = self.trainer.precision == "bf16-mixed"
            return Muon(parameters, self.recipe.learning_rate, self.recipe.weight_decay, in_bfloat16)
        return torch.optim.AdamW(
            parameters, self.recipe.learning_rate, weight_decay=self.recipe.weight_decay, fused=True, **options
        )

    def scheduler(self, optimiser: torch.optim.Optimizer) -> LambdaLR:
        """To be stepped after each batch."""
        steps, schedule = self.steps * self.recipe.epochs, self.recipe.schedule

        def share(step: int) -> float:
            if schedule == COSINE:
                return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
            return min(1, 2 - 2 * step / steps) if schedule == LINEAR else 1

        return LambdaLR(optimiser, share)

    def setup(self, stage: str) -> None:
        if self.course.colorizer:
            self.course.colorizer.network.to(self.trainer.strategy.root_device)

    def on_train_epoch_start(self) -> None:
        """What dropout drops depends on the epoch alone, so that a resumed run ends with the same weights."""
        seeds = np.random.SeedSequence([self.recipe.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        self.train()

    def validation_step(self, number: int) -> None:
        spots = self.course.split.validation
        if number < len(spots):
            model = self.course.trained.model(self.course.colorizer)
            # A new segmenter of both kinds is for film above all.
            grey = not self.course.is_finetuning and model.description.input_kind != RGB
            scored = score_block(model, spots[number], grey)
            shown = number % max(1, len(spots) // PREVIEW_BLOCKS) == 0
            self._scored.append(scored if shown else Scored(scored.sums, scored.loss, []))

    def on_validation_epoch_end(self) -> None:
        parts = [self._scored]
        if self.trainer.world_size > 1:
            parts *= self.trainer.world_size
            torch.distributed.all_gather_object(parts, self._scored)
        scored, self._scored = [block for part in parts for block in part], []
        figures = total(block.sums for block in scored) | {"loss": float(np.mean([block.loss for block in scored]))}
        self.log_dict({f"val_{name}": value for name, value in figures.items()}, batch_size=1, sync_dist=True)
        epoch = self.current_epoch + 1 if self.trainer.state.fn == "fit" else 0
        self.before = self.before if epoch else figures
        improved = not self.best or figures[self.MEASURE] > self.best[self.MEASURE]
        if improved:
            self.best = figures | {"epoch": epoch}
        if self.trainer.is_global_zero:
            self._save_preview(scored, epoch)
            if improved:
                trained, start = self.course.trained, self.course.start
                (replace(trained, description=start) if start and not epoch else trained).save(
                    self.course.folder / BEST
                )
            said = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            self.print(f"{f'Epoch {epoch}' if epoch else 'Before'}: {said}{' (best)' * improved}", flush=True)

    def _save_preview(self, scored: list[Scored], epoch: int) -> None:
        rows = [
            np.concatenate([np.repeat(picture, 3 // len(picture), axis=0) for picture in block.pictures], axis=2)
            for block in scored
            if block.pictures
        ]
        picture = np.concatenate(rows[:PREVIEW_BLOCKS], axis=1).transpose(1, 2, 0).clip(0, 255).astype(np.uint8)
        (self.course.folder / PREVIEWS).mkdir(exist_ok=True)
        Image.fromarray(picture).save(self.course.folder / PREVIEWS / f"epoch-{epoch:03}.jpg", quality=90)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint |= {"before": self.before, "best": self.best, "fingerprint": self.fingerprint}
        checkpoint |= {"metadata": self.course.trained.metadata(), "network": list(self.network.state_dict())}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.before, self.best = checkpoint["before"], checkpoint["best"]


def _use_one_thread(_worker: int = 0) -> None:
    cv2.setNumThreads(1)


def weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.expand_as(values).sum().clamp(min=1)
