"""QGIS's layers as inputs that a background thread can read."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRectangle,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QVariant

from ..errors import InputError
from ..geo.containers import CONTAINER_SUFFIXES
from ..geo.crs import Operation, Reprojector
from ..geo.gdal_errors import reported_failures
from ..geo.raster import RasterSource, ValueRanges
from ..geo.staging import same_file
from ..progress import Progress
from .feedback import reporting

GEOMETRY_WORDS = {
    Qgis.GeometryType.Point: "points",
    Qgis.GeometryType.Line: "lines",
    Qgis.GeometryType.Polygon: "polygons",
}


@dataclass(frozen=True)
class Origin:
    """Where a layer is stored, if in a file."""

    label: str
    path: str = ""
    layer: str = ""  # empty for the whole file

    def is_overwritten_by(self, output: Origin) -> bool:
        if not self.path:
            return False
        mine, theirs = Path(self.path), Path(output.path)
        if {mine.suffix.lower(), theirs.suffix.lower()} <= {".shp", ".dbf"}:
            return same_file(mine.with_suffix(".dbf"), theirs.with_suffix(".dbf"))
        if theirs.suffix.lower() == ".shp" and mine.with_suffix(".prj").exists():  # another format's CRS file
            return same_file(mine.with_suffix(".prj"), theirs.with_suffix(".prj"))
        two_layers = mine.suffix.lower() in CONTAINER_SUFFIXES and self.layer and output.layer
        return same_file(mine, theirs) and not (two_layers and self.layer.lower() != output.layer.lower())


def origin_of(layer: QgsMapLayer) -> Origin:
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri(layer.providerType(), layer.source())
    path, name = parts.get("path") or "", parts.get("layerName") or ""
    if not os.path.exists(path):
        return Origin(layer.name())
    label = f"{Path(path).name}|{name}" if name else Path(path).name
    if not name and Path(path).suffix.lower() in CONTAINER_SUFFIXES:
        stored = registry.providerMetadata(layer.providerType()).querySublayers(path)
        name = stored[int(parts.get("layerId") or 0)].name() if stored else ""
    return Origin(label, path, name)


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return str(crs.toWkt(Qgis.CrsWktVariant.Preferred))


def plain(value: object) -> object:
    """None for the NULL of QGIS 3."""
    return None if isinstance(value, QVariant) else value


class VectorInput:
    def __init__(self, source: QgsProcessingFeatureSource, name: str) -> None:
        self._source, self._expected = source, source.featureCount()
        self.name, self.fields, self.wkb_type, self.crs = name, source.fields(), source.wkbType(), source.sourceCrs()
        self.geometry_type = QgsWkbTypes.geometryType(self.wkb_type)

    def having(self, geometry_type: Qgis.GeometryType) -> VectorInput:
        """This layer, once it is known to have such geometries and a CRS."""
        if self.geometry_type != geometry_type:
            needed, held = GEOMETRY_WORDS[geometry_type], GEOMETRY_WORDS.get(self.geometry_type, "no geometry")
            raise InputError(f"'{self.name}' holds {held}, and {needed} are needed: choose a layer of {needed}.")
        if not self.crs.isValid():
            raise InputError(
                f"The layer '{self.name}' has no CRS: set one in its layer properties, or assign one to it."
            )
        return self

    def field_index(self, name: str) -> int:
        index = int(self.fields.lookupField(name))
        if index < 0:
            raise InputError(f"'{self.name}' has no field '{name}': choose one of {', '.join(self.fields.names())}.")
        return index

    def read(self, progress: Progress, within: QgsRectangle | None = None) -> list[QgsFeature]:
        """Every feature, valid or not. They are kept, since a second pass may not give the same ones."""
        return list(self.stream(progress, within))

    def stream(self, progress: Progress, within: QgsRectangle | None = None) -> Iterator[QgsFeature]:
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        features = self._source.getFeatures(
            QgsFeatureRequest() if within is None else QgsFeatureRequest(within), unchecked
        )
        problem = f"'{self.name}' cannot be read to its end, and may be damaged or cut short"
        with reported_failures(InputError, problem, "copy or download it again"):
            yield from reporting(features, self._expected, progress)


def column(features: Iterable[QgsFeature], index: int) -> list[object]:
    return [plain(feature.attribute(index)) for feature in features]


def line_sublayer(path: str) -> str | None:
    """The source of a file's only line layer."""
    if not os.path.isfile(path):
        return None
    ogr = QgsProviderRegistry.instance().providerMetadata("ogr")
    layers = ogr.querySublayers(path, Qgis.SublayerQueryFlag.ResolveGeometryType)
    lines = [layer for layer in layers if QgsWkbTypes.geometryType(layer.wkbType()) == Qgis.GeometryType.Line]
    # OpenStreetMap's other line layer holds bus routes and the like.
    lines = [layer for layer in lines if layer.driverName() != "OSM" or layer.name() == "lines"]
    if len(lines) > 1:
        names = ", ".join(layer.name() for layer in lines)
        raise InputError(
            f"'{path}' has several line layers ({names}): name one, as in '{path}|layername={lines[0].name()}'."
        )
    return str(lines[0].uri()) if lines else None


def raster_source(layer: QgsMapLayer) -> RasterSource:
    if not isinstance(layer, QgsRasterLayer):
        raise InputError(f"'{layer.name()}' is not a raster: choose a scanned map or an image.")
    if layer.providerType() != "gdal":
        raise InputError(f"'{layer.name()}' is not a raster file: export the area you need as a GeoTIFF, and use that.")
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri("gdal", layer.source())
    options = tuple(parts.pop("openOptions", None) or ())
    path = registry.encodeUri("gdal", parts)
    path = os.path.abspath(path) if os.path.exists(path) else path
    nodata = tuple(_nodata_ranges(layer, band + 1) for band in range(layer.bandCount()))
    return RasterSource(path, wkt_of(layer.crs()) if layer.crs().isValid() else None, nodata, options)


def _nodata_ranges(layer: QgsRasterLayer, band: int) -> ValueRanges:
    provider = layer.dataProvider()
    ranges = [
        (-math.inf if math.isnan(span.min()) else span.min(), math.inf if math.isnan(span.max()) else span.max())
        for span in provider.userNoDataValues(band)
    ]
    if provider.sourceHasNoDataValue(band) and provider.useSourceNoDataValue(band):
        ranges.append((provider.sourceNoDataValue(band),) * 2)
    return tuple(ranges)


def project_reprojector(context: QgsCoordinateTransformContext, home: str, others: Iterable[str | None]) -> Reprojector:
    """The project's datum transformations between one CRS and several others, both ways."""
    operations = {}
    for other in {wkt for wkt in others if wkt}:
        for pair in ((home, other), (other, home)):
            source, target = (QgsCoordinateReferenceSystem.fromWkt(wkt) for wkt in pair)
            if pipeline := context.calculateCoordinateOperation(source, target):
                operations[pair] = Operation(pipeline, context.mustReverseCoordinateOperation(source, target))
    return Reprojector(operations)
