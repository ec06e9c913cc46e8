from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
)

from ...roads.results import PER_SHEET, WHOLE_AREA
from ..algorithm import Algorithm
from ..kinds import LINES
from ..parameters import LineLayers, declare_percentile, declare_reports, declare_years

AS_GIVEN = "as given"


class RoadChange(Algorithm):
    ID = "roadchange"
    TITLE = "Road change over time"
    GROUP = "Roads"
    TAGS = "road, change, growth, epochs, date, first year, kilometres, report"
    HELP = (
        "Dates each road from the maps of two or more years, and reports how the network grew.",
        "Only roads that survive today are counted. 'Disappeared' therefore means that the maps disagree.",
        "An epoch that does not cover a road counts as unknown. Rates use only the roads that every epoch covers.",
    )

    def declare(self) -> None:
        self.add(
            LineLayers("INPUTS", "Historical roads of each year"),
            "Outputs of 'Reconstruct historical roads', all made from the same roads.",
        )
        declare_years(self)
        self.add(
            QgsProcessingParameterBoolean("SINGLE_DATE", "Pick the most likely single opening date", False),
            "Weighs all of a road's verdicts by their confidence. Otherwise it opens with the first map that shows it.",
        )
        self.add(
            QgsProcessingParameterEnum(
                "VERDICTS", "Verdicts", [AS_GIVEN, PER_SHEET, WHOLE_AREA], False, AS_GIVEN, usesStaticStrings=True
            ),
            "Or split each epoch's scores anew by ck-means, as the paper does both ways.",
            advanced=True,
        )
        declare_percentile(self)
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Dated roads", LINES),
            "The latest epoch's roads, with 'opened', 'first_year', 'last_absent' and each epoch's verdict.",
        )
        declare_reports(self)
