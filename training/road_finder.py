"""Train the road finder on synthetic scraps of map alone: `python -m training.road_finder OUT.onnx`."""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from historical_recon.contract.road_finder import DIRECTIONS, STRIDE
from synthetic.practice.scraps import make_scrap

from .export import FREE_AXES, traced
from .fitting import Hardware
from .networks.parts import convolved
from .short_run import minimise

WIDTHS = (24, 40, 56, 72)
CROP, BATCH = 128, 12
ROAD_WEIGHT = 4.0  # centre lines are about one pixel in a hundred


class RoadFinder(nn.Module):
    """A small U-Net whose decoder stops at half the input's size."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = nn.Sequential(convolved(3, WIDTHS[0], 6, STRIDE), convolved(WIDTHS[0], WIDTHS[0]))
        self.down = nn.ModuleList(
            nn.Sequential(convolved(a, b, 2, 2), convolved(b, b), convolved(b, b)) for a, b in steps
        )
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(convolved(a, a) for a, _ in steps)
        self.head = nn.Conv2d(WIDTHS[0], DIRECTIONS, 1)
        nn.init.constant_(self.head.bias, -3.5)

    def forward(self, ink: Tensor) -> Tensor:
        levels = [self.stem(ink)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + functional.interpolate(narrow(features), scale_factor=2))
        return self.head(features)


def _example(scrap: tuple[np.ndarray, np.ndarray], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A crop, mirrored at random, with its directions renumbered to match."""
    ink, truth = scrap
    side, directions = CROP // STRIDE, np.arange(DIRECTIONS)
    row, column = random.integers(0, truth.shape[1] - side + 1, 2)
    truth = truth[:, row : row + side, column : column + side]
    ink = ink[:, STRIDE * row :, STRIDE * column :][:, :CROP, :CROP]
    for axis in (1, 2):
        if random.random() < 0.5:
            ink, truth = np.flip(ink, axis), np.flip(truth, axis)[-directions]
    if random.random() < 0.5:
        ink, truth = ink.transpose(0, 2, 1), truth.transpose(0, 2, 1)[DIRECTIONS // 2 - directions]
    return ink, truth


def train(scraps: list[tuple[np.ndarray, np.ndarray]], steps: int) -> RoadFinder:
    torch.manual_seed(0)
    random, model = np.random.default_rng(0), RoadFinder().to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        examples = [_example(scraps[index], random) for index in random.integers(len(scraps), size=BATCH)]
        ink, truth = (
            torch.from_numpy(np.stack(part)).contiguous(memory_format=torch.channels_last) / 255
            for part in zip(*examples, strict=True)
        )
        gain = torch.exp(0.15 * torch.randn(BATCH, 1, 1, 1) + 0.03 * torch.randn(BATCH, 3, 1, 1))
        ink = ((ink * gain).clamp(0, 1) + 0.1 * torch.randn(BATCH, 1, 1, 1).clamp(-1, 1) * (1 - ink)).clamp(0, 1)
        with torch.autocast("cpu", torch.bfloat16, enabled=Hardware("cpu").usual_precision() == "bf16-mixed"):
            odds = model(ink)
        return functional.binary_cross_entropy_with_logits(
            odds.float(), truth, weight=1 + (ROAD_WEIGHT - 1) * (truth > 0)
        )

    minimise(next_loss, model, 6e-3, steps)
    return model.eval()


def export(model: RoadFinder, path: Path) -> None:
    free_axes = {"ink": FREE_AXES, "odds": {**FREE_AXES, 2: "half_rows", 3: "half_columns"}}
    saved = traced(model.to(memory_format=torch.contiguous_format), torch.zeros(1, 3, CROP, CROP), free_axes)
    saved.doc_string = "Historical Reconstruction's road finder, trained on synthetic maps alone. GPL-2.0-or-later."
    onnx.save(saved, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--scraps", type=int, default=1600)
    parser.add_argument("--steps", type=int, default=18_000)
    options = parser.parse_args()
    export(train([make_scrap(seed) for seed in range(options.scraps)], options.steps), options.output)


if __name__ == "__main__":
    main()
