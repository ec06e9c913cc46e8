from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, POLYGONS, RASTERS
from ..parameters import GeoTiffDestination, declare_reports, declare_years


class DateBuildings(Algorithm):
    ID = "datebuildings"
    TITLE = "Date buildings"
    GROUP = "Growth"
    TAGS = "building, date, age, construction, period, demolition, footprint, epochs, change"
    HELP = (
        "Tells when buildings rose, from building masks or probabilities of two or more years.",
        "Give today's footprints if you have them: each gets a date, and their outlines measure the area. Otherwise "
        "the last mask's buildings are dated.",
        "A pixel of the result holds the first year in which its building stands, and is nodata where an epoch has "
        "none. Demolished buildings have negative values.",
    )

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterMultipleLayers("INPUTS", "Building masks of each year", RASTERS),
            "1 for a building and 0 for none, or probabilities. They may differ in CRS, extent and pixel size.",
        )
        declare_years(self)
        self.add(
            QgsProcessingParameterFeatureSource("FOOTPRINTS", "Today's footprints", [POLYGONS], optional=True),
            "The buildings that stand today.",
        )
        self.add(
            QgsProcessingParameterFeatureSource("STANDING", "Known to stand in every epoch", [POLYGONS], optional=True),
            "Old buildings, or whole old quarters. They measure the first epoch's detection rate, which is otherwise "
            "only estimated, and low.",
        )
        self.add(
            QgsProcessingParameterNumber("TOLERANCE", "Misregistration to allow for (m)", DOUBLE, 6, False, 0, 20),
            "Each epoch is shifted by up to this much, east and north, to fit the buildings.",
        )
        self.add(GeoTiffDestination("OUTPUT", "Construction periods"), "For 'Urban growth' and 'Exposure'.")
        self.add(
            QgsProcessingParameterFeatureSink("DATED", "Dated footprints", POLYGONS, optional=True),
            "With footprints: each with 'built', 'first_year', 'last_absent' and 'confidence'.",
        )
        declare_reports(self)
