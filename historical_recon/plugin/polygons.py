"""A polygon layer as arrays, or as shapes to burn."""

from __future__ import annotations

import math

import numpy as np
from qgis.core import (
    Qgis,
    QgsAbstractGeometryTransformer,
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
from ..geo.date_line import in_one_piece, world_width
from ..geo.grid import Grid
from ..geo.overlay import outline_in
from ..geo.polygons import Polygon, map_polygons
from ..geo.shapes import Shapes
from ..progress import Progress
from .call import Call
from .inputs import VectorInput, wkt_of

WIDEST_ACROSS_180 = 1 / 8  # of the world: a wider ring is meant to go the long way round
PACIFIC = 1 / 8  # of the world: layers count on so far past 180°, as New Zealand's do for the Chatham Islands
STEPS_ACROSS = 100  # a long straight side is a curve in another CRS


class _Beside(QgsAbstractGeometryTransformer):
    """Moves each vertex by the way round the world that is nearest to `x`."""

    def __init__(self, x: float, world: float) -> None:
        super().__init__()
        self._x, self._world = x, world

    def transformPoint(self, x: float, y: float, z: float, m: float) -> tuple[bool, float, float, float, float]:
        return True, x - round((x - self._x) / self._world) * self._world, y, z, m


class Neighbourhood:
    """A box around some places, in a layer's CRS. It, or the layer, may count on past 180°."""

    def __init__(self, places: Floats, crs: str) -> None:
        places, world = in_one_piece(places, crs), world_width(crs)
        self._box = box = QgsRectangle(*np.fmin.reduce(places).tolist(), *np.fmax.reduce(places).tolist()).scaled(1.5)
        self._is_past_180 = box.width() < world / 2 < max(-box.xMinimum(), box.xMaximum())
        self.is_by_180 = box.width() < world / 2 < max(PACIFIC * world - box.xMinimum(), box.xMaximum())
        self.to_search = QgsRectangle(-world, box.yMinimum(), world, box.yMaximum()) if self.is_by_180 else box
        self._world = world

    def bring_near(self, geometry: QgsGeometry) -> None:
        """Count each vertex on past 180°, if the box does."""
        if self._is_past_180:
            geometry.get().transform(_Beside(self._box.center().x(), self._world))

    def join_up(self, geometry: QgsGeometry) -> None:
        """QGIS leaves a ring that it reprojects across 180° with sides that jump round the world."""
        if self._is_past_180 and geometry.boundingBox().width() > self._world / 2:
            x = np.array([vertex.x() for vertex in geometry.vertices()])
            if 0 < np.ptp(x % self._world) < WIDEST_ACROSS_180 * self._world:
                self.bring_near(geometry)

    def fit(self, geometry: QgsGeometry) -> QgsGeometry:
        """With short, straight sides, and cut to the box, as the whole world has no place in most CRSs."""
        geometry.convertToStraightSegment()
        if self.is_by_180:
            self.join_up(geometry)
            beyond = QgsGeometry(geometry)
            beyond.translate(math.copysign(self._world, self._box.center().x()), 0)
            parts = [side.clipped(self._box) for side in (geometry, beyond)]
            geometry = QgsGeometry.collectGeometry([part for part in parts if not part.isEmpty()])
        elif not self._box.contains(geometry.boundingBox()):
            geometry = geometry.clipped(self._box)
        step = self._box.width() / STEPS_ACROSS
        return geometry.densifyByDistance(step) if geometry.length() > step else geometry


def read_polygons(
    source: VectorInput, around: Floats, crs: str, reprojector: Reprojector, progress: Progress
) -> list[Polygon]:
    """In `crs`, and cut to the neighbourhood of the points `around`."""
    near = Neighbourhood(reprojector.move(around, crs, wkt_of(source.crs)), wkt_of(source.crs))
    polygons = []
    for feature in source.read(progress):
        geometry = near.fit(feature.geometry())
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
        near, on_grid = (
            Neighbourhood(outline_in(grid, crs, Reprojector()), crs) for crs in (wkt_of(source.crs), grid.crs)
        )
        to_grid = QgsCoordinateTransform(source.crs, QgsCoordinateReferenceSystem.fromWkt(grid.crs), self._operations)
        wkbs, boxes = [], []
        for feature in source.stream(progress, near.to_search) if near.to_search.isFinite() else ():
            geometry = feature.geometry()
            if to_grid.isShortCircuited() and not on_grid.is_by_180:
                geometry.convertToStraightSegment()
            else:
                geometry = near.fit(geometry)
            try:
                geometry.transform(to_grid)
            except QgsCsException:
                continue  # so it is far from the grid
            if not geometry.isEmpty():
                on_grid.bring_near(geometry)
                box = geometry.boundingBox()
                wkbs.append(bytes(geometry.asWkb()))
                boxes.append((box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()))
        shapes = Shapes(wkbs, np.array(boxes).reshape(-1, 4))
        if not len(shapes.near(grid, grid.window)):
            raise InputError(
                f"No polygon of '{self.name}' lies on '{raster_name}': check its CRS, its filter and its selection."
            )
        return shapes
