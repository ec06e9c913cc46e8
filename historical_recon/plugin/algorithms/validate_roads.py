from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, LINES, RASTERS, TABLES
from ..parameters import LineLayers, declare_percentile, declare_reports


class ValidateRoads(Algorithm):
    ID = "validateroads"
    TITLE = "Validate roads"
    GROUP = "Roads"
    TAGS = "road, validate, accuracy, F1, AUC, ROC, precision, recall, labels, report"
    HELP = (
        "Reports how well reconstructed roads agree with your labels, with digitised lines or with built-up land.",
        "Give any of the three. Labels are 1 for old and 0 for later. Empty labels are left out, and so are segments "
        "that the method was given as LABELS.",
        "A sample from 'Sample roads to label' can be the input itself. As the table of labels, with the whole "
        "network as the input, it gives a fuller report.",
    )

    def declare(self) -> None:
        def field(name: str, title: str, parent: str, help_text: str, advanced: bool = False) -> None:
            self.add(QgsProcessingParameterField(name, title, None, parent, optional=True), help_text, advanced)

        self.add(
            QgsProcessingParameterFeatureSource("INPUT", "Historical roads", [LINES]),
            "The output of 'Reconstruct historical roads', or a sample of it.",
        )
        field("LABEL_FIELD", "Label field", "INPUT", "1, yes or old; 0, no or later; or empty.")
        self.add(
            QgsProcessingParameterFeatureSource(
                "LABEL_TABLE", "Or a layer or table of labels", [TABLES], optional=True
            ),
            "Lines are joined by their shape, and a table by a key that the roads have too.",
        )
        field("TABLE_FIELD", "The table's label column", "LABEL_TABLE", "If empty, 'label'.")
        field("KEY_FIELD", "The roads' key", "INPUT", "If empty, the one key that roads and table share.", True)
        field("TABLE_KEY", "The table's key", "LABEL_TABLE", "If it has another name than the roads'.", True)
        self.add(
            QgsProcessingParameterFeatureSource("LINES", "Digitised historical roads", [LINES], optional=True),
            "All the roads of the old map within their own outline, at their true places.",
        )
        self.add(
            QgsProcessingParameterNumber(
                "TOLERANCE", "Tolerance for digitised roads (m)", DOUBLE, 12, False, 0.1, 1000
            ),
            "A segment is old if nine tenths of it lie this near to one. Allow for how far the map lies off.",
        )
        field("BUILT_UP_FIELD", "Built-up fraction field", "INPUT", "If empty, 'built_up' where the roads have it.")
        self.add(
            QgsProcessingParameterString("THRESHOLDS", "Built-up thresholds", "0, 0.1, 0.25, 0.5, 0.75, 0.9"),
            "At each, a road counts as old if its fraction is above it.",
            advanced=True,
        )
        self.add(
            LineLayers("COMPARE", "Other results to compare", optional=True),
            "The same roads as another method reconstructs them.",
        )
        self.add(
            QgsProcessingParameterMultipleLayers("MAPS", "Old map sheets", RASTERS, optional=True),
            "For patches of the map by score, and around the worst errors.",
        )
        self.add(
            QgsProcessingParameterNumber("PATCH_SIZE", "Patch width (m)", DOUBLE, 500, False, 10, 10_000),
            "Less suits a city plan.",
            advanced=True,
        )
        field("SCORE_FIELD", "Score field", "INPUT", "If empty, 'score'.", True)
        field("VERDICT_FIELD", "Verdict field", "INPUT", "If empty, 'historical'.", True)
        declare_percentile(self)
        declare_reports(self)
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Right and wrong roads", LINES, None, True, False),
            "The input, with 'reference' and 'outcome'.",
        )
        self.addOutput(QgsProcessingOutputNumber("F1", "F1"))
        self.addOutput(QgsProcessingOutputNumber("AUC", "AUC"))
