"""Where a scan roughly lies before it is matched: by its own georeferencing, or by a few points."""

from pathlib import PurePath

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.grid import Grid
from ..geo.ground import ground_matrices
from ..geo.raster import Scan
from .points import ControlPoints
from .transforms import AFFINE, fit, is_determined

FEWEST_FOR_SHEAR = 6  # fewer rough points would bend the scan by their errors
CLEARLY_BETTER = 3


def from_georeferencing(scan: Scan, crs: str, reprojector: Reprojector) -> Grid:
    grid, name = scan.grid, PurePath(scan.source.path).name
    if not scan.has_geotransform:
        raise InputError(f"'{name}' is not placed: give two or three rough control points as GCPS, or a world file.")
    if not grid.crs:
        raise InputError(f"'{name}' is placed but has no CRS: set one in its layer properties, or choose it as CRS.")
    pixels = grid.lattice(5)
    places = reprojector.move(grid.to_map(pixels), grid.crs, crs)
    if np.isnan(places).any() or np.isnan(ground_matrices(places, crs)).any():
        raise InputError(f"'{name}' has no place in the reference's CRS: check both CRSs.")
    return _affine_grid(grid, pixels, places, crs)


def from_points(grid: Grid, points: ControlPoints) -> Grid:
    """`points` are located on the scan, and in the reference's CRS."""
    pixels, centre = points.source, points.ground.mean(axis=0)
    if np.ptp(pixels, axis=0).max() < 1 or not np.ptp(points.ground, axis=0).any():
        raise InputError(f"'{points.name}' has too few control points to place the scan: give two that lie far apart.")
    if len(points) >= FEWEST_FOR_SHEAR and is_determined(AFFINE, pixels):
        return _affine_grid(grid, pixels, points.ground, points.crs)
    to_metres = ground_matrices(centre[None], points.crs)[0]
    ground = (points.ground - centre) @ to_metres.T @ [1, 1j]

    def similarity(rows_sign: int) -> tuple[float, Floats]:
        scan, corners = ((xy - pixels.mean(axis=0)) @ [1, rows_sign * 1j] for xy in (pixels, grid.outline()))
        factor = np.vdot(scan, ground) / np.vdot(scan, scan)
        metres = np.column_stack([(factor * corners).real, (factor * corners).imag])
        return float(np.abs(factor * scan - ground).max()), centre + metres @ np.linalg.inv(to_metres).T

    (error, corners), (mirrored_error, mirrored) = similarity(-1), similarity(1)
    from_the_back = error > max(CLEARLY_BETTER * mirrored_error, 0.2 * np.abs(ground).max())
    return _affine_grid(grid, grid.outline(), mirrored if from_the_back else corners, points.crs)


def _affine_grid(grid: Grid, pixels: Floats, places: Floats, crs: str) -> Grid:
    origin, *ends = fit(AFFINE, pixels, places).transform(np.array([[0, 0], [grid.width, 0], [0, grid.height]], float))
    terms = np.column_stack([origin, (np.array(ends) - origin).T / grid.size])
    return Grid(grid.width, grid.height, tuple(terms.ravel().tolist()), crs)
