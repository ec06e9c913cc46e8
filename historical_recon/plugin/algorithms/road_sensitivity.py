from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...roads.indicator import FEWEST_SAMPLES
from ..algorithm import Algorithm
from ..kinds import LINES, RASTERS, WHOLE
from ..parameters import declare_reports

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
