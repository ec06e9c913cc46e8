"""Start an ONNX Runtime session, and learn what it really runs on: CUDA can be listed and still not load."""

import io
from contextlib import redirect_stdout
from typing import Any

from .packages import require

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def start_session(model: bytes | str, threads: int, try_cuda: bool) -> Any:
    """Its first provider is the one that it got."""
    runtime = require("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list[Any] = [CPU]
    with redirect_stdout(io.StringIO()):  # it prints its troubles, which would corrupt `qgis_process --json`
        if try_cuda and CUDA in runtime.get_available_providers():
            if hasattr(runtime, "preload_dlls"):
                runtime.preload_dlls()
            # An exhaustive search would start again for each size of tile at the edges.
            providers.insert(0, (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))
        session = runtime.InferenceSession(model, options, providers=providers)
    session.disable_fallback()  # or a GPU that fails midway hands over to the CPU without a word
    return session
