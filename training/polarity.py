"""Train the judge that tells negatives from positives: `python -m training.polarity TILES OUT.onnx`."""

import argparse
from itertools import count
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from historical_recon.contract.description import GREY, SEGMENTER, UNCHANGED, Description
from historical_recon.contract.polarity import CHIP, RESOLUTION_M, standardised

from .data.crops import Augmentation, Crops
from .data.loading import Sources, load_scenes
from .data.scene import Scene
from .export import traced
from .networks.encoders import make_encoder
from .onnx_graph import halve
from .short_run import minimise

ENCODER = "tu-mobilenetv2_100.ra_in1k"
BATCH = 12
ANY_FILM = Augmentation(film_share=0.8, zoom=2, favours_buildings=True, softening=0.8)


class PolarityJudge(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = make_encoder(ENCODER, 1, slim=True, pretrained=pretrained)
        self.head = nn.Conv2d(self.encoder.out_channels[-1], 1, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, chips: Tensor) -> Tensor:
        odds = self.head(self.encoder(torch.cat([chips, -chips]))[-1]).mean(dim=(1, 2, 3)).reshape(2, -1)
        return odds[0] - odds[1]


def train(scenes: list[Scene], steps: int, pretrained: bool = True) -> PolarityJudge:
    """On positives alone, as the judge's answer for their negatives follows."""
    torch.manual_seed(0)
    crops = Crops(scenes, Description(SEGMENTER, GREY, UNCHANGED, RESOLUTION_M, CHIP, 0), CHIP, ANY_FILM, seed=0)
    chips = (255 * crop["input"][:1] for crop in map(crops.__getitem__, count()) if crop["weight"].all())
    model = PolarityJudge(pretrained).to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        batch = standardised(np.stack([next(chips) for _ in range(BATCH)]))
        return functional.softplus(model(torch.from_numpy(batch))).mean()

    minimise(next_loss, model, 2e-3, steps)
    return model.eval()


def export(model: PolarityJudge, credits: list[str], path: Path) -> None:
    saved = traced(model, torch.zeros(1, 1, CHIP, CHIP), {"chips": {0: "batch"}, "odds": {0: "batch"}})
    halve(saved.graph)
    saved.doc_string = f"Historical Reconstruction's polarity judge. Trained on ImageNet; {'; '.join(credits)}"
    onnx.save(saved, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path, help="positives, with masks")
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=4000)
    options = parser.parse_args()
    scenes = load_scenes(Sources([options.tiles], resolution_m=RESOLUTION_M), labelled=True)
    export(train(scenes, options.steps), sorted({scene.credit for scene in scenes}), options.output)


if __name__ == "__main__":
    main()
