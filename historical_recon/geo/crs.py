"""Coordinate reference systems, which travel as WKT, and moving points between them."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal, osr

from ..arrays import Floats
from ..errors import InputError
from .gdal_errors import gdal_errors

POINTS_PER_CALL = 100_000  # GDAL answers with Python tuples, ten times the size of an array


class _Numbered(threading.local):
    _numbers = itertools.count(2)

    def __init__(self) -> None:
        self.number = next(self._numbers)


_this_thread = _Numbered()


def spatial_reference(wkt: str) -> osr.SpatialReference:
    """The CRS with x east and y north, as QGIS and geotransforms have it."""
    with gdal_errors(InputError, "A CRS cannot be read", "set the layer's CRS again"):
        reference = osr.SpatialReference(wkt)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def epsg_wkt(code: int) -> str:
    with gdal_errors(InputError, f"The CRS EPSG:{code} is unknown", "repair this installation of QGIS"):
        reference = osr.SpatialReference()
        reference.ImportFromEPSG(code)
        return str(reference.ExportToWkt(["FORMAT=WKT2"]))


def same_crs(first: str, second: str) -> bool:
    """Heights apart."""
    if first == second:
        return True
    one, other = spatial_reference(first), spatial_reference(second)
    for reference in (one, other):
        reference.StripVertical()
    return bool(one.IsSame(other))


def transformation_between(
    source: osr.SpatialReference | None, target: osr.SpatialReference | None, operation: Operation | None = None
) -> osr.CoordinateTransformation:
    """GDAL keeps transformations for reuse, and 3.10 crashes on one that it kept from a thread that has ended.

    A negative accuracy means none, and is part of the key they are kept under, so each thread gets its own.
    """
    options = osr.CoordinateTransformationOptions()
    options.SetDesiredAccuracy(-_this_thread.number)
    if operation:
        options.SetOperation(operation.pipeline, operation.reversed)
    return osr.CreateCoordinateTransformation(source, target, options)


def apply_transformation(transformation: osr.CoordinateTransformation, points: Floats) -> Floats:
    """Points that have no place in the target CRS come back as NaN."""
    moved = np.empty((len(points), 2))
    with osr.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
        for start in range(0, len(points), POINTS_PER_CALL):
            batch = slice(start, start + POINTS_PER_CALL)
            moved[batch] = np.array(transformation.TransformPoints(points[batch].tolist()))[:, :2]
    moved[~np.isfinite(moved).all(axis=1)] = np.nan
    return moved


@dataclass(frozen=True)
class Operation:
    """A PROJ pipeline that the user chose for one pair of CRSs."""

    pipeline: str
    reversed: bool = False


@dataclass(frozen=True)
class Reprojector:
    """Moves points by the user's datum transformation where there is one, and by PROJ's best otherwise."""

    operations: Mapping[tuple[str, str], Operation] = field(default_factory=dict)

    def move(self, points: Floats, source: str, target: str) -> Floats:
        if source == target:
            return points
        start, end = spatial_reference(source), spatial_reference(target)
        problem = f"There is no transformation from the CRS '{start.GetName()}' to '{end.GetName()}'"
        with gdal_errors(InputError, problem, "check each layer's CRS"):
            operation = self.operations.get((source, target))
            # QGIS's pipelines take x east and y north. Given the CRSs, GDAL would swap their axes.
            transformation = (
                transformation_between(None, None, operation) if operation else transformation_between(start, end)
            )
        return apply_transformation(transformation, points)
