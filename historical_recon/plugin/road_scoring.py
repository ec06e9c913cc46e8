"""The parameters and the first steps that `scoreroads` and `reconstructroads` share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import (
    Qgis,
    QgsFields,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ..roads.indicator import PaperMethod
from ..roads.scoring import Scores, score_roads, section_lines
from ..roads.sheets import Sheet, open_sheets, refuse_mixed_editions
from .algorithm import Algorithm, Results
from .call import Call
from .feedback import Feedback
from .inputs import project_reprojector, wkt_of
from .road_layer import RoadLayer, line_feature, read_road_layer
from .road_log import warn_of_unused_sheets
from .styles import Style, style_sections
from .table import INTEGER, REAL, TEXT, Column, Table
from .writing import Output, write_outputs

METHODS = ["paper"]
LINES = Qgis.ProcessingSourceType.VectorLine
DOUBLE, WHOLE = Qgis.ProcessingNumberParameterType.Double, Qgis.ProcessingNumberParameterType.Integer


def declare_scoring(algorithm: Algorithm, output_title: str, output_help: str) -> None:
    add, paper = algorithm.add, PaperMethod()
    add(
        QgsProcessingParameterFeatureSource("ROADS", "Today's roads", [LINES]),
        "Road centre lines in any CRS. A raw OpenStreetMap download works too.",
    )
    add(
        QgsProcessingParameterMultipleLayers("MAPS", "Old map sheets", Qgis.ProcessingSourceType.Raster),
        "One or more georeferenced sheets of one date, each in its own CRS.",
    )
    add(
        QgsProcessingParameterEnum("METHOD", "Method", METHODS, defaultValue=METHODS[0], usesStaticStrings=True),
        "'paper' is the road overlap indicator of Uhl et al. (2022).",
    )
    add(
        QgsProcessingParameterBoolean("SPLIT", "Split roads at junctions", False),
        "Gives each stretch between junctions its own verdict. Use it where one line is a whole street. "
        "Roads are not split at bridges or tunnels.",
    )
    add(
        QgsProcessingParameterBoolean("ROADS_ONLY", "Leave out railways, streams and footways", True),
        "Lines whose OpenStreetMap or US Census tags say that they are no roads are not scored.",
    )
    add(
        QgsProcessingParameterBoolean("ALLOW_OVERLAP", "Allow sheets that lie on top of each other", False),
        "Such sheets are usually different editions, and are refused. Allow them only if they are of one date.",
        advanced=True,
    )
    for name, title, kind, default, least, most, help_text in (
        ("SPACING", "Cross-section spacing (m)", DOUBLE, paper.spacing_m, 0.5, 10_000, "The step along each road."),
        (
            "LENGTH",
            "Cross-section length (m)",
            DOUBLE,
            paper.length_m,
            1,
            10_000,
            "Half lies on each side of the road.",
        ),
        ("SAMPLES", "Samples per cross-section", WHOLE, paper.samples, 4, 1000, "The width of the axial image."),
        ("AXIAL_HEIGHT", "Axial image height", WHOLE, paper.axial_height, 1, 1000, "It scales all scores alike."),
    ):
        number = QgsProcessingParameterNumber(name, title, kind, default, minValue=least, maxValue=most)
        add(number, f"For the paper's method. {help_text}", advanced=True)
    add(QgsProcessingParameterFeatureSink("OUTPUT", output_title, LINES), output_help)
    add(
        QgsProcessingParameterFeatureSink(
            "CROSS_SECTIONS", "Cross-sections", LINES, optional=True, createByDefault=False
        ),
        "The lines along which the map was sampled. 'road' is the road's row in the output, from 1.",
    )


@dataclass(frozen=True, eq=False)
class Scored:
    layer: RoadLayer
    sheets: list[Sheet]
    scores: Scores


class RoadScoring:
    def __init__(self, call: Call) -> None:
        self._roads, self._maps = call.lines("ROADS"), call.rasters("MAPS")
        self._crs = wkt_of(self._roads.crs)
        self._reprojector = project_reprojector(call.context.transformContext(), self._crs, (m.crs for m in self._maps))
        self._split, self._roads_only = call.flag("SPLIT"), call.flag("ROADS_ONLY")
        self._allow_overlap = call.flag("ALLOW_OVERLAP")
        self._method = PaperMethod(
            call.number("SPACING"), call.number("LENGTH"), call.integer("SAMPLES"), call.integer("AXIAL_HEIGHT")
        )
        self._output, self._sections = call.destination("OUTPUT"), call.optional_destination("CROSS_SECTIONS")

    def score(self, feedback: Feedback) -> Scored:
        sheets = open_sheets(self._maps, self._crs, self._reprojector, feedback.stage(0, 0.02))
        if not self._allow_overlap:
            refuse_mixed_editions(sheets, self._crs, self._reprojector, feedback.stage(0.02, 0.04))
        layer = read_road_layer(self._roads, self._roads_only, self._split, feedback, feedback.stage(0.04, 0.2))
        scores = score_roads(layer.roads, sheets, self._method, self._reprojector, feedback.stage(0.2, 0.8))
        warn_of_unused_sheets(feedback, sheets, scores)
        return Scored(layer, sheets, scores)

    def write(self, scored: Scored, more_columns: Sequence[Column], style: Style, feedback: Feedback) -> Results:
        scores = scored.scores
        columns = [
            Column("sheet", TEXT, scores.sheet),
            Column("score", REAL, scores.score),
            Column("coverage", REAL, scores.coverage),
            *more_columns,
        ]
        outputs = [Output(self._output, scored.layer.table(columns), style)]
        if self._sections:
            outputs.append(Output(self._sections, self._section_table(scored, feedback), style_sections))
        return write_outputs(outputs, feedback, feedback.stage(0.8, 1))

    def _section_table(self, scored: Scored, feedback: Feedback) -> Table:
        roads, ends = [], []
        spacing, length = self._method.spacing_m, self._method.length_m
        for numbers, pairs in section_lines(
            scored.layer.roads, scored.scores, scored.sheets, spacing, length, self._reprojector
        ):
            feedback.advance(0.8)
            roads.append(numbers)
            ends.append(pairs)
        road = np.concatenate(roads)
        columns = [Column("road", INTEGER, road + 1), Column("sheet", TEXT, scored.scores.sheet[road])]
        return Table(
            map(line_feature, np.concatenate(ends)), QgsFields(), columns, Qgis.WkbType.LineString, self._roads.crs
        )
