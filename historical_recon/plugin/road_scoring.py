"""The steps that `scoreroads` and `reconstructroads` share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import Qgis, QgsFields

from ..errors import InputError
from ..roads.adaptive.method import AdaptiveMethod
from ..roads.indicator import PaperMethod
from ..roads.scoring import Atlas, Reading, Scores, moved_parts, score_roads, section_lines
from ..roads.sheets import open_sheets, refuse_mixed_editions
from .call import Call
from .feedback import Feedback
from .inputs import project_reprojector, wkt_of
from .polygons import read_polygons
from .road_layer import RoadLayer, RoadOptions, line_feature, read_road_layer, redrawn
from .road_log import log_matches, log_overhang, warn_of_unused_sheets
from .styles import Style, style_sections
from .table import INTEGER, REAL, TEXT, Column, Table
from .writing import Output


@dataclass(frozen=True, eq=False)
class Scored:
    layer: RoadLayer
    scores: Scores
    readings: list[Reading]


class RoadScoring:
    def __init__(self, call: Call) -> None:
        self._roads, self._maps = call.lines("ROADS"), call.rasters("MAPS")
        self._coverage = call.table("COVERAGE").having(Qgis.GeometryType.Polygon) if call.given("COVERAGE") else None
        self._crs = wkt_of(self._roads.crs)
        others = [*(sheet.crs for sheet in self._maps), wkt_of(self._coverage.crs) if self._coverage else None]
        self._reprojector = project_reprojector(call.context.transformContext(), self._crs, others)
        label_index = self._roads.field_index(call.text("LABELS")) if call.text("LABELS") else None
        self._options = RoadOptions(call.flag("ROADS_ONLY"), call.flag("SPLIT"), label_index)
        self._allow_overlap, self._offsets = call.flag("ALLOW_OVERLAP"), call.flag("OFFSETS")
        self._cut_collars = call.flag("CUT_COLLARS")
        self.adaptive = call.choice("METHOD") == "adaptive"
        self._paper = PaperMethod(
            call.number("SPACING"), call.number("LENGTH"), call.integer("SAMPLES"), call.integer("AXIAL_HEIGHT")
        )
        self._output, self._aligned = call.destination("OUTPUT"), call.optional_destination("ALIGNED")
        self._sections = call.optional_destination("CROSS_SECTIONS")
        adaptive_only = {"LABELS": label_index is not None, "OFFSETS": self._offsets, "ALIGNED": self._aligned}
        if not self.adaptive and (asked := [name for name, given in adaptive_only.items() if given]):
            raise InputError(f"The paper's method has no {' or '.join(asked)}: leave that out, or use METHOD=adaptive.")

    def score(self, feedback: Feedback) -> Scored:
        sheets = open_sheets(self._maps, self._crs, self._reprojector, feedback.stage(0, 0.02))
        if not self._allow_overlap:
            refuse_mixed_editions(sheets, self._crs, self._reprojector, feedback.stage(0.02, 0.04))
        coverage = None
        if self._coverage:
            coverage = read_polygons(
                self._coverage,
                np.concatenate([sheet.lattice for sheet in sheets]),
                self._crs,
                self._reprojector,
                feedback.stage(0.04, 0.05),
            )
        layer = read_road_layer(self._roads, self._options, feedback, feedback.stage(0.05, 0.15))
        method = AdaptiveMethod(len(sheets)) if self.adaptive else self._paper
        atlas = Atlas(sheets, self._reprojector, coverage, self._cut_collars)
        scores, readings = score_roads(layer.roads, atlas, method, feedback.stage(0.15, 0.8))
        warn_of_unused_sheets(feedback, sheets, scores)
        return Scored(layer, scores, readings)

    def outputs(self, scored: Scored, more_columns: Sequence[Column], style: Style, feedback: Feedback) -> list[Output]:
        scores, offset = scored.scores, Column("offset_m", REAL, scored.scores.offset_m)
        columns = [Column("sheet", TEXT, scores.sheet), Column("score", REAL, scores.score)]
        columns += [Column("coverage", REAL, scores.coverage), *more_columns]
        if self._options.label_index is not None:
            columns.append(Column("labelled", INTEGER, np.isfinite(scored.layer.roads.labels).astype(float)))
        outputs = [Output(self._output, scored.layer.table([*columns, offset] if self._offsets else columns), style)]
        if self._aligned:
            outputs.append(Output(self._aligned, self._aligned_table(scored, [*columns, offset]), style))
        if self._sections:
            outputs.append(Output(self._sections, self._section_table(scored, feedback), style_sections))
        return outputs

    def log(self, scores: Scores, feedback: Feedback) -> None:
        """After writing: in a terminal, a line that starts with a figure would run into the progress count."""
        if self.adaptive:
            log_matches(feedback, scores)
        log_overhang(feedback, scores)

    def _aligned_table(self, scored: Scored, columns: Sequence[Column]) -> Table:
        moved = moved_parts(scored.readings, scored.scores, self._crs, self._reprojector)
        roads = sorted(moved)
        features = [redrawn(scored.layer.features[road], moved[road]) for road in roads]
        columns = [replace(column, values=column.values[roads]) for column in columns]
        return Table(features, self._roads.fields, columns, Qgis.WkbType.MultiLineString, self._roads.crs)

    def _section_table(self, scored: Scored, feedback: Feedback) -> Table:
        roads, ends = [], []
        for sheet, numbers, pairs in section_lines(
            scored.readings, scored.scores, self._paper.spacing_m, self._paper.length_m
        ):
            feedback.advance(0.8)
            roads.append(numbers)
            ends.append(self._reprojector.move(pairs.reshape(-1, 2), sheet.grid.crs, self._crs).reshape(-1, 2, 2))
        road = np.concatenate(roads)
        columns = [Column("road", INTEGER, road + 1), Column("sheet", TEXT, scored.scores.sheet[road])]
        features = map(line_feature, np.concatenate(ends))
        return Table(features, QgsFields(), columns, Qgis.WkbType.LineString, self._roads.crs)
