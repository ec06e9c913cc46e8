"""QGIS in a script of its own, with Processing and this checkout's plugin."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsApplication

from historical_recon import classFactory


@contextmanager
def start_qgis() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as profile:
        application = QgsApplication([], True, profile)
        application.initQgis()
        from processing.core.Processing import Processing

        Processing.initialize()
        plugin = classFactory(None)
        plugin.initProcessing()
        yield
        gc.collect()  # layers that outlive QGIS crash it
        plugin.unload()
        application.exitQgis()
