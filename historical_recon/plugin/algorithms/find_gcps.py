from qgis.core import (
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, LINES, POLYGONS, RASTERS
from ..parameters import declare_points


class FindGcps(Algorithm):
    ID = "findgcps"
    TITLE = "Find control points"
    GROUP = "Georeferencing"
    TAGS = "georeference, register, match, automatic, gcp, control points, tie points, aerial, scan"
    HELP = (
        "Finds control points between a roughly placed photograph or sheet and a reference.",
        "The reference is a raster of another date, or a layer of today's roads or buildings. The placement may be "
        "some hundred metres, 15 degrees and 15% of scale off. An unplaced scan needs two or three rough points.",
        "Review the points in the Georeferencer, or give them to 'Georeference from control points'. "
        "Where there is no true match, it fails and writes nothing.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Scan or photograph"), "With its border or collar.")
        self.add(
            QgsProcessingParameterMapLayer("REFERENCE", "Reference", types=[RASTERS, LINES, POLYGONS]),
            "A georeferenced raster file, road centre lines or building footprints. The points get its CRS.",
        )
        declare_points(self, "Rough points, for an unplaced scan", "Two or three that lie far apart.")
        self.add(
            QgsProcessingParameterNumber("SEARCH_DISTANCE", "Search distance (m)", DOUBLE, None, True, 10, 100_000),
            "How far off the scan's centre may be. If empty, 500 m or 15% of the scan's side, whichever is more.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", "Control points", "QGIS control points (*.points)"),
            "A file for the Georeferencer.",
        )
        self.addOutput(QgsProcessingOutputFile("REVIEW_RASTER", "Raster to open in the Georeferencer"))
        self.addOutput(QgsProcessingOutputNumber("POINTS", "Points found"))
        self.addOutput(QgsProcessingOutputNumber("ERROR_M", "Leave-one-out error (RMS, m)"))
