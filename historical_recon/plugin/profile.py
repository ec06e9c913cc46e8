"""The user's QGIS profile."""

from pathlib import Path

from qgis.core import QgsApplication

from ..setup.store import Store


def profile_store() -> Store:
    return Store(Path(QgsApplication.qgisSettingsDirPath()).absolute())
