"""A polygon layer as rings of points, each polygon still itself."""

from collections.abc import Sequence

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsRectangle

from ..arrays import Floats, mean_by
from ..geo.crs import Reprojector, same_crs
from ..geo.grid import Grid
from ..geo.outlines import Outlines
from ..geo.overlay import outline_in
from ..geo.plane import local_matrices
from ..geo.wkb import read_lines
from ..progress import Progress
from .feedback import reporting
from .inputs import VectorInput, wkt_of
from .road_layer import straight_wkb

STEPS_ACROSS = 100  # a long straight side is a curve in another CRS


def read_outlines(
    source: VectorInput, features: Sequence[QgsFeature], grid: Grid, reprojector: Reprojector, progress: Progress
) -> Outlines:
    """What reaches far from the grid is cut off, as the whole world has no place in most CRSs."""
    crs = wkt_of(source.crs)
    around = outline_in(grid, crs, reprojector)
    near = QgsRectangle(*np.fmin.reduce(around).tolist(), *np.fmax.reduce(around).tolist()).scaled(1.5)
    reprojected, step = not same_crs(crs, grid.crs), near.width() / STEPS_ACROSS
    shapes, areas = [], []
    for feature in reporting(features, len(features), progress):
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
    middles = [mean_by(rings.owners, axis, rings.count) for axis in rings.points[rings.firsts].T]
    scale = _area_scale(np.where(np.isnan(middles[0])[:, None], np.nanmean(around, axis=0), np.transpose(middles)), crs)
    moved = rings.with_points(grid.to_pixels(reprojector.move(rings.points, crs, grid.crs)))
    return Outlines(source.name, moved, np.array(areas) * scale)


def _area_scale(points: Floats, crs: str) -> Floats:
    return np.abs(np.linalg.det(local_matrices(points, crs))) if len(points) else np.empty(0)
