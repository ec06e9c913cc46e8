"""Today's footprints as labels for an old photograph: leave out those whose buildings did not yet stand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from historical_recon.contract.normalisation import as_grey
from historical_recon.contract.prediction import Model

from .scene import BLOCK, BUILT, NO_DATA, OPEN, UNKNOWN, Scene

MARGIN = 64
NEIGHBOURHOOD_M = 30.0
LEAST_OWN, LEAST_NEARBY, SURE = 0.1, 0.25, 0.5
FRINGE_PIXELS = 2
LEAST_HALL_M2, LEAST_ALIGNED = 500, 0.2
CLEAR_EDGE = 0.08  # of the photograph's deviation, for each pixel


@dataclass(frozen=True)
class Sifted:
    scenes: list[Scene]
    doubted_share: float  # of the built ground


def without_later_buildings(scenes: Sequence[Scene], model: Model) -> Sifted:
    """A footprint is kept where the model sees it well, or sees a little of it among others that it sees.

    Models miss the roofs of large halls, so such a footprint is also kept if the edges in it run along its walls.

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
                doubt = _doubted(probability, as_grey(bands)[0] / scene.tone.deviation, labels, scene.resolution_m)
                built, doubted = built + int((labels[core] == BUILT).sum()), doubted + int(doubt[core].sum())
                fringe = cv2.dilate(doubt.astype(np.uint8), np.ones((2 * FRINGE_PIXELS + 1,) * 2, np.uint8)) > 0
                blocks[key] = block.copy()
                blocks[key][..., -1][(doubt | (fringe & (labels == OPEN)))[core]] = UNKNOWN
        sifted.append(replace(scene, blocks=blocks))
    return Sifted(sifted, doubted / max(built, 1))


def _doubted(probability: np.ndarray, grey: np.ndarray, labels: np.ndarray, pixel_m: float) -> np.ndarray:
    built, reach = labels == BUILT, NEIGHBOURHOOD_M / pixel_m
    _, parts = cv2.connectedComponents(built.astype(np.uint8), connectivity=4)

    def part_means(values: np.ndarray) -> np.ndarray:
        return np.bincount(parts.ravel(), values.ravel()) / np.bincount(parts.ravel()).clip(1)

    def blurred(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), reach, borderType=cv2.BORDER_CONSTANT)

    own, nearby = part_means(probability), part_means(blurred(probability * built) / blurred(built).clip(1e-6))
    stood = (own >= SURE) | ((own >= LEAST_OWN) & (nearby >= LEAST_NEARBY))
    # Where unlabelled ground cuts a footprint, that is no wall.
    uncut = cv2.erode((labels <= BUILT).astype(np.uint8), np.ones((9, 9), np.uint8))
    walls = np.column_stack([part_means(plane * uncut) for plane in _square_edges(built)])
    edges = np.column_stack([part_means(plane) for plane in _square_edges(grey)])
    aligned = (walls * edges).sum(axis=1) / np.hypot(*walls.T).clip(1e-6)
    stood |= (aligned >= LEAST_ALIGNED) & (np.bincount(parts.ravel()) * pixel_m**2 >= LEAST_HALL_M2)
    return built & ~stood[parts]


def _square_edges(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's angle four times over, so that those at right angles agree. A clear edge has a length of 1."""
    down, right = np.gradient(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1))
    strength, angle = down**2 + right**2, 4 * np.arctan2(down, right)
    clarity = strength / (strength + CLEAR_EDGE**2)
    return clarity * np.cos(angle), clarity * np.sin(angle)
