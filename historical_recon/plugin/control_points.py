"""The parameters by which `warp` and `findgcps` take control points, and reading them from a file or a layer."""

from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
)

from ..errors import InputError
from ..geo.crs import same_crs
from ..geo.raster import Scan
from ..georeference.point_files import read_point_file
from ..georeference.point_tables import find_columns, points_of_table
from ..georeference.points import ControlPoints
from ..georeference.scan_positions import embedded_points, locate
from .call import Call
from .feedback import Feedback
from .inputs import VectorInput, plain, wkt_of

LAYER_SUFFIXES = (".gpkg", ".shp", ".geojson", ".fgb", ".sqlite", ".gml", ".kml")


class PointsInput:
    def __init__(self, call: Call) -> None:
        self.crs, self._units = call.crs("CRS"), call.choice("SOURCE_UNITS")
        self._from: Path | VectorInput | None = None
        if call.given("GCPS") and call.given("GCP_LAYER"):
            raise InputError("Control points are given both as GCPS and as GCP_LAYER: clear one of them.")
        if call.given("GCP_LAYER"):
            self._from = call.table("GCP_LAYER")
        elif call.given("GCPS"):
            is_layer = call.text("GCPS").partition("|")[0].lower().endswith(LAYER_SUFFIXES)
            self._from = call.table("GCPS") if is_layer else call.file("GCPS")

    @property
    def given(self) -> bool:
        return self._from is not None

    def read(self, scan: Scan, feedback: Feedback) -> ControlPoints | None:
        """Located on the scan, and with a CRS. Where none are given, the scan's own, if it has any."""
        scan_name = PurePath(scan.source.path).name
        if isinstance(self._from, Path):
            points: ControlPoints | None = read_point_file(self._from, scan_name)
        else:
            points = _read_layer(self._from, scan_name, feedback) if self._from else embedded_points(scan)
        if points is None:
            return None
        if points.crs and self.crs and not same_crs(points.crs, self.crs):
            feedback.warn(f"'{points.name}' states its own CRS, so its coordinates are read in that and not in CRS.")
        with_crs = points.with_crs(self.crs)
        if not points.crs and with_crs.crs != self.crs:
            feedback.warn(
                f"The longitudes and latitudes of '{points.name}' are taken as WGS 84. If they were read off an old "
                "map's margin, choose its own geographic CRS as CRS, or it may lie hundreds of metres off."
            )
        return locate(with_crs, scan, self._units)


def _read_layer(layer: VectorInput, scan_name: str, feedback: Feedback) -> ControlPoints:
    header = layer.fields.names()
    if layer.geometry_type != Qgis.GeometryType.Point:
        raise InputError(f"'{layer.name}' holds no points: choose a layer of control points.")
    if (columns := find_columns(header, has_geometry=True)) is None:
        raise InputError(f"'{layer.name}' has no fields for positions on the scan: add 'col' and 'row', in pixels.")
    features = layer.read(feedback.stage(0, 0))
    cells = [[plain(value) for value in feature.attributes()] for feature in features]
    places = np.array([_place(feature) for feature in features]).reshape(-1, 2)
    points = points_of_table(layer.name, header, cells, columns, scan_name, places)
    return replace(points, crs=wkt_of(layer.crs) if layer.crs.isValid() else "")


def _place(feature: QgsFeature) -> tuple[float, float]:
    vertices = list(feature.geometry().vertices())
    return (vertices[0].x(), vertices[0].y()) if len(vertices) == 1 else (np.nan, np.nan)
