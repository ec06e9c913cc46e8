"""The baseline: the paper's pipeline in plain eager PyTorch, with random weights. It runs in the training environment.

`export FOLDER` writes its two networks for the plugin. `run GREY MASK` goes from a grey file to a building mask.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import tifffile
import torch

from historical_recon.contract.description import COLORIZER, SEGMENTER
from training import presets
from training.export import export
from training.weights import Answer, Trained

TILE, STRIDE = 512, 384


def networks() -> list[Trained]:
    torch.manual_seed(0)
    keys = [(task, presets.PAPER) for task in (COLORIZER, SEGMENTER)]
    return [Trained.new(presets.BLUEPRINTS[key], presets.DESCRIPTIONS[key], pretrained=False) for key in keys]


def over_tiles(trained: Trained, image: np.ndarray) -> np.ndarray:
    network = Answer(trained.network.to(memory_format=torch.contiguous_format)).eval()
    bell = np.exp(-(np.linspace(-4, 4, TILE, dtype=np.float32) ** 2) / 2)
    weight, weights = np.outer(bell, bell), np.zeros(image.shape[1:], np.float32)
    total = np.zeros((1 + (trained.description.task == COLORIZER), *weights.shape), np.float32)
    rows, columns = ([*range(0, side - TILE, STRIDE), side - TILE] for side in image.shape[1:])
    for row in rows:
        for column in columns:
            place = np.s_[..., row : row + TILE, column : column + TILE]
            tile = ((image[place] - image[place].mean()) / image[place].std() * 50 + 127) / 255
            with torch.no_grad():
                answer = network(torch.from_numpy(np.ascontiguousarray(tile))[None])[0].numpy()
            total[place] += answer * weight
            weights[place] += weight
    return total / weights


def segment(grey_path: str, mask_path: str) -> None:
    colorizer, segmenter = networks()
    grey = tifffile.imread(grey_path).astype(np.float32)
    chroma = (over_tiles(colorizer, grey[None]) + 128).clip(0, 255).astype(np.uint8)
    lab = np.dstack([grey.astype(np.uint8), *(cv2.medianBlur(band, 7) for band in chroma)])
    colour = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).transpose(2, 0, 1).astype(np.float32)
    tifffile.imwrite(mask_path, (over_tiles(segmenter, colour)[0] > 0.5).astype(np.uint8), compression="zlib")


if __name__ == "__main__":
    if sys.argv[1] == "export":
        for network in networks():
            export(network, Path(sys.argv[2]) / f"paper_{network.description.task}.onnx")
    else:
        segment(*sys.argv[2:])
