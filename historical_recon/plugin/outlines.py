"""A polygon layer as rings of points, each polygon still itself."""

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsRectangle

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
from .road_layer import straight_wkb

STEPS_ACROSS = 100  # a long straight side is a curve in another CRS


def read_outlines(
    source: VectorInput, grid: Grid, reprojector: Reprojector, progress: Progress
) -> tuple[Outlines, list[QgsFeature]]:
    """What reaches far from the grid is cut off, as the whole world has no place in most CRSs."""
    features, crs = source.read(Stage(progress, 0, 0.5)), wkt_of(source.crs)
    if not features:
        raise InputError(f"'{source.name}' has no polygons: check the layer, its filter and its selection.")
    around = outline_in(grid, crs, reprojector)
    near = QgsRectangle(*np.fmin.reduce(around).tolist(), *np.fmax.reduce(around).tolist()).scaled(1.5)
    reprojected, step = not same_crs(crs, grid.crs), near.width() / STEPS_ACROSS
    shapes, areas = [], []
    for feature in reporting(features, len(features), Stage(progress, 0.5, 1)):
        geometry = feature.geometry()
        areas.append(max(geometry.area(), 0))
        if reprojected and not geometry.isEmpty():
            if not near.contains(geometry.boundingBox()):
                geometry.convertToStraightSegment()
                geometry = geometry.clipped(near)
            if geometry.length() > step:
                geometry = geometry.densifyByDistance(step)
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
