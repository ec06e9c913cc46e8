"""Rings as OGR polygons, and as masks."""

import numpy as np
from osgeo import ogr

from ..arrays import Flags, Floats
from ..setup.packages import require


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


def ring_mask(ring: Floats, shape: tuple[int, ...]) -> Flags:
    """The pixels whose centres lie in the ring, and a fringe of half a pixel, so that neighbours leave no gap."""
    cv2 = require("cv2")
    fixed = np.round((ring - 0.5) * 16).clip(-(2**30), 2**30).astype(np.int32)
    return np.asarray(cv2.fillPoly(np.zeros(shape, np.uint8), [fixed], 1, cv2.LINE_8, 4) > 0)


def _path(points: Floats, kind: int) -> ogr.Geometry:
    path = ogr.Geometry(kind)
    for x, y in points.tolist():
        path.AddPoint_2D(x, y)
    return path
