"""Write a run's output layers: all are drafted before any takes its place."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsLayerMetadata,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsVectorFileWriter,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType
from qgis.PyQt.QtXml import QDomDocument

from ..delimited import as_text
from ..errors import OutputError
from ..geo.containers import feature_counts, is_existing_container, readable_features, replace_layer
from ..geo.staging import publish, staged
from ..progress import Progress, Stage
from .destination import MAKERS_MARK, Destination, load_on_completion
from .feedback import Feedback, reporting
from .inputs import column, plain
from .styles import Style, style_on_load
from .table import TEXT, Table

NESTED_TYPES = (QMetaType.Type.QVariantMap, QMetaType.Type.QVariantList, QMetaType.Type.QStringList)
SHAPEFILE_NAME_LENGTH = 10
WITHOUT_GEOMETRY, IN_DEGREES = (".csv", ".xlsx", ".ods"), (".kml", ".geojsonl")


@dataclass(frozen=True, eq=False)
class Output:
    destination: Destination
    table: Table
    style: Style

    @property
    def count(self) -> int:
        return len(self.table.columns[0].values)


def write_outputs(outputs: Sequence[Output], feedback: Feedback, progress: Progress) -> dict[str, str]:
    """Returns each output's source, by parameter."""
    results, drafts = {}, []
    files_first = sorted(outputs, key=lambda output: output.destination.path is None)
    with ExitStack() as stack:
        for number, output in enumerate(files_first):
            destination, stage = output.destination, Stage.nth(progress, number, len(outputs))
            if destination.path is None or destination.appends:
                results[destination.parameter] = _write_through_qgis(output, feedback, stage)
            else:
                draft = stack.enter_context(staged(destination.path))
                _write_draft(output, draft, feedback, stage)
                drafts.append((destination, draft, destination.path))
        progress.advance(1)
        for destination, draft, path in drafts:
            results[destination.parameter] = _put_in_place(destination, draft, path, feedback.context)
    for output in outputs:
        style_on_load(feedback.context, results[output.destination.parameter], output.style)
    return results


def _fields(output: Output, feedback: Feedback) -> QgsFields:
    short_names = output.destination.driver == "ESRI Shapefile"
    if short_names:
        feedback.info("A shapefile cuts field names at 10 characters and text at 254. A GeoPackage keeps all.")
    fields, renamed = output.table.output_fields(SHAPEFILE_NAME_LENGTH if short_names else None)
    for old, new in renamed.items():
        feedback.info(f"The input's field '{old}' is kept as '{new}', since its name is taken.")
    return fields


def _metadata(destination: Destination) -> QgsLayerMetadata:
    metadata = QgsLayerMetadata()
    metadata.setAbstract(destination.provenance)
    return metadata


def _has_foreign_metadata(path: Path) -> bool:
    """Files that differ only in their ending share one sidecar."""
    sidecar = path.with_suffix(".qmd")
    return sidecar.exists() and MAKERS_MARK.encode() not in sidecar.read_bytes()


def _save_metadata(destination: Destination, sidecar: Path) -> None:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    document.appendChild(root)
    _metadata(destination).writeMetadataXml(root, document)
    sidecar.write_text(document.toString(), encoding="utf-8")


def _fill(sink: QgsFeatureSink, features: Iterable[QgsFeature], where: object) -> None:
    if (
        not all(sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert) for feature in features)
        or not sink.flushBuffer()
    ):
        raise _unwritten(where, sink.lastError())


def _unwritten(where: object, reason: str) -> OutputError:
    reason = " ".join(reason.split())
    return OutputError(
        f"'{where}' cannot be written ({reason}): check that the disk has room, or write a GeoPackage elsewhere."
    )


def _write_through_qgis(output: Output, feedback: Feedback, progress: Progress) -> str:
    destination, table = output.destination, output.table
    parameters = {destination.parameter: destination.options or destination.text}
    try:
        sink, source = destination.algorithm.parameterAsSink(
            parameters, destination.parameter, feedback.context, _fields(output, feedback), table.wkb_type, table.crs
        )
    except QgsProcessingException as error:
        raise OutputError(str(error)) from error
    _fill(sink, reporting(table.rows(), output.count, progress), destination.parameter)
    if layer := feedback.context.temporaryLayerStore().mapLayer(source):
        layer.setMetadata(_metadata(destination))
    return str(source)


def _write_draft(output: Output, draft: Path, feedback: Feedback, progress: Progress) -> None:
    destination, table, fields = output.destination, output.table, _fields(output, feedback)
    if table.wkb_type != Qgis.WkbType.NoGeometry:
        if draft.suffix.lower() in WITHOUT_GEOMETRY:
            feedback.info(f"'{draft.name}' gets the attributes alone. A GeoPackage keeps the geometry too.")
        if draft.suffix.lower() in IN_DEGREES and not table.crs.isValid():
            raise OutputError(f"'{draft.name}' must be in degrees, and the input has no CRS: write a GeoPackage.")
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = destination.driver, "UTF-8"
    options.layerName = destination.named_layer or draft.stem
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(destination.driver)
    rows = reporting(table.rows(), output.count, progress)
    if destination.driver == "GPKG":
        options.layerOptions = [*_geopackage_columns(table, fields), f"DESCRIPTION={destination.provenance}"]
    else:
        defaults = QgsVectorFileWriter.defaultLayerOptions(destination.driver)
        options.layerOptions = [option.replace("LAUNDER=YES", "LAUNDER=NO") for option in defaults]  # keeps names
        options.layerOptions += ["SPATIAL_INDEX=NO"] * (destination.driver == "FlatGeobuf")  # it bars empty lines
        if not _has_foreign_metadata(draft.parents[1] / draft.name):
            _save_metadata(destination, draft.with_suffix(".qmd"))
        rows = _lists_as_text(rows, fields)
    writer = QgsVectorFileWriter.create(
        str(draft), fields, table.wkb_type, table.crs, feedback.context.transformContext(), options
    )
    try:
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise _unwritten(destination.path, writer.errorMessage())
        _fill(writer, _formulas_as_text(rows) if destination.driver == "CSV" else rows, destination.path)
    finally:
        sip.delete(writer)  # closes the file, even while a traceback holds the writer
    # The writer commits as it closes, and does not say if that fails.
    if (written := readable_features(draft)) < output.count:
        raise _unwritten(destination.path, f"only {written} of {output.count} features were stored")


def _geopackage_columns(table: Table, fields: QgsFields) -> list[str]:
    """Names for the key and the geometry that no attribute has. A `fid` that is a true key stays the key."""
    taken = {name.lower() for name in fields.names()}
    if "fid" in taken:
        keys = column(table.features, fields.lookupField("fid"))
        if all(type(key) is int and key >= 0 for key in keys) and len(set(keys)) == len(keys):
            taken.remove("fid")

    def unused(name: str) -> str:
        return unused(f"out_{name}") if name in taken else name

    return [f"FID={unused('fid')}", f"GEOMETRY_NAME={unused('geom')}"]


def _lists_as_text(features: Iterable[QgsFeature], fields: QgsFields) -> Iterator[QgsFeature]:
    """Lists and objects become JSON, which every format can hold. `fields` is changed at once, to match."""
    nested = [index for index, field in enumerate(fields) if field.type() in NESTED_TYPES]
    for index in nested:
        fields[index] = QgsField(fields[index].name(), TEXT)

    def as_json(feature: QgsFeature) -> QgsFeature:
        for index in nested:
            if (value := plain(feature.attribute(index))) is not None:
                feature.setAttribute(index, json.dumps(value, ensure_ascii=False, default=lambda _: None))
        return feature

    return map(as_json, features)


def _formulas_as_text(features: Iterable[QgsFeature]) -> Iterator[QgsFeature]:
    for feature in features:
        for index, value in enumerate(feature.attributes()):
            if isinstance(value, str):
                feature.setAttribute(index, as_text(value))
        yield feature


def _put_in_place(destination: Destination, draft: Path, path: Path, context: QgsProcessingContext) -> str:
    name, source = destination.named_layer or path.stem, str(path)
    if is_existing_container(path):
        replace_layer(draft, path, name)
        if len(feature_counts(path)) > 1:
            source = f"{path}|layername={name}"
    else:
        publish(draft, path)
    if destination.named_layer:
        source = f"{path}|layername={name}"
    title = destination.algorithm.parameterDefinition(destination.parameter).description()
    load_on_completion(
        context, source, destination.parameter, title, destination.options, QgsProcessingUtils.LayerHint.Vector
    )
    return source
