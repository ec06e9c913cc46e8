"""Rings as OGR polygons, and as masks."""

import struct
from collections.abc import Callable, Sequence

import numpy as np
from osgeo import ogr

from ..arrays import Flags, Floats
from ..setup.packages import require
from .wkb import write_path

Polygon = Sequence[Floats]  # the outer ring, then the holes


def write_polygon(rings: Polygon) -> bytes:
    """Closed rings as well-known binary."""
    parts = (struct.pack("<I", len(ring)) + ring.astype("<f8").tobytes() for ring in rings)
    return struct.pack("<BII", 1, ogr.wkbPolygon, len(rings)) + b"".join(parts)


def polygon(*rings: Floats) -> ogr.Geometry:
    """Of open rings."""
    return ogr.CreateGeometryFromWkb(write_polygon([np.concatenate([ring, ring[:1]]) for ring in rings]))


def convex_hull(points: Floats) -> ogr.Geometry:
    return ogr.CreateGeometryFromWkb(write_path(points)).ConvexHull()


def rings_of(shape: ogr.Geometry) -> list[Floats]:
    """A polygon's rings, closed."""
    return [np.array(shape.GetGeometryRef(number).GetPoints())[:, :2] for number in range(shape.GetGeometryCount())]


def ring_of(shape: ogr.Geometry) -> Floats:
    """The outer one."""
    return rings_of(shape)[0]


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
