"""A polygon layer as arrays."""

import numpy as np
from qgis.core import Qgis, QgsRectangle

from ..arrays import Floats
from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.polygons import Polygon, map_polygons
from ..progress import Progress
from .inputs import VectorInput, wkt_of

VERTICES_AROUND = 100  # a long straight side is a curve in another CRS


def read_polygons(
    source: VectorInput, around: Floats, crs: str, reprojector: Reprojector, progress: Progress
) -> list[Polygon]:
    """In `crs`, and cut to the neighbourhood of the points `around`, as the whole world has no place in most CRSs."""
    places = reprojector.move(around, crs, wkt_of(source.crs))
    neighbourhood = QgsRectangle(*np.fmin.reduce(places).tolist(), *np.fmax.reduce(places).tolist()).scaled(1.5)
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
