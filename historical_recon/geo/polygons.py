"""Rings to and from OGR polygons."""

import numpy as np
from osgeo import ogr

from ..arrays import Floats


def polygon(ring: Floats) -> ogr.Geometry:
    """Of an open ring."""
    shape = ogr.Geometry(ogr.wkbPolygon)
    shape.AddGeometry(_path(np.concatenate([ring, ring[:1]]), ogr.wkbLinearRing))
    return shape


def convex_hull(points: Floats) -> ogr.Geometry:
    return _path(points, ogr.wkbLineString).ConvexHull()


def ring_of(shape: ogr.Geometry) -> Floats:
    """A polygon's outer ring, closed."""
    return np.array(shape.GetGeometryRef(0).GetPoints())[:, :2]


def _path(points: Floats, kind: int) -> ogr.Geometry:
    path = ogr.Geometry(kind)
    for x, y in points.tolist():
        path.AddPoint_2D(x, y)
    return path
