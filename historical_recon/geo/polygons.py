"""Rings as OGR polygons, and as masks."""

from collections.abc import Callable, Sequence

import numpy as np
from osgeo import ogr

from ..arrays import Flags, Floats
from ..setup.packages import require

Polygon = Sequence[Floats]  # the outer ring, then the holes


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


def map_polygons(polygons: Sequence[Polygon], move: Callable[[Floats], Floats]) -> list[Polygon]:
    """The polygons with all their vertices moved in one call."""
    rings = [ring for polygon in polygons for ring in polygon]
    moved = iter(np.split(move(np.concatenate(rings)), np.cumsum([len(ring) for ring in rings])))
    return [[next(moved) for _ in polygon] for polygon in polygons]


def polygons_mask(polygons: Sequence[Polygon], shape: tuple[int, ...]) -> Flags:
    """The pixels whose centres lie in any polygon, and a fringe of half a pixel, so that neighbours leave no gap."""
    cv2, mask = require("cv2"), np.zeros(shape, np.uint8)
    for rings in polygons:
        placed = [ring[np.isfinite(ring).all(axis=1)] for ring in rings]
        if fixed := [
            np.round((ring - 0.5) * 16).clip(-(2**30), 2**30).astype(np.int32) for ring in placed if len(ring)
        ]:
            cv2.fillPoly(mask, fixed, 1, cv2.LINE_8, 4)
    return mask > 0


def ring_mask(ring: Floats, shape: tuple[int, ...]) -> Flags:
    return polygons_mask([[ring]], shape)


def _path(points: Floats, kind: int) -> ogr.Geometry:
    path = ogr.Geometry(kind)
    for x, y in points.tolist():
        path.AddPoint_2D(x, y)
    return path
