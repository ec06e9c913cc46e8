"""Historical Reconstruction: which roads and buildings stood when."""

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802 - the name QGIS looks for
    """QGIS's entry point. The import is late so that the package imports without QGIS."""
    from .plugin.lifecycle import Plugin

    return Plugin()
