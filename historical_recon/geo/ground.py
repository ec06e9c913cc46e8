"""Metres on the ground, whatever the CRS."""

import numpy as np
from osgeo import osr

from ..arrays import Floats, Integers
from ..errors import InputError
from .crs import Reprojector, apply_transformation, epsg_wkt, spatial_reference, transformation_between
from .date_line import nearest_to
from .gdal_errors import gdal_errors
from .grid import Grid
from .lines import Lines

LENGTH_CELL_M = 1000.0  # a CRS's scale changes by about 0.01% within one
WGS_84 = 4326
PROBE_M = 10.0
EQUATOR_RADIUS_M = 6_378_137.0


def _nominal_metres_per_unit(reference: osr.SpatialReference) -> float:
    if reference.IsGeographic():
        return float(reference.GetAngularUnits() * reference.GetSemiMajor())
    return float(reference.GetLinearUnits())


def ground_matrices(points: Floats, crs: str, spherical: bool = False) -> Floats:
    """At each point, the 2 x 2 matrix that turns a step in the CRS into metres east and north."""
    reference = spatial_reference(crs)
    unit = _nominal_metres_per_unit(reference)
    if reference.IsLocal():
        return np.tile(unit * np.eye(2), (len(points), 1, 1))
    with gdal_errors(InputError, f"The CRS '{reference.GetName()}' has no ellipsoid", "set a map CRS on the layer"):
        geographic = reference.CloneGeogCS()
        geographic.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        to_angles = transformation_between(reference, geographic)
    step = PROBE_M / unit
    probes = points[:, None] + step * np.array([[0.5, 0], [0, 0.5], [-0.5, 0], [0, -0.5]])
    angles = apply_transformation(to_angles, probes.reshape(-1, 2)).reshape(-1, 4, 2) * geographic.GetAngularUnits()
    turn = (angles[:, :2] - angles[:, 2:] + np.pi) % (2 * np.pi) - np.pi
    latitude = angles[..., 1].mean(axis=1)
    latitude[np.abs(latitude) > np.pi / 2] = np.nan
    major = EQUATOR_RADIUS_M if spherical else geographic.GetSemiMajor()
    minor = major if spherical else geographic.GetSemiMinor()
    normal = major**2 / np.hypot(major * np.cos(latitude), minor * np.sin(latitude))
    radii = np.column_stack([normal * np.cos(latitude), normal**3 * minor**2 / major**4])
    return np.asarray(turn.transpose(0, 2, 1) * radii[:, :, None] / step)


def _pixel_matrix(grid: Grid, pixel: Floats) -> Floats:
    """Turns a step in pixels, at one place, into metres east and north."""
    return ground_matrices(grid.to_map(pixel)[None], grid.crs)[0] @ grid.matrix


def pixel_metres(grid: Grid) -> float:
    """The side of a square of one pixel's ground area, at the centre."""
    return float(np.sqrt(abs(np.linalg.det(_pixel_matrix(grid, grid.size / 2)))))


def pixel_sides(grid: Grid, pixel: Floats) -> Floats:
    """The ground width and height of the pixels at one place, in metres."""
    return np.hypot(*_pixel_matrix(grid, pixel))


def bounds_in_degrees(grid: Grid) -> tuple[float, ...]:
    """West, south, east and north; nothing for a CRS that is not on the globe."""
    if spatial_reference(grid.crs).IsLocal():
        return ()
    outline = Reprojector().move(grid.to_map(grid.outline(8)), grid.crs, epsg_wkt(WGS_84))
    return tuple(np.round([*outline.min(axis=0), *outline.max(axis=0)], 6).tolist())


def cells_of(points: Floats, crs: str, cell_m: float, anchor: Floats) -> tuple[Floats, Integers]:
    """The centres of the occupied cells of a grid with one cell centred on `anchor`, and each point's cell."""
    cell = cell_m / _nominal_metres_per_unit(spatial_reference(crs))
    cells = np.round((points - anchor) / cell)
    distinct, which = np.unique(cells[:, 0] + 1j * cells[:, 1], return_inverse=True)
    return anchor + cell * np.column_stack([distinct.real, distinct.imag]), which


def multiply(matrices: Floats, vectors: Floats) -> Floats:
    """Each vector times its own matrix."""
    return np.asarray(matrices[:, :, 0] * vectors[:, :1] + matrices[:, :, 1] * vectors[:, 1:])


def edge_lengths(lines: Lines, crs: str) -> Floats:
    """Each edge's length in metres."""
    steps = nearest_to(0, lines.steps(), crs)
    centres, cell = cells_of(lines.points[lines.edges] + steps / 2, crs, LENGTH_CELL_M, np.zeros(2))
    return np.hypot(*multiply(ground_matrices(centres, crs)[cell], steps).T)


def ground_lengths(lines: Lines, crs: str) -> Floats:
    """Each line's length in metres; NaN where it lies outside what the CRS can describe."""
    lengths = edge_lengths(lines, crs)
    return np.bincount(lines.owners[lines.point_parts[lines.edges]], lengths, lines.count).astype(float)
