"""Write docs/reference.md from the algorithms themselves."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsProcessingAlgorithm, QgsProcessingParameterDefinition

from historical_recon.version import PROVIDER

from .standalone import start_qgis

REFERENCE = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = f"""# Reference

Every algorithm's id starts with `{PROVIDER}:`. Names in bold must be given. `make reference` writes this page.
"""
KINDS = {
    "source": "vector layer",
    "multilayer": "layers",
    "sink": "vector output",
    "rasterDestination": "raster output",
    "fileDestination": "file output",
    "folderDestination": "folder output",
    "boolean": "true or false",
    "string": "text",
    "crs": "CRS",
}


def _values(parameter: QgsProcessingParameterDefinition) -> str:
    kind, default = parameter.type(), parameter.defaultValue()
    values = KINDS.get(kind, kind)
    if kind == "enum":
        values = ", ".join(f"`{option}`" for option in parameter.options())
    elif kind == "number" and parameter.maximum() < 1e100:
        values = f"{parameter.minimum():.10g} to {parameter.maximum():.10g}"
    if isinstance(default, bool | float):
        default = f"{default:g}" if kind == "number" else str(default).lower()
    return values if default in (None, "", "TEMPORARY_OUTPUT") else f"{values}; default `{default}`"


def _section(algorithm: QgsProcessingAlgorithm) -> Iterator[str]:
    yield f"### `{algorithm.name()}`: {algorithm.displayName()}\n\n{algorithm.shortHelpString()}\n"
    if parameters := algorithm.parameterDefinitions():
        yield "| Name | Values | Meaning |\n|---|---|---|"
        for parameter in parameters:
            optional = parameter.flags() & Qgis.ProcessingParameterFlag.Optional or parameter.isDestination()
            bold = "**" * (not optional and parameter.defaultValue() is None)
            meaning = f"{parameter.description()}. {parameter.help()}".strip()
            yield f"| {bold}`{parameter.name()}`{bold} | {_values(parameter)} | {meaning} |"
        yield ""
    if results := [one for one in algorithm.outputDefinitions() if not algorithm.parameterDefinition(one.name())]:
        yield f"It also returns {', '.join(f'`{one.name()}`' for one in results)}.\n"


def reference() -> str:
    algorithms = QgsApplication.processingRegistry().providerById(PROVIDER).algorithms()
    lines = [INTRODUCTION]
    for group, members in groupby(
        sorted(algorithms, key=lambda one: (one.group(), one.name())), lambda one: one.group()
    ):
        lines += [f"## {group}\n", *(line for algorithm in members for line in _section(algorithm))]
    return "\n".join(lines)


if __name__ == "__main__":
    with start_qgis():
        REFERENCE.write_text(reference(), encoding="utf-8")
