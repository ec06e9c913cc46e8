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

OUTLINE_POINTS = 64
NEWTON_STEPS = 6


def footprint(placement: Placement, scan_grid: Grid) -> Floats:
    """Where the warp puts the scan's edge. The forward fit only comes near that, and would clip the output."""
    edge = scan_grid.outline(OUTLINE_POINTS)
    rough = places = placement.to_map(edge)
    for _ in range(NEWTON_STEPS):
        misses = edge - placement.to_pixels(places)
        places = places + np.einsum("nij,nj->ni", np.linalg.pinv(placement.to_pixels.jacobians(places)), misses)
    reached = np.hypot(*(edge - placement.to_pixels(places)).T) < 0.1
    near = np.hypot(*(places - rough).T) < 0.25 * np.ptp(rough, axis=0).max()
    return np.where((reached & near)[:, None], places, rough)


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
