from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
)

from ..algorithm import Algorithm
from ..kinds import LINES, WHOLE
from ..parameters import declare_percentile


class SampleRoads(Algorithm):
    ID = "sampleroads"
    TITLE = "Sample roads to label"
    GROUP = "Roads"
    TAGS = "road, sample, stratified, label, validation, reference"
    HELP = (
        "Draws a random sample of short and of long roads, for you to label from the old map.",
        "Turn on editing, open the attribute form, and set 'label' to 1 where the map draws the road and to 0 where "
        "it does not. Leave it empty where you cannot tell. The score is hidden, so that it cannot sway you.",
        "Then give the sample to 'Validate roads'.",
    )

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterFeatureSource("INPUT", "Historical roads", [LINES]),
            "The output of 'Reconstruct historical roads'. Roads with no verdict, or with one of yours, are not drawn.",
        )
        self.add(
            QgsProcessingParameterNumber("SIZE", "Segments of each kind", WHOLE, 100, False, 1, 1_000_000),
            "So many short roads, and as many long ones.",
        )
        self.add(
            QgsProcessingParameterNumber("SEED", "Seed", WHOLE, 0, False, 0, 1_000_000_000),
            "The same seed draws the same sample.",
        )
        declare_percentile(self)
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Sample to label", LINES),
            "A GeoPackage keeps the score, hidden. Other formats cannot hide it, and leave it out.",
        )
