from qgis.core import (
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterNumber,
)

from ..algorithm import Algorithm
from ..kinds import POLYGONS, WHOLE
from ..parameters import declare_photograph, declare_polygons


class PickTiles(Algorithm):
    ID = "picktiles"
    TITLE = "Pick tiles to label"
    GROUP = "Photographs"
    TAGS = "training, tiles, label, sample, variety, fine-tune, annotate, buildings"
    HELP = (
        "Picks the most varied squares of a photograph, in which to draw its buildings for fine-tuning.",
        "Draw every building in each square. Then give the drawings and the squares to 'Export training tiles', as "
        "the footprints and the labelled areas. Delete the squares that you did not finish.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        self.add(
            QgsProcessingParameterNumber("COUNT", "Number of tiles", WHOLE, 50, False, 1, 2000),
            "The paper labels 50 for each year.",
        )
        self.add(
            QgsProcessingParameterNumber("SIZE", "Tile size (m)", WHOLE, 192, False, 64, 1024),
            "The paper's are 512 m. Many small tiles show more kinds of ground for the same work.",
        )
        declare_polygons(self, "AREAS", "Area of interest", "Tiles are picked on this ground alone.")
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", "Tiles to label", POLYGONS),
            "With 'rank', which is 1 for the most useful; 'built', the share that the starter model takes for "
            "buildings; and 'stands_for', the number of tiles like it.",
        )
