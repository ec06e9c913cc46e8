"""Changes to an exported graph that keep its answer, and make it quicker or smaller."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.shape_inference import infer_shapes

from .weights import HALF_MOST

PADS = [1, 1, 1, 1]
LEAST_FOLDED_CHANNELS = 64  # with fewer, interleaving the pixels costs more than is saved
# Over a doubled row, a kernel's three taps meet only two values. By odd and even pixels, which tap meets which.
TAPS = np.array([[[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]]], np.float32)


def halve(graph: onnx.GraphProto) -> None:
    """Weights are stored in 16 bits and used in 32."""
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.ndim > 1 and np.abs(values).max() < HALF_MOST:
            cast = helper.make_node("Cast", [f"{tensor.name}_half"], [tensor.name], to=onnx.TensorProto.FLOAT)
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), cast.input[0]))
            graph.node.insert(0, cast)


def split_joined_convolutions(model: onnx.ModelProto) -> None:
    """A decoder doubles a level, joins skips to it and convolves the whole.

    A sum of convolutions needs no joined copy, and to convolve before doubling is 4/9 of the work.
    """
    graph, nodes = model.graph, []
    makers = {output: node for node in graph.node for output in node.output}
    weights = {tensor.name: tensor for tensor in graph.initializer}
    shapes = {value.name: value.type.tensor_type.shape.dim for value in infer_shapes(model).graph.value_info}
    for node in graph.node:
        parts = _parts(node.input[0], makers) if _is_plain(node) and node.input[1] in weights else []
        counts = [shapes[part][1].dim_value if shapes.get(part) else 0 for part in parts]
        if len(parts) < 2 or not all(counts):
            nodes.append(node)
            continue
        kernels = np.split(numpy_helper.to_array(weights[node.input[1]]), np.cumsum(counts)[:-1], axis=1)
        total = ""
        for number, (part, kernel) in enumerate(zip(parts[::-1], kernels[::-1], strict=True)):  # the doubled one last
            term, bias = f"{node.output[0]}_{number}", [] if number else node.input[2:]
            if not bias and kernel.shape[1] >= LEAST_FOLDED_CHANNELS and _doubles(makers[part], makers):
                nodes += _before_doubling(graph, makers[part].input[0], kernel, term)
            else:
                inputs = [part, _stored(graph, f"{term}_kernel", kernel), *bias]
                nodes.append(helper.make_node("Conv", inputs, [term], pads=PADS))
            if total:
                nodes.append(helper.make_node("Add", [term, total], [f"{term}_sum"]))
            total = nodes[-1].output[0]
        nodes[-1].output[0] = node.output[0]
    _keep_what_is_used(graph, nodes)


def _parts(value: str, makers: dict[str, onnx.NodeProto]) -> list[str]:
    maker = makers.get(value)
    if maker and maker.op_type == "Concat" and _attributes(maker)["axis"] == 1:
        return [part for joined in maker.input for part in _parts(joined, makers)]
    return [value]


def _attributes(node: onnx.NodeProto) -> dict[str, object]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def _doubles(node: onnx.NodeProto, makers: dict[str, onnx.NodeProto]) -> bool:
    if node.op_type != "Resize" or _attributes(node)["mode"] != b"nearest" or len(node.input) != 3:
        return False
    scales = makers.get(node.input[2])
    if scales is None or scales.op_type != "Constant":
        return False
    return bool(np.array_equal(numpy_helper.to_array(scales.attribute[0].t), [1, 1, 2, 2]))


def _is_plain(node: onnx.NodeProto) -> bool:
    plain = {"kernel_shape": [3, 3], "pads": PADS, "strides": [1, 1], "dilations": [1, 1], "group": 1}
    return node.op_type == "Conv" and _attributes(node) == plain


def _stored(graph: onnx.GraphProto, name: str, values: np.ndarray) -> str:
    graph.initializer.append(numpy_helper.from_array(values, name))
    return name


def _before_doubling(graph: onnx.GraphProto, level: str, kernel: np.ndarray, name: str) -> list[onnx.NodeProto]:
    """A kernel of 2 by 2 for each of a pixel's four quarters, whose answers are then interleaved."""
    quarters = np.einsum("ocyx,aiy,bjx->abocij", kernel, TAPS, TAPS).reshape(-1, kernel.shape[1], 2, 2)
    trim = {"from": [1, 1], "to": [-1, -1], "axes": [2, 3]}
    limits = [_stored(graph, f"{name}_{part}", np.array(values, np.int64)) for part, values in trim.items()]
    return [
        helper.make_node("Conv", [level, _stored(graph, f"{name}_kernel", quarters)], [f"{name}_quarters"], pads=PADS),
        helper.make_node("DepthToSpace", [f"{name}_quarters"], [f"{name}_woven"], blocksize=2),
        helper.make_node("Slice", [f"{name}_woven", *limits], [name]),
    ]


def _keep_what_is_used(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    used, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if used & set(node.output):
            used |= set(node.input)
            kept.append(node)
    weights = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights))
