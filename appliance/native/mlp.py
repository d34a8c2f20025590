"""The int8 engine: the few operations that our networks are written over. native/mlp/kernels.h describes each."""

import functools
import os
from dataclasses import dataclass
from typing import Literal

import numpy as np

from appliance.errors import NewswatchError
from appliance.native import _mlp
from appliance.native._mlp import (
    Token,
    Transducer,
    attend,
    attend_cached,
    convolve,
    current_kernels,
    halve,
    layer_norm,
    lstm,
    supported_kernels,
    use_kernels,
)
from appliance.timeline import Floats

__all__ = [
    "Linear",
    "Token",
    "Transducer",
    "attend",
    "attend_cached",
    "bfloat16",
    "convolve",
    "current_kernels",
    "halve",
    "layer_norm",
    "lstm",
    "pack",
    "supported_kernels",
    "use_kernels",
]

PANEL = BLOCK = 64

if wanted := os.environ.get("NEWSWATCH_KERNELS"):
    if wanted not in supported_kernels():
        raise NewswatchError(f"NEWSWATCH_KERNELS is {wanted}, but this processor runs {', '.join(supported_kernels())}")
    use_kernels(wanted)


def pack(weight: np.ndarray, bias: np.ndarray | None = None, bits: Literal[7, 8] = 8) -> np.ndarray:
    """A layer's weight[outputs, inputs] in integers with one scale an output, as bytes that every kernel reads.

    Seven bits are faster on large layers and about as exact. They need the inputs to come in whole blocks.
    """
    outputs, inputs = weight.shape
    if bits == 7:  # undoes the rotation of the inputs. In doubles, so that every machine rounds alike
        hadamard = functools.reduce(np.kron, [np.array([[0.5, 0.5], [0.5, -0.5]])] * (BLOCK.bit_length() - 1))
        weight = (weight.reshape(-1, BLOCK) @ hadamard).reshape(outputs, inputs)
    padded = np.pad(weight.astype(np.float32, copy=False), ((0, -outputs % PANEL), (0, -inputs % 4)))
    scale = np.maximum(np.abs(padded).max(axis=1) / (2 ** (bits - 1) - 1), np.float32(1e-12))
    whole = np.rint(padded / scale[:, None]).astype(np.int8, order="C")
    parts = (
        np.array([inputs, outputs, bits] + [0] * 13, np.int32),
        scale,
        np.pad(np.zeros(outputs) if bias is None else bias, (0, -outputs % PANEL)).astype(np.float32),
        whole.sum(axis=1, dtype=np.int32),
        whole.view(np.int32).reshape(len(whole) // PANEL, PANEL, -1).transpose(0, 2, 1).ravel(),
    )
    return np.concatenate([part.view(np.uint8) for part in parts])


def bfloat16(x: Floats) -> np.ndarray:
    """Floats rounded to their upper halves, as a cache keeps them."""
    return ((x.view(np.uint32) + np.uint32(1 << 15)) >> 16).astype(np.uint16)


@dataclass(frozen=True)
class Linear:
    """A packed layer. Each row is quantised on its own, so its result does not depend on the batch."""

    packed: np.ndarray

    def __call__(
        self, x: Floats, activation: Literal["none", "relu", "silu", "gelu"] = "none", residual: Floats | None = None
    ) -> Floats:
        return _mlp.linear(self.packed, x, getattr(_mlp.Activation, activation), residual)
