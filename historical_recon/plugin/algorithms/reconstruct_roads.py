from qgis.core import QgsProcessingOutputNumber

from ..algorithm import Algorithm
from ..parameters import declare_reports
from ..road_parameters import declare_scoring


class ReconstructRoads(Algorithm):
    ID = "reconstructroads"
    TITLE = "Reconstruct historical roads"
    GROUP = "Roads"
    TAGS = "road, street, network, historical, old, map, reconstruct"
    HELP = (
        "Tells which of today's roads are drawn on old map sheets.",
        "'historical' is 1 for a road that the map shows, 0 for a later one, and empty where the map cannot tell; "
        "'status' then says why. All the roads' own attributes are kept.",
        "With the adaptive method, 'score' is the estimated chance that the map draws the road, and 'confidence' "
        "the chance that the verdict is right.",
        "Only roads that still exist are found. Give the sheets of one date at a time.",
    )

    def declare(self) -> None:
        fields = "'sheet', 'score', 'coverage', 'status', 'historical' and 'confidence'"
        declare_scoring(self, "Historical roads", f"Every road, with {fields}.")
        declare_reports(self, by_default=False)
        self.addOutput(QgsProcessingOutputNumber("HISTORICAL_KM", "Kilometres historical"))
        self.addOutput(QgsProcessingOutputNumber("LATER_KM", "Kilometres later"))
        self.addOutput(QgsProcessingOutputNumber("UNKNOWN_KM", "Kilometres of road with no verdict"))
