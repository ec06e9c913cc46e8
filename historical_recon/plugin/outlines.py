"""A polygon layer as rings of points, each polygon still itself."""

import numpy as np
from qgis.core import Qgis, QgsFeature

from ..errors import InputError
from ..geo.crs import Reprojector, same_crs
from ..geo.grid import Grid
from ..geo.outlines import Outlines
from ..geo.overlay import outline_in
from ..geo.plane import Plane, local_matrices
from ..geo.wkb import read_lines
from ..progress import Progress, Stage
from .feedback import reporting
from .inputs import VectorInput, wkt_of
from .polygons import Neighbourhood
from .road_layer import straight_wkb


def read_outlines(
    source: VectorInput, grid: Grid, reprojector: Reprojector, progress: Progress
) -> tuple[Outlines, list[QgsFeature]]:
    """What reaches far from the grid is cut off."""
    features, crs = source.read(Stage(progress, 0, 0.5)), wkt_of(source.crs)
    if not features:
        raise InputError(f"'{source.name}' has no polygons: check the layer, its filter and its selection.")
    near = Neighbourhood(outline_in(grid, crs, reprojector), crs)
    must_fit = near.is_by_180 or not same_crs(crs, grid.crs)
    shapes, areas = [], []
    for feature in reporting(features, len(features), Stage(progress, 0.5, 1)):
        geometry = feature.geometry()
        near.join_up(geometry)
        areas.append(max(geometry.area(), 0))
        if must_fit and not geometry.isEmpty():
            geometry = near.fit(geometry)
        shapes.append(straight_wkb(geometry, Qgis.GeometryType.Polygon))
    rings = read_lines(shapes)
    if not len(corners := rings.points[rings.firsts]):
        raise _elsewhere(source)
    scale = np.full(rings.count, abs(np.linalg.det(Plane.around(corners, crs).matrix)))  # for those cut away whole
    scale[rings.owners] = np.abs(np.linalg.det(local_matrices(corners, crs)))
    moved = rings.with_points(grid.to_pixels(reprojector.move(rings.points, crs, grid.crs)))
    if not len(moved.near(np.zeros(2), grid.size)[0]):
        raise _elsewhere(source)
    return Outlines(source.name, moved, np.array(areas) * scale), features


def _elsewhere(source: VectorInput) -> InputError:
    return InputError(
        f"No polygon of '{source.name}' lies in the area of the other inputs: check its CRS and its filter."
    )
