from qgis.core import QgsProcessingOutputBoolean, QgsProcessingOutputString

from ..algorithm import Algorithm


class CheckSetup(Algorithm):
    ID = "checksetup"
    TITLE = "Check setup"
    GROUP = "Setup"
    TAGS = "version, packages, dependencies, gpu, cuda, onnx, diagnose"
    HELP = (
        "Lists the versions in use, what is missing, and whether models run on the CPU or the GPU.",
        "It changes nothing. The answer is in the Log tab.",
    )

    def declare(self) -> None:
        self.addOutput(QgsProcessingOutputBoolean("READY", "Nothing is missing"))
        self.addOutput(QgsProcessingOutputString("MISSING", "Missing packages"))
        self.addOutput(QgsProcessingOutputString("VERSIONS", "Versions"))
        self.addOutput(QgsProcessingOutputString("PROVIDER", "ONNX provider that runs"))
