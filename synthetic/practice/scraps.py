"""A scrap as a scanner delivers it, with its truth."""

import cv2
import numpy as np
from numpy.typing import NDArray

from historical_recon.arrays import Floats
from historical_recon.contract.road_finder import DIRECTIONS, STRIDE, as_ink, direction_of

from .pen import SIZE, Pen
from .plan import draw_plan
from .topographic import draw_topographic


def make_scrap(seed: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The road finder's input and the answer to it, both with channels first and from 0 to 255."""
    pen = Pen(np.random.default_rng([seed, 3]))
    roads = draw_topographic(pen) if pen.chance(0.58) else draw_plan(pen)
    ink = as_ink(_scanned(pen).transpose(2, 0, 1).astype(np.float32, order="C"), np.ones((SIZE, SIZE), bool))
    return ink.transpose(2, 0, 1), _centre_lines(roads)


def _scanned(pen: Pen) -> NDArray[np.uint8]:
    side = round(SIZE / pen.between(1, 2)) if pen.chance(0.35) else SIZE
    image = cv2.resize(pen.image, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)

    def mottle(cells: int) -> Floats:
        noise = pen.random.standard_normal((cells, cells), np.float32)
        return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]

    wear = (1 + 0.12 * mottle(5) + pen.between(0.02, 0.25) * mottle(side // 3)).clip(0.2, 1.1)
    image = 255 - (255 - image) * wear * pen.between(0.45, 1)
    image *= np.array(pen.one_of((250, 250, 250), (240, 220, 165), (225, 215, 195), (240, 200, 170)), np.float32) / 255
    image *= 1 + pen.between(0.003, 0.04) * mottle(8) + pen.between(0.002, 0.02) * mottle(side // 6)
    image = cv2.GaussianBlur(image, (0, 0), pen.between(0.25, 0.9 * side / SIZE))
    image += pen.between(0.5, 7) * mottle(side)
    if pen.chance(0.25):
        image[:] = image.mean(axis=2, keepdims=True)
    stored = cv2.imencode(
        ".jpg", image.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, round(pen.between(50, 98))]
    )[1]
    return cv2.resize(cv2.imdecode(stored, cv2.IMREAD_COLOR), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


def _centre_lines(roads: list[tuple[Floats, float]]) -> NDArray[np.uint8]:
    planes = np.zeros((DIRECTIONS, SIZE, SIZE), np.uint8)
    for road, width in roads:
        edges = np.round(np.stack([road[:-1], road[1:]], axis=1) * 16).astype(np.int32)
        directions = direction_of(np.diff(road, axis=0))
        for direction in np.unique(directions):
            cv2.polylines(
                planes[direction],
                list(edges[directions == direction]),
                False,
                255,
                max(2, round(0.4 * width)),
                cv2.LINE_8,
                4,
            )
    # A road half counts for the directions beside its own, as old maps bend roads a little.
    planes = np.maximum(planes, np.maximum(np.roll(planes, 1, axis=0), np.roll(planes, -1, axis=0)) // 2)
    return np.stack([cv2.resize(plane, (SIZE // STRIDE,) * 2, interpolation=cv2.INTER_AREA) for plane in planes])
