"""A trained network as one self-describing ONNX file."""

import io
import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch

from historical_recon.contract.description import SEGMENTER, SIDE_STEP, Description
from historical_recon.errors import OutputError
from historical_recon.setup.packages import require

from .onnx_graph import halve, split_joined_convolutions
from .output import write_whole
from .weights import Answer, Trained

OPSET = 17
FREE_AXES = {0: "batch", 2: "rows", 3: "columns"}
CHECK_SHAPES = ((1, 4, 4), (2, 3, 6))  # batch, then sides in steps
TOLERANCE, HALF_TOLERANCE = 1e-3, 2e-2  # of the answer's range


def traced(network: torch.nn.Module, example: torch.Tensor, free_axes: dict[str, dict[int, str]]) -> onnx.ModelProto:
    """`free_axes` names the input and then the output."""
    (given, answer), buffer = free_axes, io.BytesIO()
    torch.onnx.export(
        network,
        (example,),
        buffer,
        input_names=[given],
        output_names=[answer],
        dynamic_axes=free_axes,
        opset_version=OPSET,
        dynamo=False,  # the newer exporter starts at opset 18
    )
    return onnx.load_from_string(buffer.getvalue())


def export(trained: Trained, path: Path, half: bool = False) -> float:
    """Returns the largest difference from PyTorch. With `half`, weights are stored in 16 bits and used in 32."""
    network, description = Answer(trained.network.cpu()).eval(), trained.description
    generator = torch.Generator().manual_seed(0)
    trials = [
        torch.rand(batch, description.bands, rows * SIDE_STEP, columns * SIDE_STEP, generator=generator)
        for batch, rows, columns in CHECK_SHAPES
    ]
    output = "building" if description.task == SEGMENTER else "chroma"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of what tracing might miss, which the second shape checks
        model = traced(network, trials[0], dict.fromkeys(("image", output), FREE_AXES))
    split_joined_convolutions(model)
    if half:
        halve(model.graph)
    onnx.helper.set_model_props(model, replace(trained, seen={}).metadata() | _deepness_keys(description))
    onnx.checker.check_model(model)
    content = model.SerializeToString()
    session = require("onnxruntime").InferenceSession(content, providers=["CPUExecutionProvider"])
    worst = 0.0
    for trial in trials:
        with torch.no_grad():
            expected = network(trial).numpy()
        difference = float(np.abs(session.run(None, {"image": trial.numpy()})[0] - expected).max())
        if not difference <= (HALF_TOLERANCE if half else TOLERANCE) * max(1, np.abs(expected).max()):
            raise OutputError(
                f"'{path}' would differ from the trained network by {difference:.2g}, so it is not written."
            )
        worst = max(worst, difference)
    write_whole(path, content)
    return worst


def _deepness_keys(description: Description) -> dict[str, str]:
    if description.task != SEGMENTER:
        return {}
    keys = {
        "model_type": "Segmentor",
        "class_names": {"0": "background", "1": "building"},
        "resolution": round(100 * description.resolution_m, 3),
        "tile_size": description.tile,
        "tiles_overlap": round(100 * description.overlap / description.tile),
        "standardization_mean": [0, 0, 0],
        "standardization_std": [1, 1, 1],
        "seg_thresh": description.threshold,
    }
    return {key: json.dumps(value) for key, value in keys.items()}
