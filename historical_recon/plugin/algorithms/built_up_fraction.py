from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
)

from ...growth.years import EARLIEST, LATEST
from ...validation.built_up import (
    MEANINGS,
    SHARE,
)
from ..algorithm import Algorithm
from ..kinds import DOUBLE, LINES, POLYGONS, RASTERS, WHOLE


class BuiltUpFraction(Algorithm):
    ID = "builtupfraction"
    TITLE = "Built-up fraction along roads"
    GROUP = "Roads"
    TAGS = "road, built-up, buffer, HISDAC-US, GHSL, settlement, reference"
    HELP = (
        "Adds the built-up share of the ground near each road, as a reference for 'Validate roads'.",
        "Use built-up land of the map's year or just before. 'built_up' runs from 0 to 1, and is empty where under "
        "half of the ground has data.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterFeatureSource("INPUT", "Roads", [LINES]), "Any line layer.")
        self.add(
            QgsProcessingParameterMapLayer("BUILT_UP", "Built-up land", types=[RASTERS, POLYGONS]),
            "A raster such as HISDAC-US or GHSL, or polygons of buildings or built-up areas.",
        )
        self.add(
            QgsProcessingParameterNumber("DISTANCE", "Distance (m)", DOUBLE, 125, False, 5, 5000),
            "Metres on the ground, to each side and beyond each end.",
        )
        self.add(
            QgsProcessingParameterEnum(
                "VALUES", "A cell's value is", list(MEANINGS), False, SHARE, usesStaticStrings=True
            ),
            "'share': 0 to 1, or a mask, as in HISDAC-US BUA. 'presence': built if above 0. 'square metres': as in "
            "GHS-BUILT-S. 'year': when it was first built on, as in HISDAC-US FBUY or 'Date buildings'.",
        )
        self.add(
            QgsProcessingParameterNumber("YEAR", "Built up by the year", WHOLE, None, True, EARLIEST, LATEST),
            "For a raster of years.",
        )
        self.add(
            QgsProcessingParameterBoolean("NODATA_IS_UNBUILT", "Count nodata as unbuilt", False),
            "For rasters that store nothing where nothing is built.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Roads with built-up fraction", LINES),
            "The input, with 'built_up' and 'built_cov', the share of the ground that has data.",
        )
