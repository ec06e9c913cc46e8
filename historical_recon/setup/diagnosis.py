"""What is installed and what really runs."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import metadata

import numpy as np

from ..errors import SetupError
from .packages import PACKAGES, Package, require
from .runtime import start_session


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
    session = start_session(require("onnxruntime.datasets").get_example("sigmoid.onnx"), 1, try_cuda=True)
    port = session.get_inputs()[0]
    session.enable_fallback()
    with redirect_stdout(io.StringIO()):
        session.run(None, {port.name: np.zeros(port.shape, np.float32)})
    return session.get_providers()[0], require("onnxruntime").get_available_providers()
