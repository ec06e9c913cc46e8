from qgis.core import QgsProcessingOutputBoolean, QgsProcessingOutputString, QgsProcessingParameterEnum

from ..algorithm import Algorithm


class InstallDependencies(Algorithm):
    ID = "installdependencies"
    TITLE = "Install dependencies"
    GROUP = "Setup"
    TAGS = "install, pip, packages, dependencies, gpu, cuda, onnx"
    HELP = (
        "Downloads the Python packages that the plugin needs and QGIS lacks.",
        "They go into your QGIS profile. QGIS's own packages are never replaced or hidden. "
        "It needs an internet connection, and no administrator's rights.",
    )

    def declare(self) -> None:
        self.add(
            QgsProcessingParameterEnum(
                "RUNTIME", "Run models on", ["cpu", "gpu"], defaultValue="cpu", usesStaticStrings=True
            ),
            "'gpu' needs an NVIDIA card on Windows or Linux, and downloads CUDA's libraries, which take gigabytes.",
        )
        self.addOutput(QgsProcessingOutputString("INSTALLED", "Installed packages"))
        self.addOutput(QgsProcessingOutputBoolean("RESTART", "QGIS must be restarted"))
