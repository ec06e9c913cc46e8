from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterNumber,
)

from ..algorithm import Algorithm
from ..kinds import DOUBLE, POLYGONS
from ..parameters import GeoTiffDestination, declare_photograph, declare_polygons, declare_running, model_parameter


class SegmentBuildings(Algorithm):
    ID = "segmentbuildings"
    TITLE = "Extract buildings"
    GROUP = "Photographs"
    TAGS = "buildings, footprints, segmentation, aerial, film, U-Net, ONNX, Deepness, deep learning"
    HELP = (
        "Finds the buildings in a grey or colour aerial photograph, as a mask and as footprints.",
        "The starter model learned from modern imagery. On old film it misses and invents many buildings, and does "
        "much better once it is fine-tuned on the photograph: see 'Export training tiles'. Buildings that touch "
        "come out as one footprint.",
    )

    def declare(self) -> None:
        declare_photograph(self)
        self.add(
            model_parameter("MODEL", "Model"),
            "A segmenter from historical-recon-train, or one made for Deepness. If empty, the starter.",
        )
        declare_polygons(self, "AREAS", "Area of interest", "Other ground becomes nodata.")
        self.add(
            QgsProcessingParameterNumber("THRESHOLD", "Threshold", DOUBLE, None, True, 0.01, 0.99),
            "The probability from which a pixel is a building. If empty, the model's own, usually 0.5.",
        )
        self.add(
            QgsProcessingParameterNumber("MIN_AREA", "Smallest footprint (m²)", DOUBLE, 10, False, 0, 100_000),
            "Smaller specks get no footprint, and smaller holes in one are filled. The mask keeps both.",
        )
        self.add(
            QgsProcessingParameterBoolean("SQUARE", "Square the footprints", False),
            "Gives right angles to the footprints that they fit.",
        )
        self.add(
            QgsProcessingParameterBoolean("FLIPS", "Average mirror images", False),
            "A little more accurate, and twice as slow with the starter model.",
            advanced=True,
        )
        self.add(
            model_parameter("COLORIZER", "Colorizer"),
            "For a model of colorized input: the colorizer that it was trained with. If empty, the starter.",
            advanced=True,
        )
        declare_running(self)
        self.add(GeoTiffDestination("OUTPUT", "Buildings"), "1 is a building, 0 is none, and 255 is nodata.")
        self.add(GeoTiffDestination("PROBABILITY", "Probability", None, True, False), "From 0 to 1; -1 is nodata.")
        self.add(
            QgsProcessingParameterFeatureSink("FOOTPRINTS", "Footprints", POLYGONS, None, True, True),
            "With 'area_m2', and 'confidence', which is the mean probability.",
        )
        self.addOutput(QgsProcessingOutputNumber("BUILT_M2", "Built area (m²)"))
