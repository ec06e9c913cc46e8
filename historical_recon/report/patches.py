"""Pieces of the old sheets around single segments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..geo.crs import Reprojector
from ..geo.date_line import beside
from ..geo.grid import Grid
from ..geo.lines import stations_along
from ..geo.overlay import resampler_onto
from ..geo.raster import Raster
from ..roads.results import Segments, Verdicts
from ..roads.sheets import Sheet
from .charts import Axes

GAP_PIXELS = 4


def middles(segments: Segments, rows: Integers) -> Floats:
    """A point halfway along each of these segments' longest part, in the plane's metres."""
    lines = segments.in_metres.keep_parts(np.isin(segments.in_metres.owners, rows))
    stations = stations_along(lines, np.hypot(*lines.steps().T), np.inf)
    points, by_length = np.zeros((lines.count, 2)), np.argsort(stations.spans)
    points[stations.lines[by_length]] = stations.points[by_length]
    return points[rows]


@dataclass(frozen=True, eq=False)
class Patches:
    segments: Segments
    verdicts: Verdicts
    sheets: Sequence[Sheet]
    reprojector: Reprojector
    side_m: float

    def draw(self, axes: Axes, table: Sequence[Integers], pixels: int) -> None:
        """A patch for each segment of the table, row by row, with the segment drawn on it."""
        pitch, lines = pixels + GAP_PIXELS, self.segments.in_metres
        montage = np.full((len(table) * pitch, max(map(len, table)) * pitch, 3), 255, np.uint8)
        corners = [(column * pitch, row * pitch) for row, some in enumerate(table) for column in range(len(some))]
        chosen = np.concatenate(table)
        for (left, top), segment, middle in zip(corners, chosen, middles(self.segments, chosen), strict=True):
            montage[top : top + pixels, left : left + pixels] = self._cut(segment, middle, pixels)
            for path in lines.keep_parts(lines.owners == segment).paths():
                dense = np.linspace(path[:-1], path[1:], 30, axis=1).reshape(-1, 2)
                at = ((dense - middle) * [1, -1] / self.side_m + 0.5) * pixels
                at[((at < 0) | (at > pixels)).any(axis=1)] = np.nan
                axes.plot(*(at + np.array([left, top]) - 0.5).T, color="#ff00c8", linewidth=1.2, alpha=0.7)
        axes.imshow(montage)
        axes.set(xticks=[], yticks=[], frame_on=False)

    def _cut(self, segment: int, middle: Floats, pixels: int) -> NDArray[np.uint8]:
        """From the segment's own sheet, or failing that from any that shows the place."""
        plane, step = self.segments.plane, self.side_m / pixels
        corner = plane.places(middle + np.array([-0.5, 0.5]) * self.side_m)
        terms = np.column_stack([corner, np.linalg.inv(plane.matrix) * [step, -step]])
        grid = Grid(pixels, pixels, tuple(terms.ravel().tolist()), self.segments.crs)
        for sheet in sorted(self.sheets, key=lambda sheet: sheet.name != self.verdicts.sheet[segment]):
            low, high = sheet.box()
            centre = beside((low[0] + high[0]) / 2, grid.centre, grid.crs)
            if ((low <= centre) & (centre <= high)).all():
                raster = Raster(sheet.source)
                resampler = resampler_onto(grid, raster.grid, self.reprojector, "average", "cubic")
                if tile := resampler.render(raster, grid.window, raster.read_bytes):
                    return np.where(tile[1], tile[0], 235).transpose(1, 2, 0)
        return np.full((pixels, pixels, 3), 235, np.uint8)


def decile_sample(score: Floats, each: int) -> tuple[list[Integers], list[tuple[float, float]]]:
    """Seeded: up to `each` segments of every tenth of the scores, and each tenth's range."""
    ranked = np.argsort(score, kind="stable")[: np.isfinite(score).sum()]
    tenths, random = [rows for rows in np.array_split(ranked, 10) if len(rows)], np.random.default_rng(0)
    drawn: list[Integers] = [rows[np.sort(random.permutation(len(rows))[:each])] for rows in tenths]
    return drawn, [(score[rows[0]], score[rows[-1]]) for rows in tenths]
