"""What the plugin needs beyond QGIS, imported only when an algorithm first uses it."""

import importlib
import os
from dataclasses import dataclass
from types import ModuleType

from ..errors import SetupError

INSTALL_HINT = "run 'Install dependencies' (historical_recon:installdependencies) from the Processing Toolbox"


@dataclass(frozen=True)
class Package:
    module: str
    distribution: str


ONNX_RUNTIME = Package("onnxruntime", "onnxruntime")
PACKAGES = (
    Package("ckwrap", "ckwrap"),
    Package("scipy", "scipy"),
    Package("sklearn", "scikit-learn"),
    Package("threadpoolctl", "threadpoolctl"),
    Package("cv2", "opencv-python-headless"),  # the other OpenCV wheels bring a Qt that clashes with QGIS's
    Package("matplotlib", "matplotlib"),
    ONNX_RUNTIME,
)


def require(module: str) -> ModuleType:
    """Import a module of one of PACKAGES, or say how to get it."""
    if module.startswith(ONNX_RUNTIME.module):
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to Microsoft
    try:
        return importlib.import_module(module)
    except ImportError as error:
        top = module.partition(".")[0]
        name = next(package.distribution for package in PACKAGES if package.module == top)
        absent = isinstance(error, ModuleNotFoundError) and error.name in (top, module)
        state = "is not installed" if absent else f"does not load ({' '.join(str(error).split())})"
        raise SetupError(f"The Python package {name} {state}: {INSTALL_HINT}.") from error
