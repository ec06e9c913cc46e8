from qgis.core import QgsProcessingOutputBoolean, QgsProcessingOutputString, QgsProcessingParameterEnum

from ..algorithm import Algorithm, Job, Results
from ..call import Call
from ..feedback import Feedback
from ..profile import profile_store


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

    def capture(self, call: Call) -> Job:
        from ...setup.installer import install  # slow to import, and seldom needed

        store, gpu = profile_store(), call.choice("RUNTIME") == "gpu"

        def job(feedback: Feedback) -> Results:
            installed = install(store, gpu, feedback, feedback.qgis.pushConsoleInfo)
            restart = bool(installed and store.loaded_files())
            if not installed:
                feedback.info("QGIS already has every package that the plugin needs.")
            elif restart:
                feedback.warn(f"Installed in {store.root}. Restart QGIS to use the new packages.")
            else:
                store.activate()
                feedback.info(f"Installed in {store.root}. The plugin is ready.")
            return {"INSTALLED": ", ".join(installed), "RESTART": restart}

        return job
