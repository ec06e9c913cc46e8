"""Photographs, and models whose answers are known."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from historical_recon.contract.description import Description
from synthetic.files import save_sheet

from .helpers import memory_layer


def save_photograph(path, image, pixel_m=1.0, **options):
    """Of a square image, bands last if it has several."""
    save_sheet(path, np.atleast_3d(image), len(image) * pixel_m, **options)
    return str(path)


def boxes(*corners, side):
    """A polygon layer of (left, top, right, bottom) in the pixels of a 1 m image."""
    rings = [
        f"{x} {side - y}, {x2} {side - y}, {x2} {side - y2}, {x} {side - y2}, {x} {side - y}"
        for x, y, x2, y2 in corners
    ]
    return memory_layer([f"Polygon(({ring}))" for ring in rings], "Polygon")


def save_model(path, weights, bias, metadata, ending="Sigmoid", side=None, pad=True):
    """One convolution, and `ending`."""
    weights = np.array(weights, np.float32)
    weights = weights if weights.ndim == 4 else weights[..., None, None]
    nodes = [
        helper.make_node("Conv", ["image", "weights", "bias"], ["sum"], pads=[weights.shape[-1] // 2 * pad] * 4),
        helper.make_node(ending, ["sum"], ["answer"], **({"axis": 1} if ending == "Softmax" else {})),
    ]
    shape = ["batch", weights.shape[1], side or "rows", side or "columns"]
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("answer", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(np.array(bias, np.float32), "bias")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return str(path)


def described(task="segmenter", input_kind="any", normalisation="image", resolution_m=1, **others):
    return Description(task, input_kind, normalisation, resolution_m, 256, 64, **others).to_metadata()


def bright_finder(folder, **description):
    """Calls whatever is well above the mean a building."""
    return save_model(folder / "bright.onnx", [[100 / 3] * 3], [-70], described(**description))


def deepness(**keys):
    usual = {"model_type": "Segmentor", "resolution": 100, "class_names": {"0": "background", "1": "building"}}
    return {key: json.dumps(value) for key, value in (usual | keys).items() if value is not None}
