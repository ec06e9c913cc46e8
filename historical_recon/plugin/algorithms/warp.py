from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterRasterLayer,
)

from ...georeference.placement import AUTOMATIC
from ...georeference.transforms import ORDERS
from ..algorithm import Algorithm
from ..parameters import GeoTiffDestination, declare_grid, declare_points

TRANSFORMS = [AUTOMATIC, *ORDERS]


class Warp(Algorithm):
    ID = "warp"
    TITLE = "Georeference from control points"
    GROUP = "Georeferencing"
    TAGS = "georeference, warp, rectify, gcp, control points, polynomial, thin plate spline, scan, aerial"
    HELP = (
        "Places a scanned map or an aerial photograph by control points, and reports how well they agree.",
        "By default it takes the transform with the least leave-one-out error that neither folds the image nor runs "
        "wild, and leaves out points that are grossly wrong. What lies outside the scan is masked.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Scan or photograph"), "Placed already or not.")
        declare_points(self, "Control points", "Leave it empty to use the raster's own.")
        self.add(
            QgsProcessingParameterEnum("TRANSFORM", "Transform", TRANSFORMS, False, AUTOMATIC, usesStaticStrings=True),
            "'tps' is a thin plate spline. A transform that you name uses every enabled point.",
        )
        declare_grid(self, "CRS, or else that of the points", "the scan's own")
        self.add(
            QgsProcessingParameterBoolean("ALLOW_MIRROR", "Allow points that mirror the image", False),
            "For film that was scanned from the back. Otherwise such points mean that x and y are swapped.",
            advanced=True,
        )
        self.add(GeoTiffDestination("OUTPUT", "Georeferenced"), "A tiled, compressed GeoTIFF.")
        self.add(
            QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", optional=True),
            "Each point's error in metres, an arrow plot, and suspected blunders.",
        )
        self.add(
            QgsProcessingParameterFileDestination("METRICS", "Figures", "JSON files (*.json)", None, True, False),
            "The report's figures, for scripts.",
        )
        self.addOutput(QgsProcessingOutputString("TRANSFORM_USED", "Transform used"))
        self.addOutput(QgsProcessingOutputNumber("ERROR_M", "Leave-one-out error (RMS, m)"))
