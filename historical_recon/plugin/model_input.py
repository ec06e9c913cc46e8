"""The parameters by which an algorithm chooses and runs a model."""

from qgis.core import QgsProcessingParameterEnum, QgsProcessingParameterFile, QgsProcessingParameterNumber

from ..imagery.engine import Options
from ..imagery.models import DEVICES, Loaded, load_model
from .algorithm import Algorithm
from .call import Call
from .feedback import Feedback
from .kinds import WHOLE


def model_parameter(name: str, title: str) -> QgsProcessingParameterFile:
    return QgsProcessingParameterFile(name, title, optional=True, fileFilter="ONNX models (*.onnx)")


def declare_running(algorithm: Algorithm) -> None:
    algorithm.add(
        QgsProcessingParameterEnum("DEVICE", "Run on", list(DEVICES), False, DEVICES[0], usesStaticStrings=True),
        "'auto' takes an NVIDIA GPU if one works. With 'gpu', having none is an error.",
        advanced=True,
    )
    algorithm.add(
        QgsProcessingParameterNumber("TILE_SIZE", "Tile size (pixels)", WHOLE, None, True, 128, 2048),
        "If empty, the model's own. It is rounded to a multiple of 32. The paper's is 512.",
        advanced=True,
    )
    algorithm.add(
        QgsProcessingParameterNumber("OVERLAP", "Overlap of tiles (pixels)", WHOLE, None, True, 32, 1024),
        "If empty, the model's own. The paper's is 128.",
        advanced=True,
    )


class ModelInput:
    def __init__(self, call: Call, task: str) -> None:
        self._task, self._device = task, call.choice("DEVICE")
        self._path, self._colorizer = (call.file(name) if call.given(name) else None for name in ("MODEL", "COLORIZER"))
        tile, overlap = (call.integer(name) if call.given(name) else None for name in ("TILE_SIZE", "OVERLAP"))
        self.options = Options(tile, overlap, call.given("FLIPS") and call.flag("FLIPS"))

    def load(self, feedback: Feedback) -> Loaded:
        loaded = load_model(self._path, self._task, self._device, self._colorizer)
        name = f"The model '{loaded.name}'" if self._path else f"The starter {self._task}"
        chain = ", after colorizing" if loaded.model.colorizer else ""
        feedback.info(
            f"{name} runs on {loaded.provider} at {loaded.model.description.resolution_m:g} m a pixel{chain}."
        )
        if self._colorizer and not loaded.model.colorizer:
            feedback.warn("COLORIZER is not used, since this model does not take colorized input.")
        return loaded


def provenance_with(provenance: str, loaded: Loaded) -> str:
    identity = loaded.model.description.identity
    return f"{provenance}; weights={identity}" if identity else provenance
