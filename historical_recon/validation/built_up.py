"""The built-up share of the ground near each road."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers
from ..errors import InputError
from ..geo.buffers import buffer_sums
from ..geo.crs import Reprojector
from ..geo.grid import Grid, Window
from ..geo.ground import pixel_metres, pixel_sides
from ..geo.lines import Lines
from ..geo.overlay import Band, ValueRaster, as_shares, read_padded
from ..geo.plane import pixel_area, window_matrix
from ..geo.spans import Spans
from ..georeference.output_grid import grid_over, north_up
from ..progress import Progress
from ..roads.results import Segments

SHARE, PRESENCE, PERCENT, SQUARE_METRES, YEAR = MEANINGS = ("share", "presence", "percent", "square metres", "year")
TILE_M, MOST_TILE_PIXELS = 5000, 2048
POLYGON_PIXELS_PER_RADIUS = 40
LEAST_COVER = 0.5
EARLIEST_YEAR = 1000


class Surface(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def grid(self) -> Grid: ...

    def read(self, window: Window) -> Band | None:
        """Each pixel's built-up share. None where there is no data at all."""


@dataclass(frozen=True, eq=False)
class RasterSurface:
    raster: ValueRaster
    meaning: str
    year: int
    nodata_is_unbuilt: bool
    states: Mapping[int, float]  # in that year, of the codes that are no years: 1, 0 or NaN

    def __post_init__(self) -> None:
        self.raster.require_one_band("a raster of built-up land")
        if not self.nodata_is_unbuilt:
            self.raster.refuse_zero_as_nodata("or count nodata as unbuilt (NODATA_IS_UNBUILT)")

    @property
    def name(self) -> str:
        return self.raster.name

    @property
    def grid(self) -> Grid:
        return self.raster.grid

    def read(self, window: Window) -> Band | None:
        def convert(stored: NDArray[Any], valid: Flags) -> Floats:
            shares = self._shares(np.where(valid, stored[0], 0), valid, window).astype(np.float32)
            valid |= self.nodata_is_unbuilt
            return shares

        return read_padded(self.raster, window, convert)

    def _shares(self, values: NDArray[Any], valid: Flags, window: Window) -> NDArray[Any]:
        if self.meaning == PRESENCE:
            return values > 0
        if self.meaning == YEAR:
            valid &= (values <= 0) | (values >= EARLIEST_YEAR)  # HISDAC-US has 1 for built at an unknown date
            valid &= ~np.isin(values, [code for code, state in self.states.items() if np.isnan(state)])
            stood = np.isin(values, [code for code, state in self.states.items() if state == 1])
            return stood | ((values >= EARLIEST_YEAR) & (values <= self.year))
        if self.meaning == SHARE:
            shares = as_shares(values, valid)
        else:
            shares = values / (100 if self.meaning == PERCENT else pixel_area(self.grid, window))
        if shares is None or shares.min() < 0 or shares.max() > 1.05:  # a nominal cell is a little off the true one
            raise InputError(
                f"'{self.name}' has values from {values.min():g} to {values.max():g}, which VALUES={self.meaning} "
                f"cannot explain: set its nodata value, or say what they are ({', '.join(MEANINGS)})."
            )
        return shares.clip(0, 1)


@dataclass(frozen=True, eq=False)
class PolygonSurface:
    """All that is outside the polygons is unbuilt."""

    name: str
    grid: Grid
    rings: Lines  # in pixel positions

    def read(self, window: Window) -> Band:
        spans = Spans.of_rings(self.rings, window)
        shape = (window.height, window.width)
        return spans.mask(shape).view(np.uint8), np.ones(shape, bool)


def grid_around(segments: Segments, radius_m: float) -> Grid:
    """On which to draw polygons: it takes in every buffer."""
    metres = segments.in_metres.points
    corners = np.array([metres.min(axis=0) - 2 * radius_m, metres.max(axis=0) + 2 * radius_m])
    places = segments.plane.places(np.stack(np.meshgrid(*corners.T), axis=-1).reshape(-1, 2))
    return grid_over(places, north_up(places, segments.crs, radius_m / POLYGON_PIXELS_PER_RADIUS), np.inf)


def built_up_fractions(
    segments: Segments, surface: Surface, radius_m: float, reprojector: Reprojector, progress: Progress
) -> tuple[Floats, Floats]:
    """Each segment's fraction, NaN where too little of its buffer has data, and the share that has."""
    grid, lines = surface.grid, segments.lines_in(surface.grid.crs, reprojector)
    lines = lines.with_points(grid.to_pixels(lines.points))
    middle = np.median(lines.points, axis=0).clip(0, grid.size) if len(lines.points) else grid.size / 2
    margin = 2 * radius_m / pixel_sides(grid, middle).min() + 1  # twice, for a scale that varies
    side = int(np.clip(TILE_M / pixel_metres(grid), 1, MOST_TILE_PIXELS))
    totals = np.zeros((3, lines.count))
    for window, numbers, near in _tiles(lines, grid, side, margin, progress):
        nothing = np.zeros((window.height, window.width), np.uint8)
        built, valid = surface.read(window) or (nothing, nothing)
        near = replace(near, points=near.points - [window.column, window.row])
        images = [built, valid.view(np.uint8), nothing + 1]
        totals[:, numbers] += buffer_sums(near, window_matrix(grid, window), radius_m, images)
    built, covered, whole = totals
    cover = np.divide(covered, whole, out=np.zeros(len(whole)), where=whole > 0).round(6)
    if not (cover >= LEAST_COVER).any():
        raise InputError(
            f"No road of '{segments.name}' lies where '{surface.name}' has data: "
            "check that they overlap, and that each has its true CRS."
        )
    fractions = np.divide(built, covered, out=np.full(len(built), np.nan), where=cover >= LEAST_COVER)
    return fractions.round(6).clip(0, 1) + 0, cover  # rounded, so that no rounding error counts as built


def _tiles(
    lines: Lines, grid: Grid, side: int, margin: float, progress: Progress
) -> Iterator[tuple[Window, Integers, Lines]]:
    """The tiles that the buffers of the lines near the grid touch, each with its lines and their numbers."""

    def near(some: Lines, window: Window) -> tuple[Integers, Lines]:
        corner = np.array([window.column, window.row])
        return some.near(corner - margin, corner + np.array([window.width, window.height]) + margin)

    numbers, lines = near(lines, grid.window)
    if not len(numbers):
        return
    low, high = np.floor(lines.points.min(axis=0) - margin), np.ceil(lines.points.max(axis=0) + margin)
    whole = Window(*map(int, low), *map(int, high - low))
    for band in whole.tiles(whole.width, side):
        in_band, band_lines = near(lines, band)
        for window in band.tiles(side, side) if len(in_band) else ():
            progress.advance((band.row - whole.row) / whole.height)
            in_tile, tile_lines = near(band_lines, window)
            if len(in_tile):
                yield window, numbers[in_band[in_tile]], tile_lines
