"""One run's parameters, read on QGIS's main thread."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)

from ..errors import InputError, OutputError, ReconError
from ..geo.containers import files_behind
from ..geo.raster import RasterSource, Scan
from ..geo.staging import check_writable
from ..version import VERSION
from .destination import MAKERS_MARK, Destination, FileDestination
from .inputs import Origin, VectorInput, line_sublayer, origin_of, raster_source, wkt_of

YES, NO = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
SETTING_TYPES = ("number", "distance", "boolean", "enum", "field", "string")


@dataclass
class Call:
    """Read the inputs first: a destination is checked against those read so far, and records them."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    _inputs: list[tuple[str, Origin]] = field(default_factory=list)
    _parts: list[Origin] = field(default_factory=list)  # files that an input VRT is made of
    _outputs: list[Origin] = field(default_factory=list)

    def number(self, name: str) -> float:
        return float(self.algorithm.parameterAsDouble(self.parameters, name, self.context))

    def integer(self, name: str) -> int:
        return int(self.algorithm.parameterAsInt(self.parameters, name, self.context))

    def flag(self, name: str) -> bool:
        """QGIS takes any word but 'false' and '0' for yes."""
        if isinstance(typed := self.parameters.get(name), str) and typed.strip():
            if (word := typed.strip().lower()) not in YES + NO:
                raise InputError(f"{name} is '{typed}': give true or false.")
            return word in YES
        return bool(self.algorithm.parameterAsBoolean(self.parameters, name, self.context))

    def text(self, name: str) -> str:
        return str(self.algorithm.parameterAsString(self.parameters, name, self.context))

    def choice(self, name: str) -> str:
        return str(self.algorithm.parameterAsEnumString(self.parameters, name, self.context))

    def given(self, name: str) -> bool:
        return self.parameters.get(name) not in (None, "", [])

    def table(self, name: str, parameters: dict[str, Any] | None = None) -> VectorInput:
        """A vector layer of any geometry, or of none."""
        parameters = parameters or self.parameters
        source = self.algorithm.parameterAsSource(parameters, name, self.context)
        if source is None:
            raise InputError(_cannot_open(parameters.get(name), "vector layer"))
        value = parameters[name]
        value = getattr(value, "source", None) if isinstance(getattr(value, "source", None), QgsProperty) else value
        layer = self.algorithm.parameterAsVectorLayer({name: value}, name, self.context)
        origin = origin_of(layer) if layer else Origin(source.sourceName())
        self._note_input(name, origin, origin.path)
        return VectorInput(source, origin.label)

    def lines(self, name: str) -> VectorInput:
        """A line layer with a CRS. Of a file with several layers, such as OpenStreetMap's, the one with lines."""
        found = self.table(name)
        value = self.parameters[name]
        if found.geometry_type != Qgis.GeometryType.Line and isinstance(value, str) and (uri := line_sublayer(value)):
            self._inputs.pop()
            found = self.table(name, {name: uri})
        return found.having(Qgis.GeometryType.Line)

    def rasters(self, name: str) -> list[RasterSource]:
        value, sources = self.parameters.get(name), []
        for item in value if isinstance(value, list | tuple) else [value]:
            # One at a time, since QGIS drops from a list the files that it cannot open.
            layers = self.algorithm.parameterAsLayerList({name: item}, name, self.context)
            if not layers:
                raise _cannot_open_raster(item)
            sources += [self._take_raster(name, layer) for layer in layers]
        if not sources:
            raise InputError(f"No raster was chosen for {name}: choose at least one.")
        return sources

    def raster(self, name: str) -> RasterSource:
        value = self.parameters.get(name)
        layer = self.algorithm.parameterAsRasterLayer(self.parameters, name, self.context)
        if layer is None:
            raise _cannot_open_raster(value)
        return self._take_raster(name, layer)

    def layer(self, name: str) -> QgsMapLayer:
        """To learn its kind. Read it with `raster` or `table` after that."""
        layer = self.algorithm.parameterAsLayer(self.parameters, name, self.context)
        if layer is None:
            raise InputError(_cannot_open(self.parameters.get(name), "layer"))
        return layer

    def file(self, name: str) -> Path:
        path = Path(self.algorithm.parameterAsFile(self.parameters, name, self.context)).expanduser().absolute()
        self._inputs.append((name, Origin(path.name, str(path))))
        return path

    def crs(self, name: str) -> str:
        """WKT, or nothing if none is chosen."""
        value = self.parameters.get(name)
        if not self.given(name) or (isinstance(value, QgsCoordinateReferenceSystem) and not value.isValid()):
            return ""
        crs = self.algorithm.parameterAsCrs(self.parameters, name, self.context)
        if not crs.isValid():
            raise InputError(f"{name} is '{value}', which is no known CRS: give one such as EPSG:4326.")
        return wkt_of(crs)

    def destination(self, name: str) -> Destination:
        text, options = self._output_text(name)
        destination = Destination.parse(self.algorithm, name, text, options, self._provenance(), self.context)
        if target := destination.origin:
            self._claim(target)
        destination.check()
        return destination

    def file_destination(self, name: str, *suffixes: str) -> FileDestination:
        """For a raster, a report or another file that we write ourselves. The first suffix is the usual one."""
        path, options = self._claim_file(name, suffixes[0])
        if path.suffix.lower() not in suffixes:
            raise OutputError(f"'{path}' does not end in {' or '.join(suffixes)}, as {name} must: change its ending.")
        return FileDestination(
            name, self.algorithm.parameterDefinition(name).description(), path, options, self._provenance()
        )

    def optional_file_destination(self, name: str, *suffixes: str) -> FileDestination | None:
        return self.file_destination(name, *suffixes) if self.given(name) else None

    def folder_destination(self, name: str) -> FileDestination:
        path = Path(self._output_text(name)[0]).expanduser().resolve()
        if path.is_file():
            raise OutputError(f"'{path}' is a file, and {name} is a folder: choose another name.")
        for _, origin in self._inputs:
            if origin.path and Path(origin.path).resolve().is_relative_to(path):
                raise OutputError(f"'{path}' holds the input '{origin.label}': choose a new folder.")
        if not path.exists():
            check_writable(path)
        return FileDestination(name, "", path, None, self._provenance())

    def _output_text(self, name: str) -> tuple[str, QgsProcessingOutputLayerDefinition | None]:
        definition, value = self.algorithm.parameterDefinition(name), self.parameters.get(name)
        options = value if isinstance(value, QgsProcessingOutputLayerDefinition) else None
        value = options.sink if options else value
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self.context.expressionContext())[0]
        text = str(value or "TEMPORARY_OUTPUT")
        if text == "TEMPORARY_OUTPUT":
            text = definition.generateTemporaryDestination(self.context)
            if definition.type() == "rasterDestination" and len(sources := self._paths_of("INPUT")) == 1:
                text = str(Path(text).with_stem(sources[0].stem))  # a later step reads the sheet's name or the year
        return text, options

    def _paths_of(self, name: str) -> list[Path]:
        return [Path(origin.path) for given, origin in self._inputs if given == name and os.path.isfile(origin.path)]

    def _claim_file(self, name: str, usual_suffix: str) -> tuple[Path, QgsProcessingOutputLayerDefinition | None]:
        text, options = self._output_text(name)
        path = Path(text).expanduser().absolute()
        path = (path if path.suffix or path.is_dir() else path.with_suffix(usual_suffix)).resolve()
        self._claim(Origin(path.name, str(path)))
        check_writable(path)
        return path, options

    def _claim(self, target: Origin) -> None:
        for origin in (*(origin for _, origin in self._inputs), *self._parts):
            if origin.is_overwritten_by(target):
                raise OutputError(f"'{target.path}' would overwrite the input '{origin.label}': choose another name.")
        if any(other.is_overwritten_by(target) for other in self._outputs):
            raise OutputError(f"Two outputs would be written to '{target.path}': give each its own name.")
        self._outputs.append(target)

    def _take_raster(self, name: str, layer: QgsMapLayer) -> RasterSource:
        source = raster_source(layer)
        self._note_input(name, origin_of(layer), source.path)
        return source

    def _note_input(self, name: str, origin: Origin, path: str) -> None:
        self._inputs.append((name, origin))
        self._parts += [Origin(Path(file).name, file) for file in files_behind(path)]

    def optional_destination(self, name: str) -> Destination | None:
        return self.destination(name) if self.given(name) else None

    def check_all_outputs(self) -> None:
        """Against every input, for an algorithm that does not read them itself."""
        given = [one for one in self.algorithm.parameterDefinitions() if self.given(one.name())]
        for definition in given:
            if definition.type() == "file":
                self.file(definition.name())
            elif definition.type() == "source":
                self.table(definition.name())
            elif definition.type() in ("raster", "layer"):
                self._inputs.append((definition.name(), origin_of(self.layer(definition.name()))))
        for definition in given:
            if definition.type() == "sink":
                self.destination(definition.name())
            elif definition.isDestination():
                self._claim_file(definition.name(), f".{definition.defaultFileExtension()}")

    def explain_refusal(self) -> str | None:
        """Why QGIS refuses the parameters, where we can say more than 'incorrect value'."""
        for definition in self.algorithm.parameterDefinitions():
            name, value = definition.name(), self.parameters.get(definition.name())
            if not self.given(name) or definition.checkValueIsAcceptable(value, self.context):
                continue
            try:
                if definition.type() == "multilayer":
                    self.rasters(name)
                elif definition.type() == "source":
                    self.table(name)
                elif definition.type() == "raster":
                    self.raster(name)
                elif definition.type() == "layer":
                    self.layer(name)
            except ReconError as error:
                return str(error)
            if definition.type() in ("number", "distance"):
                least, most = definition.minimum(), definition.maximum()
                return f"{name} is '{value}': give a number from {least:.10g} to {most:.10g}."
            if definition.type() == "enum":
                return f"{name} is '{value}': choose one of {', '.join(definition.options())}."
        return None

    def _provenance(self) -> str:
        """File names without their folders, which would publish the user's name or a password."""
        settings = [f"{name}={origin.label}" for name, origin in self._inputs]
        for definition in self.algorithm.parameterDefinitions():
            if definition.type() in SETTING_TYPES and (value := self.text(definition.name())):
                settings.append(f"{definition.name()}={value}")
            elif definition.type() == "crs" and (wkt := self.crs(definition.name())):
                crs = QgsCoordinateReferenceSystem.fromWkt(wkt)
                settings.append(f"{definition.name()}={crs.authid() or crs.toProj()}")
        return f"{MAKERS_MARK} {VERSION}, {self.algorithm.name()}: {'; '.join(settings)}"


def _cannot_open_raster(value: object) -> InputError:
    if isinstance(value, str) and os.path.isfile(value):
        Scan(RasterSource(value))  # raises GDAL's reason
    return InputError(_cannot_open(value, "raster"))


def _cannot_open(value: object, kind: str) -> str:
    name = value.name() if isinstance(value, QgsMapLayer) else str(value)
    if os.path.exists(name.partition("|")[0]):
        return f"'{name}' cannot be opened as a {kind}, and may be damaged or of another kind: check the file."
    return f"The {kind} '{name}' was not found: check its name and folder."
