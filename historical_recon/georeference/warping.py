"""Resample a scan onto a map grid by its placement."""

from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.geotiff import TILE, Tile, rendered, write_geotiff
from ..geo.grid import Grid, Window
from ..geo.raster import Scan, ThreadRasters
from ..geo.resampling import Resampler, in_tiles, shrinkage_of
from ..progress import Progress, Stage
from .placement import Placement
from .transforms import SPLINE

OUTLINE_POINTS = 64


def footprint(placement: Placement, scan_grid: Grid) -> Floats:
    """Where the warp puts the scan's edge. A forward polynomial only comes near that, and would clip it."""
    edge = scan_grid.outline(OUTLINE_POINTS)
    rough = placement.to_map(edge)
    if placement.kind == SPLINE:
        return rough
    size = np.ptp(rough, axis=0).max()
    places = placement.reverse.solve(edge, rough, 1e-7 * size)
    return np.where((np.hypot(*(places - rough).T) < size / 4)[:, None], places, rough)


def warp(
    scan: Scan, placement: Placement, grid: Grid, method: str, path: Path, description: str, progress: Progress
) -> None:
    def to_source(pixels: Floats) -> Floats:
        return placement.to_pixels(grid.to_map(pixels))

    at_points = grid.to_pixels(placement.points.ground[placement.used])
    resampler = Resampler(to_source, method, shrinkage_of(to_source, at_points))
    with in_tiles(scan, path, Stage(progress, 0, 0.2)) as source, ThreadRasters(Scan) as rasters:

        def render(window: Window) -> Tile | None:
            return resampler.render(rasters[source], window, rasters[source].read_values)

        tiles = rendered(render, grid.window.tiles(TILE, TILE), Stage(progress, 0 if source is scan.source else 0.2, 1))
        shown = write_geotiff(path, grid, scan.layout, tiles, description)
    if not shown:
        raise InputError(f"'{scan.source.path}' gives an empty result: check its nodata value, and the output's grid.")
