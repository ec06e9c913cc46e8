import platform

import numpy as np
from osgeo import gdal
from qgis.core import Qgis

from ...setup.diagnosis import check_packages, running_provider
from ...setup.packages import ONNX_RUNTIME
from ...setup.runtime import CUDA
from ...version import VERSION
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback


def capture(call: Call) -> Job:
    return _check


def _check(feedback: Feedback) -> Results:
    versions = [
        f"Historical Reconstruction {VERSION}",
        f"QGIS {Qgis.version()}",
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        f"GDAL {gdal.__version__}",
        f"numpy {np.__version__}",
    ]
    for line in versions:
        feedback.info(line)
    missing, provider = [], ""
    for finding in check_packages():
        if finding.version is None:
            missing.append(finding.package.distribution)
            feedback.warn(finding.detail)
        else:
            versions.append(f"{finding.package.distribution} {finding.version}")
            feedback.info(f"{versions[-1]} in {finding.detail}")
    if ONNX_RUNTIME.distribution not in missing:
        provider, listed = running_provider()
        feedback.info(f"A test model ran on {provider}.")
        if CUDA in listed and provider != CUDA:
            feedback.warn("The GPU runtime is installed, but CUDA did not start: check the NVIDIA card and its driver.")
    if not missing:
        feedback.info("Nothing is missing.")
    return {"READY": not missing, "MISSING": ", ".join(missing), "VERSIONS": "; ".join(versions), "PROVIDER": provider}
