"""PP-OCR's two networks, made ready to run.

Most of the recogniser's work is in its feed-forward pairs and its last layer, which the int8 engine does several times
faster. So its graph is cut at those, and what lies between them stays ONNX, with the channels last.

The mean over a line's rows is left to the caller, so that a line may have any height. The Latin characters are put
first, and get a small last layer of their own.
"""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from appliance.native import mlp

PAIR = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]  # widen, GELU, narrow
HEAD_NODES = 3  # product, bias, softmax
DEAD = 1e-15  # a weight that has decayed in training
ALL = slice(None)


def ppocr(downloads: Path, target: Path) -> None:
    onnx.save(_load(next(downloads.rglob("*_det_small.onnx"))), target / "detector.onnx")
    model = _load(next(downloads.rglob("*_rec_small.onnx")))
    (listed,) = (entry.value for entry in model.metadata_props if entry.key == "character")
    characters = ["", *listed.split("\n"), " "]
    order = sorted(range(len(characters)), key=lambda n: (not _is_latin(characters[n]), characters[n]))
    (target / "characters.txt").write_text("\n".join(characters[n] for n in order), "utf-8")
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    nodes = list(_without_identities(model))
    for attribute in next(node for node in nodes if node.op_type == "AveragePool").attribute:
        if attribute.name in ("kernel_shape", "strides"):
            attribute.ints[0] = 1

    def save(name: str, weight: np.ndarray, add: onnx.NodeProto, outputs: slice | list[int] = ALL) -> None:
        bias = weights[add.input[1]].ravel()
        np.save(target / f"{name}.npy", mlp.pack(weight.reshape(len(weight), -1)[outputs], bias[outputs]))

    kinds = [node.op_type for node in nodes]
    pairs = [at for at in range(len(nodes)) if kinds[at : at + len(PAIR)] == PAIR]
    first, channels = 0, 3
    for number, at in enumerate(pairs):
        onnx.save(_stage(model, nodes[first:at], channels, [0, 2, 3, 1]), target / f"stage{number}.onnx")
        widen, narrow = weights[nodes[at].input[1]], weights[nodes[at + 7].input[1]]
        save(f"widen{number}", widen, nodes[at + 1])
        save(f"narrow{number}", narrow, nodes[at + 8])
        adds_input = len(narrow) == widen.shape[1]
        first, channels = at + len(PAIR) + adds_input, len(narrow)
    onnx.save(_stage(model, nodes[first:-HEAD_NODES], channels, [0, 1, 2]), target / f"stage{len(pairs)}.onnx")
    save("head", weights[nodes[-3].input[1]].T, nodes[-2], order)
    save("latin", weights[nodes[-3].input[1]].T, nodes[-2], order[: sum(map(_is_latin, characters))])


def _load(path: Path) -> onnx.ModelProto:
    """Dead weights become zero. Their products are subnormal, which Intel's processors take a hundredfold time over."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            values = numpy_helper.to_array(tensor)
            tensor.CopyFrom(numpy_helper.from_array(np.where(np.abs(values) < DEAD, 0, values), tensor.name))
    return model


def _is_latin(character: str) -> bool:
    """Or a figure, a mark or nothing."""
    return character < "\u0250" or unicodedata.category(character[0])[0] == "P"


def _without_identities(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    same: dict[str, str] = {}
    for node in model.graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
        if node.op_type == "Identity":
            same[node.output[0]] = node.input[0]
        else:
            yield node


def _stage(model: onnx.ModelProto, nodes: list[onnx.NodeProto], channels: int, axes: list[int]) -> onnx.ModelProto:
    """Some consecutive nodes as a model, whose output has its `axes` in that order."""
    used = {name for node in nodes for name in node.input}
    enter = helper.make_node("Transpose", ["input"], [nodes[0].input[0]], perm=[0, 3, 1, 2])
    leave = helper.make_node("Transpose", [nodes[-1].output[0]], ["output"], perm=axes)
    graph = helper.make_graph(
        [enter, *nodes, leave],
        "stage",
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, "height", "width", channels])],
        [helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, None)],
        [tensor for tensor in model.graph.initializer if tensor.name in used],
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
