from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterRasterLayer,
)

from ..algorithm import Algorithm
from ..kinds import POLYGONS


class FindNeatline(Algorithm):
    ID = "findneatline"
    TITLE = "Find the map area"
    GROUP = "Georeferencing"
    TAGS = "neatline, collar, margin, border, frame, film, cutline, clip, crop, footprint"
    HELP = (
        "Outlines the map inside a sheet's collar, or the picture inside a film's border or a print's margin.",
        "A raster with neither is outlined whole, and 'found' is 0. On an unplaced scan, x is the column and y is "
        "minus the row, so that the outline lies on it in QGIS.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Sheet or photograph"), "Placed or not.")
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Map area", POLYGONS),
            "One polygon, with 'source', 'found' and 'share', the part of the raster that it covers.",
        )
        self.addOutput(QgsProcessingOutputBoolean("FOUND", "A collar or border was found"))
