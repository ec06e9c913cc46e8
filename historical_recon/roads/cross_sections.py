"""Lines across a road at regular steps, along which the map is sampled."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.ground import cells_of, ground_matrices, multiply
from ..geo.lines import Lines, Stations, stations_along

# One scale serves a whole sheet, as in the paper's program; a mosaic of a region gets one per cell.
SCALE_CELL_M = 50_000.0
MOST_SECTIONS_PER_SHEET = 20_000_000


@dataclass(frozen=True, eq=False)
class CrossSections:
    stations: Stations
    across: Floats  # one metre on the ground to the road's left, as a step in the sheet's CRS

    def ends(self, length_m: float) -> Floats:
        """Both ends of each section: sections, 2, x and y."""
        return self.stations.points[:, None] + self.across[:, None] * np.array([[-length_m / 2], [length_m / 2]])


def _sheet_matrices(points: Floats, crs: str) -> Floats:
    """Metres as the published indicator has them, within 0.7% of the ellipsoid's.

    Its samples are single pixels, so even that much changes 3% of its verdicts. A projection that keeps
    shapes gets one scale for all directions, measured on the sphere.
    """
    matrices = ground_matrices(points, crs, spherical=True)
    matrices = np.where(np.isfinite(matrices).all(axis=(1, 2), keepdims=True), matrices, np.eye(2))
    greatest, least = np.linalg.svd(matrices, compute_uv=False).T
    one_scale = np.hypot(*matrices[:, :, 0].T)[:, None, None] * np.eye(2)
    return np.where((greatest < 1.01 * least)[:, None, None], one_scale, matrices)


def cross_sections(lines: Lines, grid: Grid, spacing_m: float) -> CrossSections:
    """Sections across `lines`, which are in the grid's CRS."""
    centres, cell = cells_of(lines.points[lines.edges], grid.crs, SCALE_CELL_M, grid.centre)
    matrices = _sheet_matrices(centres, grid.crs)
    metres = multiply(matrices[cell], lines.steps())
    lengths = np.hypot(*metres.T)
    if (count := lengths.sum() / spacing_m) > MOST_SECTIONS_PER_SHEET:
        raise InputError(
            f"A spacing of {spacing_m:g} m gives {count:,.0f} cross-sections on one sheet, and the limit is "
            f"{MOST_SECTIONS_PER_SHEET:,}: use a wider spacing or fewer roads."
        )
    stations = stations_along(lines, lengths, spacing_m)
    left = metres[:, ::-1] * [-1, 1] / np.maximum(lengths, np.finfo(float).tiny)[:, None]
    return CrossSections(stations, multiply(np.linalg.inv(matrices)[cell], left)[stations.edges])
