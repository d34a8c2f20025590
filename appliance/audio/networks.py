"""ONNX networks, each loaded once and run on the caller's thread."""

import functools
from pathlib import Path
from typing import Any


@functools.cache
def session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
