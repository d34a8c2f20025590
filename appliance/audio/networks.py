"""The voice networks, each loaded once and run on the caller's thread."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from appliance import hub
from appliance.native import mlp
from appliance.timeline import Floats


@functools.cache
def session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def perceptron(name: str, x: Floats) -> Floats:
    """Rows through one of the rectified MLPs of models/voices."""
    *hidden, last = _layers(name)
    for layer in hidden:
        x = layer(x, "relu")
    return last(x)


@functools.cache
def _layers(name: str) -> list[mlp.Linear]:
    with np.load(hub.SHIPPED / f"voices/{name}.npz") as saved:
        arrays = [saved[key].astype(np.float32) for key in saved.files]
    return [mlp.Linear(mlp.pack(weight, bias)) for weight, bias in zip(arrays[::2], arrays[1::2], strict=True)]
