from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, POLYGONS
from ..parameters import declare_reports


class UrbanGrowth(Algorithm):
    ID = "urbangrowth"
    TITLE = "Urban growth"
    GROUP = "Growth"
    TAGS = "urban, growth, neighbourhood, hexagon, saturation, direction, rose, temporal, report"
    HELP = (
        "Measures built area by period, saturation, the share of new construction, and the directions of growth.",
        "The layer has one feature for each zone and period. Open the Temporal Controller to step through the years.",
        "Growth that missed buildings could explain is hatched, and has 'in_error' set.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Construction periods"), "The output of 'Date buildings'.")
        self.add(
            QgsProcessingParameterFeatureSource("ZONES", "Neighbourhoods", [POLYGONS], optional=True),
            "If empty, a grid of hexagons is used.",
        )
        self.add(
            QgsProcessingParameterField("NAME_FIELD", "Their names", None, "ZONES", optional=True),
            "If empty, 'name' where they have it.",
        )
        self.add(
            QgsProcessingParameterNumber("HEXAGON_SIZE", "Hexagon width (m)", DOUBLE, None, True, 10, 1_000_000),
            "From side to side. If empty, a round size that gives about 150 of them.",
        )
        self.add(
            QgsProcessingParameterPoint("CENTRE", "Centre for directions", optional=True),
            "If empty, the centre of gravity of the oldest buildings.",
        )
        self.add(QgsProcessingParameterFeatureSink("OUTPUT", "Urban growth", POLYGONS), "Each zone in each period.")
        declare_reports(self)
