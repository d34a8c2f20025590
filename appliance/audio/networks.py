"""The small networks, each loaded once and run on the caller's thread."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance import hub
from appliance.native import mlp
from appliance.timeline import Floats

Layer = Callable[..., Floats]
Layers = dict[str, Layer]
Pair = tuple[int, int]  # time, frequency


@functools.cache
def session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def perceptron(name: str, x: Floats) -> Floats:
    """Rows through one of the rectified MLPs of models/voices."""
    *hidden, last = layers(hub.SHIPPED / f"voices/{name}.npz").values()
    for layer in hidden:
        x = layer(x, "relu")
    return last(x)


@functools.cache
def layers(path: Path) -> Layers:
    """From a file that holds each layer as [outputs, inputs + 1], with the bias last."""
    with np.load(path) as arrays:
        return {name: mlp.Linear(mlp.pack(array[:, :-1], array[:, -1])) for name, array in arrays.items()}


def slid(layer: Layer, x: Floats, size: Pair, stride: Pair, padding: Pair) -> Floats:
    """A rectified convolution over [time, frequency, channel]."""
    padded = np.zeros((len(x) + 2 * padding[0], x.shape[1] + 2 * padding[1], x.shape[2]), np.float32)
    padded[padding[0] : padding[0] + len(x), padding[1] : padding[1] + x.shape[1]] = x
    patches = sliding_window_view(padded, size, (0, 1))[:: stride[0], :: stride[1]].transpose(0, 1, 3, 4, 2)
    rows = np.ascontiguousarray(patches).reshape(len(patches) * patches.shape[1], -1)
    return layer(rows, "relu").reshape(*patches.shape[:2], -1)


def along(layer: Layer, x: Floats, reach: int) -> Floats:
    """A rectified layer over each row and the rows `reach` before and after it."""
    around = np.zeros((len(x), 3, x.shape[1]), np.float32)
    around[reach:, 0], around[:, 1], around[:-reach, 2] = x[:-reach], x, x[reach:]
    return layer(around.reshape(len(x), -1), "relu")
