from collections.abc import Sequence
from enum import Enum

import numpy as np

from appliance.timeline import Floats

class Activation(Enum):
    none = 0
    relu = 1
    silu = 2
    gelu = 3

class Token:
    id: int
    frame: int
    frames: int
    log_probability: float
    timing_log_probability: float

class Transducer:
    def __init__(self, embeddings: Floats, layers: np.ndarray, projection: np.ndarray, head: np.ndarray) -> None: ...
    def greedy(self, encoded: Floats, lengths: Sequence[int]) -> list[list[Token]]: ...

def supported_kernels() -> list[str]: ...
def current_kernels() -> str: ...
def use_kernels(name: str) -> None: ...
def linear(packed: np.ndarray, x: Floats, activation: Activation, residual: Floats | None) -> Floats: ...
def layer_norm(x: Floats, affine: Floats, epsilon: float = 1e-5) -> Floats: ...
def attend(
    qkv: Floats,
    lengths: Sequence[int],
    heads: int,
    positions: np.ndarray | None = None,
    query_bias: Floats | None = None,
) -> Floats: ...
def attend_cached(queries: Floats, cache: np.ndarray, places: np.ndarray, heads: int) -> tuple[Floats, Floats]: ...
def convolve(x: Floats, lengths: Sequence[int], filters: Floats) -> Floats: ...
def halve(x: Floats, filters: Floats, stem: Floats | None = None) -> Floats: ...
def lstm(recurrent: np.ndarray, given: Floats, sequences: int) -> Floats: ...
