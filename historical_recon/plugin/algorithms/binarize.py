from qgis.core import (
    Qgis,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
)

from ...roads.clustering import EVEN_ODDS
from ..algorithm import Algorithm
from ..kinds import DOUBLE

RULES = ["ckmeans", "threshold"]


class Binarize(Algorithm):
    ID = "binarize"
    TITLE = "Binarize scores"
    GROUP = "Roads"
    TAGS = "road, score, cluster, ckmeans, silhouette, classify, threshold"
    HELP = (
        "Splits road scores into historical and later.",
        "For the paper's scores use 'ckmeans'. It finds the best two clusters, and the upper is 'historical'. "
        "'confidence' is the silhouette: near 1 deep inside a cluster, near 0 or below at the boundary.",
        "For adaptive scores use 'threshold', which does not force a split. 'confidence' is the score of a "
        "historical road, and 1 minus the score of a later one.",
    )

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterFeatureSource("INPUT", "Scored roads", [Qgis.ProcessingSourceType.Vector]),
            "The output of 'Score roads on old maps', or any layer or table with scores.",
        )
        self.add(QgsProcessingParameterField("FIELD", "Score field", "score", "INPUT"), "Higher means more likely old.")
        self.add(
            QgsProcessingParameterEnum("RULE", "Rule", RULES, defaultValue=RULES[0], usesStaticStrings=True),
            "'ckmeans' for the paper's method, 'threshold' for the adaptive one.",
        )
        self.add(
            QgsProcessingParameterNumber("THRESHOLD", "Threshold", DOUBLE, EVEN_ODDS),
            "For the threshold rule: the least score of a historical road.",
        )
        self.add(
            QgsProcessingParameterField("GROUP_FIELD", "Cluster separately by", None, "INPUT", optional=True),
            "For ck-means. Choose 'sheet', as sheets differ in contrast. Empty clusters the whole area at once.",
        )
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Historical roads"),
            "The input, with 'historical' and 'confidence'.",
        )
