from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterRasterLayer

from ..algorithm import Algorithm
from ..parameters import declare_polygons, declare_reports


class ValidateColour(Algorithm):
    ID = "validatecolour"
    TITLE = "Validate colours"
    GROUP = "Photographs"
    TAGS = "validation, colour, color, PSNR, SSIM, colorize, baseline"
    HELP = (
        "Measures a colorized image against the true colours, beside what grey and one constant chroma score.",
        "Colorize a modern colour image, which uses its grey alone, and give that image as the reference. A "
        "reference of another date differs in too much else.",
    )

    def declare(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Colorized image"), "From 'Colorize a photograph'.")
        self.add(QgsProcessingParameterRasterLayer("REFERENCE", "True colour image"), "Of the same moment.")
        declare_polygons(self, "AREAS", "Areas to compare", "If empty, all ground where both have data.")
        declare_reports(self)
        self.addOutput(QgsProcessingOutputNumber("PSNR", "PSNR (dB)"))
