"""A polygon layer as arrays, or as shapes to burn."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsRectangle,
)

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.grid import Grid
from ..geo.polygons import Polygon, map_polygons
from ..geo.shapes import Shapes
from ..progress import Progress
from .call import Call
from .inputs import VectorInput, wkt_of

STEPS_ACROSS = 100  # a long straight side is a curve in another CRS


def neighbourhood(places: Floats) -> QgsRectangle:
    return QgsRectangle(*np.fmin.reduce(places).tolist(), *np.fmax.reduce(places).tolist()).scaled(1.5)


def fit_to_reproject(geometry: QgsGeometry, near: QgsRectangle) -> QgsGeometry:
    """With short, straight sides, and cut to `near`, as the whole world has no place in most CRSs."""
    geometry.convertToStraightSegment()
    if not near.contains(geometry.boundingBox()):
        geometry = geometry.clipped(near)
    step = near.width() / STEPS_ACROSS
    return geometry.densifyByDistance(step) if geometry.length() > step else geometry


def read_polygons(
    source: VectorInput, around: Floats, crs: str, reprojector: Reprojector, progress: Progress
) -> list[Polygon]:
    """In `crs`, and cut to the neighbourhood of the points `around`."""
    near = neighbourhood(reprojector.move(around, crs, wkt_of(source.crs)))
    polygons = []
    for feature in source.read(progress):
        geometry = fit_to_reproject(feature.geometry(), near)
        if geometry.area() > 0:
            geometry.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
            geometry.convertToMultiType()
            polygons += geometry.asMultiPolygon()
    if not polygons:
        raise InputError(
            f"No polygon of '{source.name}' lies on the sheets: check its CRS, its filter and its selection."
        )
    arrays = [[np.array([(at.x(), at.y()) for at in ring]) for ring in polygon] for polygon in polygons]
    return map_polygons(arrays, lambda points: reprojector.move(points, wkt_of(source.crs), crs))


class PolygonInput:
    def __init__(self, call: Call, name: str) -> None:
        self._source = call.table(name).having(Qgis.GeometryType.Polygon)
        self._operations = QgsCoordinateTransformContext(call.context.transformContext())
        self.name = self._source.name

    @classmethod
    def optional(cls, call: Call, name: str) -> PolygonInput | None:
        return cls(call, name) if call.given(name) else None

    def over(self, grid: Grid, raster_name: str, progress: Progress) -> Shapes:
        """Those that may lie on the grid, in its CRS."""
        source = self._source
        around = neighbourhood(Reprojector().move(grid.to_map(grid.outline(8)), grid.crs, wkt_of(source.crs)))
        to_grid = QgsCoordinateTransform(source.crs, QgsCoordinateReferenceSystem.fromWkt(grid.crs), self._operations)
        wkbs, boxes = [], []
        for feature in source.stream(progress, around) if around.isFinite() else ():
            geometry = feature.geometry()
            if to_grid.isShortCircuited():
                geometry.convertToStraightSegment()
            else:
                geometry = fit_to_reproject(geometry, around)
            try:
                geometry.transform(to_grid)
            except QgsCsException:
                continue  # so it is far from the grid
            if not geometry.isEmpty():
                box = geometry.boundingBox()
                wkbs.append(bytes(geometry.asWkb()))
                boxes.append((box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()))
        shapes = Shapes(wkbs, np.array(boxes).reshape(-1, 4))
        if not len(shapes.near(grid, grid.window)):
            raise InputError(
                f"No polygon of '{self.name}' lies on '{raster_name}': check its CRS, its filter and its selection."
            )
        return shapes
