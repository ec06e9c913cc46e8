"""A part of a sheet as ink on even paper, in square pixels, with positions in ground metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...arrays import Flags, Floats
from ...contract.road_finder import as_ink
from ...geo.areas import Area
from ...geo.grid import Window
from ...geo.ground import pixel_sides
from ...geo.raster import Raster
from ...geo.reduction import read_reduced
from ...progress import Progress
from ...setup.packages import require


@dataclass(frozen=True, eq=False)
class Ink:
    """Positions are metres right and down from the window's corner."""

    image: NDArray[np.uint8]
    valid: Flags
    pixel_m: float
    corner: Floats  # in the raster's pixels
    metres_per_pixel: Floats  # of the raster's columns and rows

    @property
    def size_m(self) -> Floats:
        return np.array(self.valid.shape[::-1]) * self.pixel_m

    def from_pixels(self, pixels: Floats) -> Floats:
        return (pixels - self.corner) * self.metres_per_pixel

    def to_pixels(self, places: Floats) -> Floats:
        return places / self.metres_per_pixel + self.corner

    def shows(self, places: Floats) -> Flags:
        column, row = np.floor(places / self.pixel_m).astype(int).T
        rows, columns = self.valid.shape
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        return inside & self.valid[row.clip(0, rows - 1), column.clip(0, columns - 1)]

    def at_scale(self, pixel_m: float) -> NDArray[np.uint8]:
        """The image in other pixels."""
        cv2, zoom = require("cv2"), self.pixel_m / pixel_m
        zoom = max(zoom, 1 / min(self.valid.shape))
        return cv2.resize(
            self.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        )


def read_ink(raster: Raster, area: Area, window: Window, factor: int, progress: Progress) -> Ink:
    cv2, corner = require("cv2"), np.array([window.column, window.row], float)
    metres = pixel_sides(raster.grid, corner + np.array([window.width, window.height]) / 2)
    pixels = read_reduced(raster, window, factor, progress)
    rows, columns = ((np.arange(count) + 0.5) * factor for count in pixels.valid.shape)
    valid = pixels.valid & area.holds(window.column + columns, window.row + rows[:, None])
    image, zoom = as_ink(pixels.values, valid), metres / metres.min()
    if zoom.max() > 1.001:
        image = cv2.resize(image, None, fx=zoom[0], fy=zoom[1])
        valid = cv2.resize(valid.view(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    else:
        metres = np.full(2, metres.min())
    return Ink(image, valid, float(metres.min() * factor), corner, metres)
