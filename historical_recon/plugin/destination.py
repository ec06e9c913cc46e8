"""Where an output goes, as the user typed or chose it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ..errors import OutputError
from ..geo.containers import feature_counts, is_existing_container
from ..geo.staging import check_writable
from .inputs import Origin
from .styles import Style, style_on_load

MAKERS_MARK = "Made by Historical Reconstruction"
# Others lose attributes, or have no NULL and would turn "unknown" into "later".
VECTOR_FORMATS = ("gpkg", "shp", "geojson", "geojsonl", "fgb", "sqlite", "gml", "kml", "parquet", "csv", "xlsx", "ods")
WORKBOOKS = (".xlsx", ".ods")
PROVIDER_PREFIX = re.compile(r"\w{3,}:")  # memory:, postgres: and so on, but not C:


@dataclass(frozen=True, eq=False)
class Destination:
    algorithm: QgsProcessingAlgorithm
    parameter: str
    text: str
    options: QgsProcessingOutputLayerDefinition | None  # what the dialog adds: loading, appending
    provenance: str
    path: Path | None = None  # None where QGIS writes it: in memory, in a database, or appending
    named_layer: str = ""

    @classmethod
    def parse(
        cls,
        algorithm: QgsProcessingAlgorithm,
        parameter: str,
        text: str,
        options: QgsProcessingOutputLayerDefinition | None,
        provenance: str,
        context: QgsProcessingContext,
    ) -> Destination:
        if text.startswith("ogr:"):
            uri = QgsDataSourceUri(text.removeprefix("ogr:"))
            file, layer = uri.database() or text.removeprefix("ogr:"), uri.table()
        elif PROVIDER_PREFIX.match(text):
            return cls(algorithm, parameter, text, options, provenance)
        else:
            parts = QgsProviderRegistry.instance().decodeUri("ogr", text)
            file, layer = text.partition("|")[0], parts.get("layerName") or ""
        path = Path(file).expanduser().absolute()
        if not path.suffix and not path.is_dir():
            path = path.with_suffix(f".{context.preferredVectorFormat()}")
        return cls(algorithm, parameter, text, options, provenance, path.resolve(), layer)

    @property
    def appends(self) -> bool:
        return bool(self.options and self.options.useRemapping())

    @property
    def origin(self) -> Origin | None:
        return Origin(self.path.name, str(self.path), self.named_layer) if self.path else None

    @property
    def driver(self) -> str:
        return str(QgsVectorFileWriter.driverForExtension(self.path.suffix.lower())) if self.path else ""

    def check(self) -> None:
        if self.path is None:
            return
        check_writable(self.path)
        suffix = self.path.suffix.lower()
        if not self.driver or suffix[1:] not in VECTOR_FORMATS:
            raise OutputError(
                f"'{self.path}' is not in a vector format that keeps every field: end the name with .gpkg."
            )
        if is_existing_container(self.path):
            feature_counts(self.path)
        elif self.path.exists() and (self.named_layer or suffix in WORKBOOKS):
            others = feature_counts(self.path).keys() - {self.named_layer or self.path.stem}
            if others:
                raise OutputError(
                    f"Writing to '{self.path}' would delete its layer '{min(others)}': choose a new name."
                )


@dataclass(frozen=True, eq=False)
class FileDestination:
    parameter: str
    title: str
    path: Path
    options: QgsProcessingOutputLayerDefinition | None
    provenance: str

    def load_raster_on_completion(self, context: QgsProcessingContext, style: Style | None = None) -> None:
        load_on_completion(
            context, str(self.path), self.parameter, self.title, self.options, QgsProcessingUtils.LayerHint.Raster
        )
        if style:
            style_on_load(context, str(self.path), style)


def load_on_completion(
    context: QgsProcessingContext,
    source: str,
    parameter: str,
    title: str,
    options: QgsProcessingOutputLayerDefinition | None,
    hint: QgsProcessingUtils.LayerHint,
) -> None:
    if options and options.destinationProject:
        name = options.destinationName or title
        details = QgsProcessingContext.LayerDetails(name, options.destinationProject, parameter, hint)
        context.addLayerToLoadOnCompletion(source, details)
