"""Turns the published voice models into what we run. Called once, by the hub."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from appliance.audio.ge2e import LAYERS
from appliance.native.mlp import pack


class Graph:
    """An ONNX graph, written one operation at a time. Arrays among the operands become constants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, kind: str, *operands: Any, outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        outputs = outputs or (f"node{len(self.nodes)}",)
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return next(filter(None, outputs))

    def save(self, path: Path, inputs: list[str], outputs: list[str]) -> None:
        ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in end] for end in (inputs, outputs)]
        graph = helper.make_graph(self.nodes, path.stem, ends[0], ends[1], self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name


def silero(downloads: Path, target: Path) -> None:
    """The same network with each convolution as one matrix product: over four steps, that is much faster."""
    published = onnx.load(next(downloads.rglob("*.onnx")))
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in published.graph.initializer}
    op = Graph()
    reflected = np.pad(np.arange(576), (0, 64), "reflect")
    windows = op("Gather", "frames", reflected[128 * np.arange(4)[:, None] + np.arange(256)], axis=1)
    real, imaginary = (
        op("MatMul", windows, part.T) for part in np.split(weights["stft.forward_basis_buffer"][:, 0], 2)
    )
    x = op("Flatten", op("Sqrt", op("Add", op("Mul", real, real), op("Mul", imaginary, imaginary))))
    for layer, (steps, stride) in enumerate([(4, 1), (4, 2), (2, 2), (1, 1)]):
        taps = np.stack([np.eye(steps, k=1 - tap, dtype=np.float32)[:, ::stride] for tap in range(3)])
        matrix = np.einsum("kst,oik->sito", taps, weights[f"encoder.{layer}.weight"])
        bias = np.tile(weights[f"encoder.{layer}.bias"], taps.shape[2])
        x = op("Relu", op("Gemm", x, matrix.reshape(-1, len(bias)), bias))
    recurrent = (weights[f"onnx::LSTM_{number}"] for number in (209, 210, 211))
    x = op("LSTM", op("Unsqueeze", x, [1]), *recurrent, "", "h", "c", outputs=("states", "hn", "cn"), hidden_size=128)
    x = op("Gemm", op("Relu", op("Flatten", x)), weights["output.weight"][0], weights["output.bias"])
    op("Sigmoid", x, outputs=("chances",))
    op.save(target / "silero.onnx", ["frames", "h", "c"], ["chances", "hn", "cn"])


def ge2e(downloads: Path, target: Path) -> None:
    source = _legacy_checkpoint(next(downloads.rglob("*.pt")))["model_state"]
    biases = [source[f"lstm.bias_ih_l{n}"] + source[f"lstm.bias_hh_l{n}"] for n in range(LAYERS)]
    arrays = {
        "entry": source["lstm.weight_ih_l0"].T,
        "inputs": [pack(source[f"lstm.weight_ih_l{n}"]) for n in range(1, LAYERS)],
        "recurrent": [pack(source[f"lstm.weight_hh_l{n}"], biases[n]) for n in range(LAYERS)],
        "exit": pack(source["linear.weight"], source["linear.bias"]),
    }
    for name, array in arrays.items():
        np.save(target / name, np.ascontiguousarray(array))


def _legacy_checkpoint(path: Path) -> dict[str, Any]:
    """PyTorch's first file format, read with NumPy: five pickles, then the storages that they name."""
    storages: dict[str, np.ndarray] = {}

    def tensor(storage: np.ndarray, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any) -> Any:
        return np.lib.stride_tricks.as_strided(storage[offset:], shape, [4 * stride for stride in strides])

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return {"OrderedDict": OrderedDict, "_rebuild_tensor_v2": tensor, "FloatStorage": np.float32}[name]

        def persistent_load(self, reference: Any) -> np.ndarray:
            _, kind, key, _, size, _ = reference
            return storages.setdefault(key, np.empty(size, kind))

    with path.open("rb") as file:
        *_, checkpoint, keys = (Reader(file).load() for _ in range(5))
        for key in keys:
            file.read(8)  # the storage's length
            file.readinto(storages[key].data)
    return checkpoint
