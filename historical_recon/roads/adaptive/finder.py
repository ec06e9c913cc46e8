"""Where a sheet has something like a road, and in which direction, by a network that has seen many styles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...contract.road_finder import DIRECTIONS, SIDE_STEP, STRIDE
from ...progress import Progress
from ...setup.runtime import start_session
from .ink import Ink

MODEL = Path(__file__).parents[2] / "models" / "road_finder.onnx"
TILE, MARGIN = 512, 32
LEVELS_PER_LOG_ODDS = 12
NO_ROAD = -127


@dataclass(frozen=True, eq=False)
class RoadOdds:
    levels: NDArray[np.int8]  # directions, rows, columns: log odds times LEVELS_PER_LOG_ODDS
    pixel_m: float  # of the image that the network saw

    @property
    def step_m(self) -> float:
        return STRIDE * self.pixel_m


@cache
def _session(threads: int) -> Any:
    """On the CPU, where it takes seconds and gives every user the same answer."""
    return start_session(str(MODEL), threads, try_cuda=False)


def tiles_near(places: Floats, reach_m: float, pixel_m: float) -> NDArray[np.int_]:
    """The column and row of each tile that comes within `reach_m` of the places, which may be at most a tile."""
    shifts = reach_m * np.array([[x, y] for x in (-1, 0, 1) for y in (-1, 0, 1)])
    tiles = ((places[:, None] + shifts) // (TILE * pixel_m)).reshape(-1, 2).clip(0)
    distinct = np.unique(tiles[:, 0] + 1j * tiles[:, 1])
    return np.column_stack([distinct.real, distinct.imag]).astype(int)


def find_roads(ink: Ink, pixel_m: float, tiles: NDArray[np.int_], threads: int, progress: Progress) -> RoadOdds:
    image, session = ink.at_scale(pixel_m), _session(threads)
    rows, columns = (-(-side // SIDE_STEP) * SIDE_STEP for side in image.shape[:2])
    image = np.pad(image, ((MARGIN, rows + MARGIN - len(image)), (MARGIN, columns + MARGIN - image.shape[1]), (0, 0)))
    levels = np.full((DIRECTIONS, rows // STRIDE, columns // STRIDE), NO_ROAD, np.int8)
    trim = slice(MARGIN // STRIDE, -MARGIN // STRIDE)
    for done, (left, top) in enumerate(tiles * TILE):
        progress.advance(done / len(tiles))
        if top < rows and left < columns:
            tile = image[top : top + TILE + 2 * MARGIN, left : left + TILE + 2 * MARGIN].transpose(2, 0, 1)
            odds = session.run(None, {"ink": np.divide(tile, np.float32(255), order="C")[None]})[0][0, :, trim, trim]
            target = levels[:, top // STRIDE :, left // STRIDE :][:, : odds.shape[1], : odds.shape[2]]
            target[:] = np.rint(odds * LEVELS_PER_LOG_ODDS).clip(NO_ROAD, -NO_ROAD)
    return RoadOdds(levels, pixel_m)
