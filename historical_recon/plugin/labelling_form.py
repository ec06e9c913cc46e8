"""A sample as it is labelled: a form that asks one question, and shows nothing that would give the answer away."""

import re
import warnings

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsRendererCategory,
    QgsVectorLayer,
)

from ..errors import OutputError
from ..geo.containers import is_existing_container
from ..report.colours import BLUE, ORANGE
from .destination import Destination
from .finding_styles import line_symbol
from .inputs import plain
from .label_table import LABEL

# Also as a later run renames them, and as a shapefile cuts them.
REVEALING = re.compile(
    r"(in\d*_)*(score|histor\w*|confid\w*|status|labell\w*|offset\w*|built_\w+|first_y\w*|last_ab\w*|opened|on_\d{4}"
    r"|disagree|date_c\w*|old_sha\w*|outcome|referen\w*)|(in\d*_)+label",
    re.IGNORECASE,
)
CHOICES = [
    {"not labelled": "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"},
    {"1: on the map": "1"},
    {"0: not on the map": "0"},
]  # QGIS's mark for NULL


def style_sample(layer: QgsVectorLayer) -> None:
    form, table = layer.editFormConfig(), layer.attributeTableConfig()
    for index, name in enumerate(layer.fields().names()):
        form.setReadOnly(index, name != LABEL)
        if name == LABEL:
            layer.setEditorWidgetSetup(index, QgsEditorWidgetSetup("ValueMap", {"map": CHOICES}))
        elif REVEALING.fullmatch(name):
            layer.setEditorWidgetSetup(index, QgsEditorWidgetSetup("Hidden", {}))
    columns = table.columns()
    for column in columns:
        column.hidden = column.hidden or bool(REVEALING.fullmatch(column.name))
    table.setColumns(columns)
    layer.setAttributeTableConfig(table)
    layer.setEditFormConfig(form)
    layer.setDisplayExpression(f"""coalesce("{LABEL}", '?') || ' ' || "stratum" || ' ' || "segment\"""")
    categories = [
        QgsRendererCategory(None, line_symbol("#ff00c8", 0.9), "To label"),
        QgsRendererCategory(1, line_symbol(ORANGE, 0.5), "On the map"),
        QgsRendererCategory(0, line_symbol(BLUE, 0.5), "Not on the map"),
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer(LABEL, categories))
    layer.setOpacity(0.6)  # the map's own line must show through


def refuse_losing_labels(destination: Destination) -> None:
    """Drawing again under the same name would discard hours of work."""
    if destination.path is None or not destination.path.exists() or destination.appends:
        return
    named = f"|layername={destination.named_layer or destination.path.stem}" * is_existing_container(destination.path)
    earlier = QgsVectorLayer(f"{destination.path}{named}", "sample", "ogr")
    index = earlier.fields().lookupField(LABEL)
    if index >= 0 and set(map(plain, earlier.uniqueValues(index))) - {None, ""}:
        raise OutputError(f"'{destination.path}' holds labels, which a new sample would discard: choose another name.")


def store_form(source: str) -> str:
    """In the GeoPackage, so that the score stays hidden for whoever opens it. Returns what went wrong, if anything."""
    layer = QgsVectorLayer(source, "sample", "ogr")
    style_sample(layer)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # QGIS 3.40 lacks its successor
        return str(
            layer.saveStyleToDatabase("labelling", "The form for labelling, with the score hidden", True, "") or ""
        )
