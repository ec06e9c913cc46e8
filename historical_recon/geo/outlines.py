"""A polygon layer laid on a raster's grid."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from .grid import Grid
from .lines import Lines


@dataclass(frozen=True, eq=False)
class Outlines:
    name: str
    rings: Lines  # in pixel positions; none for a polygon far from the grid
    area_m2: Floats  # of each whole polygon

    def lie_within(self, grid: Grid) -> Flags:
        """Whether no pixel of each would be off the grid. A polygon with no area has none."""
        low, high = self.rings.part_boxes
        beyond = ((low < -0.5) | (high > grid.size + 0.5)).any(axis=1)
        parts, parts_beyond = (np.bincount(self.rings.owners, weights, self.rings.count) for weights in (None, beyond))
        return ((parts > 0) & (parts_beyond == 0)) | (self.area_m2 == 0)
