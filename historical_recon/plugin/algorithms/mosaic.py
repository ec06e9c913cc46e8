from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, RASTERS
from ..parameters import GeoTiffDestination, declare_grid, declare_polarity

KINDS = ["auto", "maps", "photographs"]


class Mosaic(Algorithm):
    ID = "mosaic"
    TITLE = "Mosaic sheets or photographs"
    GROUP = "Georeferencing"
    TAGS = "mosaic, merge, join, stitch, feather, blend, tone, collar, border, seam"
    HELP = (
        "Joins georeferenced sheets or photographs into one image, without their collars and film borders.",
        "A clearly sharper input lies on top. Otherwise seams run midway through each overlap. Photographs are matched "
        "in tone and feathered. Maps keep their colours and meet at hard seams, so that no line is drawn twice.",
    )

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterMultipleLayers("INPUTS", "Sheets or photographs", RASTERS),
            "Georeferenced, in any CRSs and in any order.",
        )
        self.add(
            QgsProcessingParameterEnum("KIND", "They are", KINDS, False, KINDS[0], usesStaticStrings=True),
            "'auto' takes them for maps if most show dark ink on light paper. The log says what it chose.",
        )
        self.add(
            QgsProcessingParameterBoolean("CUT", "Cut off collars and film borders", True),
            "As 'Find the map area' outlines them.",
        )
        declare_grid(self, "the one that most inputs have", "that of the sharpest input")
        self.add(
            QgsProcessingParameterNumber("FEATHER", "Feather (m)", DOUBLE, None, True, 0, 100_000),
            "How far a blend reaches from each seam. If empty, none for maps, and 4% of a photograph's width.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterBoolean("MATCH_TONES", "Match the tones of photographs", True),
            "Brightness and contrast are adjusted until overlaps agree.",
            advanced=True,
        )
        declare_polarity(self)
        self.add(GeoTiffDestination("OUTPUT", "Mosaic"), "A tiled, compressed GeoTIFF: 8-bit, grey or RGB.")
