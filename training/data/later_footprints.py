"""Today's footprints as labels for an old photograph: leave out those whose buildings did not yet stand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from historical_recon.contract.prediction import Model

from .scene import BLOCK, BUILT, NO_DATA, OPEN, UNKNOWN, Scene

MARGIN = 64
NEIGHBOURHOOD_M = 30.0
LEAST_OWN, LEAST_NEARBY, SURE = 0.1, 0.25, 0.5
FRINGE_PIXELS = 2


@dataclass(frozen=True)
class Sifted:
    scenes: list[Scene]
    doubted_share: float  # of the built ground


def without_later_buildings(scenes: Sequence[Scene], model: Model) -> Sifted:
    """A footprint is kept where the model sees it well, or sees a little of it among others that it sees.

    The others become unlabelled and not open ground, since the model may just have missed them.
    """
    sifted, built, doubted = [], 0, 0
    core = np.s_[MARGIN : MARGIN + BLOCK, MARGIN : MARGIN + BLOCK]
    for scene in scenes:
        blocks = dict(scene.blocks)
        for key, block in scene.blocks.items():
            if (block[..., -1] == BUILT).any():
                bands, labels = scene.around(key, MARGIN)
                probability = model.predict(bands, labels != NO_DATA, scene.tone)[0]
                doubt = _doubted(probability, labels == BUILT, NEIGHBOURHOOD_M / scene.resolution_m)
                built, doubted = built + int((labels[core] == BUILT).sum()), doubted + int(doubt[core].sum())
                fringe = cv2.dilate(doubt.astype(np.uint8), np.ones((2 * FRINGE_PIXELS + 1,) * 2, np.uint8)) > 0
                blocks[key] = block.copy()
                blocks[key][..., -1][(doubt | (fringe & (labels == OPEN)))[core]] = UNKNOWN
        sifted.append(replace(scene, blocks=blocks))
    return Sifted(sifted, doubted / max(built, 1))


def _doubted(probability: np.ndarray, built: np.ndarray, reach: float) -> np.ndarray:
    _, parts = cv2.connectedComponents(built.astype(np.uint8), connectivity=4)

    def part_means(values: np.ndarray) -> np.ndarray:
        return np.bincount(parts.ravel(), values.ravel()) / np.bincount(parts.ravel()).clip(1)

    def blurred(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), reach, borderType=cv2.BORDER_CONSTANT)

    own, nearby = part_means(probability), part_means(blurred(probability * built) / blurred(built).clip(1e-6))
    stood = (own >= SURE) | ((own >= LEAST_OWN) & (nearby >= LEAST_NEARBY))
    return built & ~stood[parts]
