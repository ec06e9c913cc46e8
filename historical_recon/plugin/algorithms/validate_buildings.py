from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, POLYGONS, RASTERS
from ..parameters import GeoTiffDestination, declare_polygons, declare_reports


class ValidateBuildings(Algorithm):
    ID = "validatebuildings"
    TITLE = "Validate buildings"
    GROUP = "Photographs"
    TAGS = "validation, accuracy, IoU, mIoU, F1, precision, recall, buildings, error map"
    HELP = (
        "Measures a building mask against reference footprints or another mask, and maps its errors.",
        "If the reference covers only some of the ground, give that ground as the areas. Leave out any ground that "
        "the model was trained on.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Building mask"), "Or probabilities, built from 0.5.")
        self.add(
            QgsProcessingParameterMapLayer("REFERENCE", "Reference", types=[POLYGONS, RASTERS]),
            "The true buildings, as footprints or as a mask, in any CRS.",
        )
        declare_polygons(self, "AREAS", "Areas to compare", "If empty, all ground where both have data.")
        self.add(
            QgsProcessingParameterNumber("MIN_AREA", "Smallest building (m²)", DOUBLE, 10, False, 0, 100_000),
            "Smaller patches with no match count as pixels, but not as buildings.",
            advanced=True,
        )
        self.add(
            GeoTiffDestination("OUTPUT", "Error map", optional=True),
            "1 is found, 2 is false, 3 is missed, 0 is open ground, and 255 was not compared.",
        )
        declare_reports(self)
        self.addOutput(QgsProcessingOutputNumber("IOU", "Building IoU"))
