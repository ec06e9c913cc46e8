from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, WHOLE
from ..parameters import declare_photograph, declare_polygons


class ExportTiles(Algorithm):
    ID = "exporttiles"
    TITLE = "Export training tiles"
    GROUP = "Photographs"
    TAGS = "training, tiles, masks, labels, dataset, fine-tune, deep learning, buildings"
    HELP = (
        "Cuts a photograph and its building footprints into a folder of tiles for 'historical-recon-train'.",
        "Today's footprints will do for an old photograph: fine-tuning leaves out the buildings that it cannot see. "
        "If you drew the footprints yourself, give the areas in which you drew every building.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        declare_polygons(self, "FOOTPRINTS", "Building footprints", "Leave empty for a colorizer, which needs none.")
        self.add(
            QgsProcessingParameterBoolean("DRAWN", "The footprints show the buildings of this photograph", False),
            "Tick this if they were drawn on it, or are of its date. Otherwise they are taken to be later.",
        )
        declare_polygons(
            self,
            "AREAS",
            "Labelled areas",
            "Only this ground is exported. If empty, ground over 250 m beyond the box around the footprints is "
            "marked as unlabelled.",
        )
        self.add(
            QgsProcessingParameterNumber("RESOLUTION", "Pixel size (m)", DOUBLE, 1, False, 0.05, 30),
            "On the ground. The starter models work at 1 m.",
        )
        self.add(
            QgsProcessingParameterNumber("TILE_SIZE", "Tile size (pixels)", WHOLE, 512, False, 64, 4096),
            "Training joins the tiles again, so this changes only the number of files.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterBoolean("SURROUNDINGS", "Keep the image around the areas", False),
            "It stays unlabelled. Use this for tiles to evaluate on, so that the model sees what it would in QGIS.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterString("CREDIT", "Credit", optional=True),
            "The sources and licences of the image and the footprints. Models trained on the tiles carry it.",
            advanced=True,
        )
        self.add(
            QgsProcessingParameterFolderDestination("OUTPUT", "Tile folder"),
            "New or empty. An earlier export is replaced only if nothing in it was changed.",
        )
        self.addOutput(QgsProcessingOutputNumber("TILES", "Number of tiles"))
