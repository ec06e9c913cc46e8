"""A run of `validateroads`: gather the references, compare, and write."""

from functools import partial

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..numerals import read_list
from ..progress import Stage
from ..report.page import figure, plain_figures
from ..report.patches import Patches, middles
from ..report.road_validation import validation_page
from ..roads.identity import find_segments, same_roads
from ..roads.results import Verdicts
from ..roads.sheets import open_sheets
from ..validation.accuracy import Figures
from ..validation.reference_lines import labels_from_lines
from ..validation.road_validation import BUILT_UP, LABELS, LINES, Reference, Validation
from .algorithm import Results
from .call import Call
from .feedback import Feedback
from .finding_styles import style_outcomes
from .findings import Reports
from .label_table import LABEL, STRATUM_SIZE, JoinedLabels, LabelTable, design_of
from .layer_lists import items_of, line_layers, reprojector_for, with_method
from .road_results import ResultLayer
from .spreadsheet import Spreadsheet
from .table import INTEGER, TEXT, Column
from .writing import Output

NAME_FIELDS = ("name", "fullname")


class RoadValidation:
    def __init__(self, call: Call) -> None:
        source = self._source = call.lines("INPUT")
        self._name = with_method(call, "INPUT", call.parameters["INPUT"], source.name)

        def field_or(parameter: str, usual: str) -> str:
            """A field that the user names must be there."""
            if name := call.text(parameter):
                source.field_index(name)
            return name or (usual if source.fields.lookupField(usual) >= 0 else "")

        self._table, self._label_field = None, ""
        if call.given("LABEL_TABLE"):
            column = call.text("TABLE_FIELD") or call.text("LABEL_FIELD") or LABEL
            keys = call.text("KEY_FIELD"), call.text("TABLE_KEY")
            self._table = LabelTable(Spreadsheet(call, "LABEL_TABLE"), column, *keys)
        elif call.text("LABEL_FIELD") or source.fields.lookupField(STRATUM_SIZE) >= 0:
            self._label_field = field_or("LABEL_FIELD", LABEL)
        self._lines, self._tolerance = call.lines("LINES") if call.given("LINES") else None, call.number("TOLERANCE")
        self._built_up_field = field_or("BUILT_UP_FIELD", "built_up")
        if not (self._table or self._label_field or self._lines or self._built_up_field):
            raise InputError(
                f"There is nothing to compare '{source.name}' with: "
                "give LABEL_FIELD, LABEL_TABLE, LINES or BUILT_UP_FIELD."
            )
        self._thresholds = sorted(set(read_list(call.text("THRESHOLDS"), "THRESHOLDS", 0, 1)))
        self._score_field = field_or("SCORE_FIELD", "score") or "score"
        # The verdicts belong to the usual score, so another score is split anew unless its verdicts are named.
        usual_verdicts = "historical" if self._score_field.lower() == "score" else ""
        self._verdict_field = field_or("VERDICT_FIELD", usual_verdicts) or usual_verdicts
        others = line_layers(call, "COMPARE") if call.given("COMPARE") else []
        self._others = [
            (other, with_method(call, "COMPARE", item, other.name))
            for (other, _), item in zip(others, items_of(call, "COMPARE"), strict=True)
        ]
        self._maps, self._patch_m = call.rasters("MAPS") if call.given("MAPS") else [], call.number("PATCH_SIZE")
        joined = [self._table.source if self._table else None, self._lines, *(other for other, _ in others)]
        self._reprojector = reprojector_for(call, source, *joined, *self._maps)
        self._percentile = call.number("PERCENTILE")
        self._reports, self._output = Reports(call), call.optional_destination("OUTPUT")

    def run(self, feedback: Feedback) -> Results:
        self._reports.check_packages()
        layer = ResultLayer.read(self._source, feedback.stage(0, 0.15))
        segments, verdicts = layer.segments, layer.verdicts(self._name, self._score_field, self._verdict_field)
        sheets = open_sheets(self._maps, segments.crs, self._reprojector, feedback.stage(0.15, 0.17))
        joined = self._table.join(layer, self._reprojector, feedback.stage(0.17, 0.2)) if self._table else None
        built_up = self._built_up(layer)
        references = self._references(layer, joined, built_up, feedback)
        design = (joined and joined.design) or design_of(layer)
        validation = Validation(segments, verdicts, references, design, self._percentile, built_up, self._thresholds)
        validation.others = self._other_verdicts(layer, validation.is_sample, feedback.stage(0.3, 0.4))
        validation.warnings += joined.warnings if joined else []
        if sheets and not any(len(sheet.near(segments.lines)[0]) for sheet in sheets):
            raise InputError(f"No road of '{segments.name}' lies on the MAPS: choose the sheets that it was scored on.")
        figures = validation.figures(feedback.stage(0.4, 0.6))
        figures["worst_errors"] = _worst_errors(validation, layer)
        figures["unmatched_labels"] = joined.unmatched if joined else 0
        patches = Patches(segments, verdicts, sheets, self._reprojector, self._patch_m) if sheets else None
        layers = []
        if self._output:
            columns = [
                Column("reference", INTEGER, references[0].truth),
                Column("outcome", TEXT, validation.outcomes()),
            ]
            layers.append(Output(self._output, layer.table(columns), style_outcomes))
        page = partial(validation_page, figures, validation, patches)
        results = self._reports.publish(figures, page, layers, feedback, 0.6)
        if joined:
            feedback.info(f"The labels were joined by {joined.joined_on}.")
        feedback.info(
            f"Against {references[0].name}, on {figures['segments']:,} segments: F1 {figure(figures['f1'])}, "
            f"AUC {figure(figures['auc'])}. Calling every road old gives F1 {figure(figures['baseline_f1'])}."
        )
        return results | {"F1": plain_figures(figures["f1"]), "AUC": plain_figures(figures["auc"])}

    def _built_up(self, layer: ResultLayer) -> Floats | None:
        fractions = layer.numbers(self._built_up_field)
        if ((fractions < 0) | (fractions > 1)).any():
            raise InputError(
                f"In {layer.where(self._built_up_field)}, values run from {np.nanmin(fractions):g} to "
                f"{np.nanmax(fractions):g}: give fractions from 0 to 1."
            )
        return fractions if self._built_up_field else None

    def _references(
        self, layer: ResultLayer, joined: JoinedLabels | None, built_up: Floats | None, feedback: Feedback
    ) -> list[Reference]:
        references = []
        if self._table and joined:
            references.append(Reference(LABELS, f"the labels of '{self._table.source.name}'", joined.labels))
        if self._label_field:
            references.append(
                Reference(LABELS, f"the labels in '{self._label_field}'", layer.labels(self._label_field))
            )
        if self._lines:
            digitised = ResultLayer.read(self._lines, feedback.stage(0.2, 0.24)).segments
            truth = labels_from_lines(
                layer.segments, digitised, self._tolerance, self._reprojector, feedback.stage(0.24, 0.3)
            )
            references.append(Reference(LINES, f"the lines of '{digitised.name}'", truth))
        if built_up is not None:
            least = self._thresholds[0]
            truth = np.where(np.isnan(built_up), np.nan, built_up > least)
            references.append(Reference(BUILT_UP, f"a built-up fraction over {least:.0%}", truth))
        return references

    def _other_verdicts(self, layer: ResultLayer, is_sample: bool, progress: Stage) -> list[Verdicts]:
        found: list[Verdicts] = []
        for source, name in self._others:
            other = ResultLayer.read(source, Stage.nth(progress, len(found), len(self._others)))
            rows = (find_segments if is_sample else same_roads)(layer.segments, other.segments, self._reprojector)
            if (rows < 0).all():
                raise InputError(f"'{source.name}' has none of the roads of '{layer.source.name}': choose another.")
            taken = name in (self._name, *(verdicts.name for verdicts in found))
            found.append(other.verdicts(f"{name} [{len(found) + 2}]" if taken else name).of_rows(rows))
        return found


def _worst_errors(validation: Validation, layer: ResultLayer) -> list[Figures]:
    rows, segments, outcomes = validation.worst_errors(), layer.segments, validation.outcomes()
    names = layer.texts(next(filter(layer.has, NAME_FIELDS), ""))
    return [
        {
            "row": row + 1,
            "segment": f"row {row + 1:,}" + f", {names[row]}" * bool(names[row]),
            "outcome": outcomes[row],
            "sheet": validation.verdicts.sheet[row],
            "score": validation.verdicts.score[row],
            "length_m": segments.length_m[row],
            "x": x,
            "y": y,
        }
        for row, (x, y) in zip(rows.tolist(), segments.plane.places(middles(segments, rows)), strict=True)
    ]
