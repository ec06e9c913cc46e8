from functools import partial

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...numerals import read_list
from ...report.sensitivity import sensitivity_page
from ...roads.scoring import Atlas
from ...roads.sheets import open_sheets
from ...validation.sensitivity import FEWEST_SAMPLES, parameter_sets, sweep
from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..finding_styles import style_shares
from ..findings import Reports, declare_reports
from ..kinds import LINES, RASTERS, WHOLE
from ..layer_lists import reprojector_for
from ..road_layer import RoadOptions, read_road_layer
from ..table import REAL, Column
from ..writing import Output

# Title, usual values, least and most.
SWEPT = {
    "LENGTHS": ("Cross-section lengths (m)", "25, 50, 100, 200", 1, 5000),
    "SPACINGS": ("Cross-section spacings (m)", "25, 50, 100", 0.5, 10_000),
    "WIDTHS": ("Axial image widths", "10, 40", FEWEST_SAMPLES, 1000),
    "HEIGHTS": ("Axial image heights", "10, 40", 1, 1000),
}


class RoadSensitivity(Algorithm):
    ID = "roadsensitivity"
    TITLE = "Sensitivity of the paper's method"
    GROUP = "Roads"
    TAGS = "road, sensitivity, parameters, sweep, cross-section, agreement, report"
    HELP = (
        "Runs the road overlap indicator with other parameters, and reports how far the verdicts agree.",
        "Every length is tried with every spacing. Widths and heights are tried with the published sections.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterFeatureSource("ROADS", "Today's roads", [LINES]), "Centre lines in any CRS.")
        self.add(QgsProcessingParameterMultipleLayers("MAPS", "Old map sheets", RASTERS), "Georeferenced, of one date.")
        self.add(
            QgsProcessingParameterBoolean("SPLIT", "Split roads at junctions", False),
            "As in 'Reconstruct historical roads'.",
        )
        for name, (title, usual, _, _) in SWEPT.items():
            self.add(QgsProcessingParameterString(name, title, usual), "The values to try, with commas between them.")
        self.add(
            QgsProcessingParameterField("LABEL_FIELD", "Label field", None, "ROADS", optional=True),
            "1 for old, 0 for later, or empty. Each set of parameters then gets an F1 and an AUC.",
        )
        self.add(
            QgsProcessingParameterNumber("MOST_SEGMENTS", "Most segments to use", WHOLE, 15_000, False, 10, 10_000_000),
            "Of a larger network, whole sheets are chosen at random.",
            advanced=True,
        )
        declare_reports(self)
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Roads by agreement", LINES, None, True, False),
            "The input, with 'old_share': the share of the sets that call the road historical.",
        )

    def capture(self, call: Call) -> Job:
        source, maps, most = call.lines("ROADS"), call.rasters("MAPS"), call.integer("MOST_SEGMENTS")
        methods = parameter_sets(
            *(read_list(call.text(name), name, *limits) for name, (_, _, *limits) in SWEPT.items())
        )
        label_index = source.field_index(call.text("LABEL_FIELD")) if call.text("LABEL_FIELD") else None
        options = RoadOptions(roads_only=True, split=call.flag("SPLIT"), label_index=label_index)
        reprojector = reprojector_for(call, source, *maps)
        reports, destination = Reports(call), call.optional_destination("OUTPUT")

        def job(feedback: Feedback) -> Results:
            reports.check_packages()
            layer = read_road_layer(source, options, feedback, feedback.stage(0, 0.1))
            sheets = open_sheets(maps, layer.roads.crs, reprojector, feedback.stage(0.1, 0.12))
            swept = sweep(layer.roads, Atlas(sheets, reprojector), methods, most, feedback.stage(0.12, 0.7))
            figures, table = swept.figures(), layer.table([Column("old_share", REAL, swept.old_share())])
            layers = [Output(destination, table, style_shares("old_share"))] if destination else []
            results = reports.publish(figures, partial(sensitivity_page, figures, swept), layers, feedback, 0.7)
            feedback.info(
                f"Of {figures['segments']:,} segments, {figures['unanimous_share']:.0%} get one verdict from all "
                f"{len(methods)} sets. The least agreement with the published set is {figures['least_agreement']:.0%}."
            )
            return results

        return job
