"""A polygon layer as arrays, or as shapes to burn."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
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

VERTICES_AROUND = 100  # a long straight side is a curve in another CRS


def read_polygons(
    source: VectorInput, around: Floats, crs: str, reprojector: Reprojector, progress: Progress
) -> list[Polygon]:
    """In `crs`, and cut to the neighbourhood of the points `around`, as the whole world has no place in most CRSs."""
    neighbourhood = _neighbourhood(reprojector.move(around, crs, wkt_of(source.crs)))
    polygons = []
    for feature in source.read(progress):
        geometry = feature.geometry()
        geometry.convertToStraightSegment()
        geometry = geometry.clipped(neighbourhood)
        if geometry.area() > 0:
            geometry = geometry.densifyByDistance(geometry.length() / VERTICES_AROUND)
            geometry.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
            geometry.convertToMultiType()
            polygons += geometry.asMultiPolygon()
    if not polygons:
        raise InputError(
            f"No polygon of '{source.name}' lies on the sheets: check its CRS, its filter and its selection."
        )
    arrays = [[np.array([(at.x(), at.y()) for at in ring]) for ring in polygon] for polygon in polygons]
    return map_polygons(arrays, lambda points: reprojector.move(points, wkt_of(source.crs), crs))


def _neighbourhood(places: Floats) -> QgsRectangle:
    return QgsRectangle(*np.fmin.reduce(places).tolist(), *np.fmax.reduce(places).tolist()).scaled(1.5)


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
        around = _neighbourhood(Reprojector().move(grid.to_map(grid.outline(8)), grid.crs, wkt_of(source.crs)))
        to_grid = QgsCoordinateTransform(source.crs, QgsCoordinateReferenceSystem.fromWkt(grid.crs), self._operations)
        longest_side, wkbs, boxes = around.width() / VERTICES_AROUND, [], []
        for feature in source.stream(progress, around) if around.isFinite() else ():
            geometry = feature.geometry()
            geometry.convertToStraightSegment()
            if geometry.length() > longest_side and not to_grid.isShortCircuited():
                geometry = geometry.clipped(around).densifyByDistance(longest_side)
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
