"""Parameters that take several layers or either kind, and what a feature source does not tell of its layer."""

import re

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
)

from ..errors import InputError
from ..geo.crs import Reprojector
from ..geo.raster import RasterSource
from ..growth.years import Named
from .call import Call
from .destination import MAKERS_MARK
from .inputs import VectorInput, origin_of, project_reprojector, wkt_of


def layer_behind(call: Call, name: str, value: object) -> QgsMapLayer | None:
    source = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
    return call.algorithm.parameterAsVectorLayer({name: source}, name, call.context)


def items_of(call: Call, name: str) -> list[object]:
    value = call.parameters.get(name) if call.given(name) else []
    return list(value) if isinstance(value, list | tuple) else [value]


def named(layer: QgsMapLayer) -> Named:
    origin = origin_of(layer)
    return Named(origin.label, layer.name(), origin.path)


def raster_names(call: Call, name: str) -> list[Named]:
    """In the order of `call.rasters`."""
    lists = (call.algorithm.parameterAsLayerList({name: item}, name, call.context) for item in items_of(call, name))
    return [named(layer) for layers in lists for layer in layers]


def line_layers(call: Call, name: str) -> list[tuple[VectorInput, Named]]:
    """Every layer of a parameter that takes several."""
    if not call.given(name):
        raise InputError(f"No layer was chosen for {name}: choose at least one.")
    found = []
    for item in items_of(call, name):
        source = call.table(name, {name: item}).having(Qgis.GeometryType.Line)
        layer = layer_behind(call, name, item)
        found.append((source, named(layer) if layer else Named(source.name, source.name)))
    return found


def with_method(call: Call, name: str, value: object, label: str) -> str:
    """The label, and the METHOD that the layer records, if it does."""
    layer = layer_behind(call, name, value)
    made = re.search(rf"{MAKERS_MARK}.*\bMETHOD=(\w+)", layer.metadata().abstract() if layer else "")
    return f"{label} ({made[1]} method)" if made else label


def optional_polygons(call: Call, name: str) -> VectorInput | None:
    return call.table(name).having(Qgis.GeometryType.Polygon) if call.given(name) else None


def raster_or_polygons(call: Call, name: str) -> RasterSource | VectorInput:
    if isinstance(call.layer(name), QgsRasterLayer):
        return call.raster(name)
    return call.table(name).having(Qgis.GeometryType.Polygon)


def reprojector_for(
    call: Call, home: RasterSource | VectorInput, *others: RasterSource | VectorInput | None
) -> Reprojector:
    """The project's datum transformations between the first input and the others."""
    mine, *theirs = (wkt_of(one.crs) if isinstance(one, VectorInput) else one.crs for one in (home, *others) if one)
    return project_reprojector(call.context.transformContext(), mine or "", theirs)
