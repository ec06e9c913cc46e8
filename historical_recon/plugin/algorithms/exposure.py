from qgis.core import (
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...growth.years import EARLIEST, LATEST
from ..algorithm import Algorithm
from ..kinds import DOUBLE, POLYGONS, RASTERS, WHOLE
from ..parameters import GeoTiffDestination, declare_reports


class Exposure(Algorithm):
    ID = "exposure"
    TITLE = "Exposure and vegetation loss"
    GROUP = "Growth"
    TAGS = "exposure, hazard, flood, submersion, depth, risk, vegetation, loss, report"
    HELP = (
        "Measures built area by period inside hazard zones, and the vegetation that was lost to building.",
        "Give hazard zones, vegetation, or both. Vegetation must be observed: a colourized photograph is refused, "
        "since its green is invented.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Construction periods"), "The output of 'Date buildings'.")
        self.add(
            QgsProcessingParameterMapLayer(
                "HAZARD", "Hazard zones or depths", optional=True, types=[POLYGONS, RASTERS]
            ),
            "Polygons, or a raster in which any value above 0 is a hazard.",
        )
        # Not a list of fields, which crashes QGIS when its layer is set to a raster.
        self.add(
            QgsProcessingParameterString("CLASS_FIELD", "Hazard class field", optional=True),
            "For polygons: type the field's name. If empty, all are one class.",
        )
        self.add(
            QgsProcessingParameterString("DEPTHS", "Limits between depth classes", "0.5, 1, 2"),
            "For a raster, in its own unit. A class includes its upper limit.",
        )
        self.add(
            QgsProcessingParameterRasterLayer("VEGETATION", "Earlier vegetation", optional=True),
            "A mask, an index such as NDVI, or a photograph in real red, green and blue.",
        )
        self.add(
            QgsProcessingParameterNumber("VEGETATION_YEAR", "Its year", WHOLE, None, True, EARLIEST, LATEST),
            "If empty, it is read from the name.",
        )
        self.add(
            QgsProcessingParameterNumber("THRESHOLD", "Vegetation threshold", DOUBLE, None, True),
            "Vegetation lies above it. If empty, 0.3 for one band, and 0.05 for a photograph's excess green index.",
            advanced=True,
        )
        declare_reports(self)
        self.add(
            GeoTiffDestination("LOSS", "Vegetation lost", None, True, False),
            "1 for vegetation that was not built on, the period's year for what was, and 0 elsewhere.",
        )
