"""The part of a raster that counts, as a coarse mask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from .grid import Grid
from .polygons import Polygon, map_polygons, polygons_mask

MOST_CELLS = 4096  # a side


@dataclass(frozen=True, eq=False)
class Area:
    grid: Grid
    mask: Flags | None = None  # None for the whole raster

    def within(self, polygons: Sequence[Polygon]) -> Area:
        """The part of this area that lies in any of the polygons, which are in pixel positions."""
        cells = np.minimum(self.grid.size, MOST_CELLS)
        inside = polygons_mask(
            map_polygons(polygons, lambda at: at * cells / self.grid.size), (int(cells[1]), int(cells[0]))
        )
        return Area(self.grid, inside if self.mask is None else self.mask & inside)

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
