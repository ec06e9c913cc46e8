"""From a region's staircase of pixel edges to a footprint. Positions are in pixels, which are square."""

from __future__ import annotations

import numpy as np
from osgeo import ogr

from ..arrays import Floats
from ..geo.polygons import Polygon, polygon, rings_of

STAIR_TOLERANCE, WALL_TOLERANCE = 0.9, 1.4
SHORTEST_WALL = 2.0
LEAST_FIT = 0.8  # the IoU of a squared outline with the pixels, below which the building is not square


def outline(pixels: ogr.Geometry, least_hole: float, squared: bool) -> ogr.Geometry:
    """One valid polygon."""
    for number in range(pixels.GetGeometryCount() - 1, 0, -1):
        if pixels.GetGeometryRef(number).GetArea() < least_hole:
            pixels.RemoveGeometry(number)
    if squared and (square := _squared(pixels)):
        return square
    smooth = pixels.SimplifyPreserveTopology(STAIR_TOLERANCE)
    if smooth.IsValid():
        return smooth
    repaired = pixels.Buffer(0)
    return max(repaired, key=ogr.Geometry.GetArea).Clone() if repaired.GetGeometryName() != "POLYGON" else repaired


def _squared(pixels: ogr.Geometry) -> ogr.Geometry | None:
    rings = rings_of(pixels.SimplifyPreserveTopology(WALL_TOLERANCE))
    walls = np.diff(rings[0], axis=0) @ [1, 1j]
    # Four times the angle is the same for all four walls of a rectangle. Long walls are the surest.
    turn = np.exp(1j * np.angle((np.abs(walls) ** 2 * np.exp(4j * np.angle(walls))).sum()) / 4)
    rotation = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
    stepped = [_stepped(ring @ rotation) for ring in rings]
    candidates: list[Polygon] = [[ring for ring in stepped if ring is not None]] if stepped[0] is not None else []
    if len(rings) == 1:
        candidates.append([_rectangle(rings_of(pixels)[0] @ rotation, pixels.GetArea())])
    for candidate in candidates:
        shape = polygon(*(ring @ rotation.T for ring in candidate))
        if shape.IsValid():
            common = shape.Intersection(pixels).GetArea()
            if common >= LEAST_FIT * (shape.GetArea() + pixels.GetArea() - common):
                return shape
    return None


def _stepped(ring: Floats) -> Floats | None:
    """Each run of edges along one axis becomes a wall at their mean position. A closed ring in, an open one out."""
    steps, middles = np.abs(np.diff(ring, axis=0)), (ring[1:] + ring[:-1]) / 2
    edges = np.arange(len(steps))
    while len(edges):
        upright = steps[edges, 1] > steps[edges, 0]
        starts = upright != np.roll(upright, 1)
        if (count := int(starts.sum())) < 4:
            break
        wall, lengths = (np.cumsum(starts) - 1) % count, steps[edges].max(axis=1)
        across = np.where(upright, middles[edges, 0], middles[edges, 1])
        places = np.bincount(wall, across * lengths) / np.bincount(wall, lengths)
        spans = np.abs(np.roll(places, -1) - np.roll(places, 1))
        if spans.min() >= SHORTEST_WALL:
            pairs = np.column_stack([places, np.roll(places, -1)])
            return np.where(upright[starts][:, None], pairs, pairs[:, ::-1])
        edges = edges[wall != spans.argmin()]
    return None


def _rectangle(ring: Floats, area: float) -> Floats:
    low, high = ring.min(axis=0), ring.max(axis=0)
    half = (high - low) / 2 * np.sqrt(area / (high - low).prod())
    return (low + high) / 2 + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
