"""Run the algorithms that report, and read what they report."""

import json
import re
import tempfile
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
)

from .helpers import Run, memory_layer, run


@dataclass
class Finding(Run):
    figures: dict
    html: str

    @property
    def text(self):
        """As a reader sees it."""
        return " ".join(unescape(re.sub(r"<style.*?</style>|<[^>]*>", "", self.html, flags=re.DOTALL)).split())

    @property
    def warnings(self):
        return " ".join(self.figures["warnings"])


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def finding(algorithm, report=False, **parameters):
    with tempfile.TemporaryDirectory() as folder:
        metrics, page = Path(folder) / "figures.json", Path(folder) / "rapport d'été.html"
        done = run(algorithm, METRICS=metrics, **parameters, **({"REPORT": page} if report else {}))
        figures = json.loads(metrics.read_text(), parse_constant=refuse_constant)
        html = page.read_text(encoding="utf-8") if report else ""
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]{0,9})', html))
    found = Finding(done.results, done.log, figures, html)
    assert not re.search(r"\b(nan|None|inf)\b", found.text)
    return found


def streets(lengths, name="streets", **columns):
    """Parallel lines, 50 m apart."""
    lines = [f"LineString(0 {50 * row}, {length} {50 * row})" for row, length in enumerate(lengths)]
    layer = memory_layer(lines, **columns)
    layer.setName(name)
    return layer


def box(west, south, east, north):
    return f"Polygon(({west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}))"


def loaded(algorithm, output, path="TEMPORARY_OUTPUT", **parameters):
    """The output as QGIS puts it into the project, styled."""
    project, context, feedback = QgsProject.instance(), QgsProcessingContext(), QgsProcessingFeedback()
    project.clear()
    context.setProject(project)
    parameters[output] = QgsProcessingOutputLayerDefinition(str(path), project)
    instance = QgsApplication.processingRegistry().createAlgorithmById(f"historical_recon:{algorithm}")
    assert instance.run(parameters, context, feedback)[1], feedback.textLog()
    ((source, details),) = context.layersToLoadOnCompletion().items()
    layer = QgsProcessingUtils.mapLayerFromString(source, context, True, details.layerTypeHint)
    details.postProcessor().postProcessLayer(layer, context, feedback)
    return project.addMapLayer(context.temporaryLayerStore().takeMapLayer(layer))


def exported(layer, path, crs="EPSG:4326", order="md5(geom_to_wkt($geometry))"):
    """As users pass a layer on: in another order, CRS and format."""
    import processing

    shuffled = processing.run("native:orderbyexpression", {"INPUT": layer, "EXPRESSION": order, "OUTPUT": "memory:"})
    parameters = {"INPUT": shuffled["OUTPUT"], "TARGET_CRS": crs, "OUTPUT": str(path)}
    return processing.run("native:reprojectlayer", parameters)["OUTPUT"]
