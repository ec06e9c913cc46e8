"""Loading and unloading the plugin."""

from qgis.core import QgsApplication

from .profile import profile_store
from .provider import Provider


class Plugin:
    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        """All that `qgis_process` calls."""
        if self._provider is None:
            profile_store().activate()
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()  # for the chains

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
