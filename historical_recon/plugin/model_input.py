"""The parameters by which an algorithm chooses and runs a model."""

from ..imagery.engine import Options
from ..imagery.models import Loaded, load_model
from .call import Call
from .feedback import Feedback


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
