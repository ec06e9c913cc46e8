"""A polygon layer as arrays."""

import numpy as np

from ..errors import InputError
from ..geo.areas import Polygon, map_polygons
from ..geo.crs import Reprojector
from ..progress import Progress
from .inputs import VectorInput, wkt_of

VERTICES_AROUND = 100  # a long straight side is a curve in another CRS


def read_polygons(source: VectorInput, crs: str, reprojector: Reprojector, progress: Progress) -> list[Polygon]:
    polygons = []
    for feature in source.read(progress):
        geometry = feature.geometry()
        if geometry.area() > 0:
            geometry.convertToStraightSegment()
            geometry = geometry.densifyByDistance(geometry.length() / VERTICES_AROUND)
            geometry.convertToMultiType()
            polygons += geometry.asMultiPolygon()
    if not polygons:
        raise InputError(
            f"'{source.name}' has no polygons with any area: check the layer, its filter and its selection."
        )
    arrays = [[np.array([(at.x(), at.y()) for at in ring]) for ring in polygon] for polygon in polygons]
    return map_polygons(arrays, lambda points: reprojector.move(points, wkt_of(source.crs), crs))
