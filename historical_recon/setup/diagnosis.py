"""What is installed and what really runs."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import metadata

import numpy as np

from ..errors import SetupError
from .packages import PACKAGES, Package, require

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@dataclass(frozen=True)
class Finding:
    package: Package
    version: str | None  # None if it cannot be imported
    detail: str  # its folder, or why it cannot be imported


def check_packages() -> list[Finding]:
    findings = []
    for package in PACKAGES:
        try:
            module = require(package.module)
        except SetupError as error:
            findings.append(Finding(package, None, str(error)))
        else:
            version = getattr(module, "__version__", None) or metadata.version(package.distribution)
            findings.append(Finding(package, version, module.__path__[0] if hasattr(module, "__path__") else ""))
    return findings


def running_provider() -> tuple[str, list[str]]:
    """The ONNX provider that ran a small model, and those listed. CUDA can be listed and still not load."""
    runtime = require("onnxruntime")
    listed = runtime.get_available_providers()
    model = require("onnxruntime.datasets").get_example("sigmoid.onnx")
    with redirect_stdout(io.StringIO()):  # it prints its troubles, which would corrupt `qgis_process --json`
        if CUDA in listed and hasattr(runtime, "preload_dlls"):
            runtime.preload_dlls()
        session = runtime.InferenceSession(model, providers=[name for name in (CUDA, CPU) if name in listed])
        port = session.get_inputs()[0]
        session.run(None, {port.name: np.zeros(port.shape, np.float32)})
    return session.get_providers()[0], listed
