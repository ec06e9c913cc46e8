"""The part of a raster that counts, as a coarse mask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..setup.packages import require
from .grid import Grid

MOST_CELLS = 4096  # a side
SUBPIXEL_BITS = 4
FAR = 2**26  # beyond this, OpenCV's fixed-point coordinates overflow
Polygon = Sequence[Floats]  # the outer ring, then the holes


def map_polygons(polygons: Sequence[Polygon], move: Callable[[Floats], Floats]) -> list[Polygon]:
    """The polygons with all their vertices moved in one call."""
    rings = [ring for polygon in polygons for ring in polygon]
    moved = iter(np.split(move(np.concatenate(rings)), np.cumsum([len(ring) for ring in rings])))
    return [[next(moved) for _ in polygon] for polygon in polygons]


@dataclass(frozen=True, eq=False)
class Area:
    grid: Grid
    mask: Flags | None = None  # None for the whole raster

    def within(self, polygons: Sequence[Polygon]) -> Area:
        """The part of this area that lies in any of the polygons, which are in pixel positions."""
        cv2, cells = require("cv2"), np.minimum(self.grid.size, MOST_CELLS)
        inside = np.zeros(cells.astype(int)[::-1], np.uint8)
        for polygon in polygons:
            rings = [
                (ring[np.isfinite(ring).all(axis=1)] * cells / self.grid.size - 0.5).clip(-FAR, FAR) for ring in polygon
            ]
            if rings := [np.round(ring * 2**SUBPIXEL_BITS).astype(np.int32) for ring in rings if len(ring)]:
                cv2.fillPoly(inside, rings, 1, cv2.LINE_8, SUBPIXEL_BITS)
        return Area(self.grid, inside > 0 if self.mask is None else self.mask & (inside > 0))

    def holds(self, columns: Floats, rows: Floats) -> Flags:
        """The arguments broadcast."""
        inside = self.grid.holds(columns, rows)
        if self.mask is None:
            return inside
        row, column = (
            (np.nan_to_num(place) * (cells / size)).clip(0, cells - 1).astype(np.int32)
            for place, cells, size in zip((rows, columns), self.mask.shape, self.grid.size[::-1], strict=True)
        )
        return inside & self.mask[row, column]
