"""What a scan is matched to: a raster of another date, or today's roads or buildings drawn as one."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Protocol

import numpy as np

from ..arrays import Floats
from ..geo.grid import Grid
from ..geo.ground import pixel_metres
from ..geo.lines import Lines
from ..geo.raster import Raster
from ..progress import Progress, Stage
from ..setup.packages import require
from .neatline import find_map_area
from .pictures import Excerpt, Picture

LARGEST_SHEET_PIXELS = 4 * 10**8  # anything larger is a mosaic, and has no collar
FRACTION_BITS = 4
ROAD_WIDTH_M = 6


class Reference(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def crs(self) -> str: ...

    @property
    def pixel_m(self) -> float:
        """Zero for vectors."""

    def corners(self) -> Floats:
        """Of all that it covers, in its CRS."""

    def draw(self, canvas: Grid, progress: Progress) -> Picture: ...


class RasterReference:
    def __init__(self, raster: Raster) -> None:
        self.raster, self.name, self.crs = raster, PurePath(raster.source.path).name, raster.grid.crs
        self.pixel_m = pixel_metres(raster.grid)

    def corners(self) -> Floats:
        return self.raster.grid.to_map(self.raster.grid.outline())

    def draw(self, canvas: Grid, progress: Progress) -> Picture:
        grid = self.raster.grid
        window = grid.window_over(grid.to_pixels(canvas.to_map(canvas.outline())), 2) or grid.window
        area = find_map_area(self.raster, Stage(progress, 0, 0.5)) if grid.size.prod() <= LARGEST_SHEET_PIXELS else None
        factor = int(pixel_metres(canvas) / self.pixel_m + 0.25)
        excerpt = Excerpt.read(self.raster, window, factor, area, Stage(progress, 0.5, 1))
        return excerpt.picture.seen_through(
            lambda pixels: excerpt.from_raster(grid.to_pixels(canvas.to_map(pixels))), (canvas.width, canvas.height)
        )


@dataclass(frozen=True, eq=False)
class VectorReference:
    name: str
    crs: str
    lines: Lines
    filled: bool  # the lines are the outlines of polygons
    pixel_m: float = 0.0

    def corners(self) -> Floats:
        (west, south), (east, north) = self.lines.points.min(axis=0), self.lines.points.max(axis=0)
        return np.array([[west, south], [east, south], [east, north], [west, north]])

    def draw(self, canvas: Grid, progress: Progress) -> Picture:
        cv2 = require("cv2")
        corners = canvas.to_map(canvas.outline())
        near = self.lines.near(corners.min(axis=0), corners.max(axis=0))[1]
        fixed = (canvas.to_pixels(near.points) - 0.5).clip(-(2**20), 2**20) * 2**FRACTION_BITS
        paths = [path.astype(np.int32) for path in near.with_points(fixed.round()).paths()]
        grey = np.zeros((canvas.height, canvas.width), np.uint8)
        if self.filled:
            cv2.fillPoly(grey, paths, 255, cv2.LINE_AA, FRACTION_BITS)
        else:
            width = max(1, round(ROAD_WIDTH_M / pixel_metres(canvas)) - 1)  # OpenCV draws a pixel wider than asked
            cv2.polylines(grey, paths, False, 255, width, cv2.LINE_AA, FRACTION_BITS)
        progress.advance(1)
        return Picture(grey, np.ones(grey.shape, bool))
