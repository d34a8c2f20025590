"""Resemblyzer's GE2E voice encoder, three LSTM layers, on the int8 engine."""

import functools

import numpy as np

from appliance import hub
from appliance.native.mlp import Linear, lstm
from appliance.timeline import Floats

BANDS, LAYERS = 40, 3


def encode(mels: Floats) -> Floats:
    """Mel powers by [frame, window, band] to a vector a window."""
    w, windows = _weights(), mels.shape[1]
    given = mels.reshape(-1, BANDS) @ w["entry"]  # mel powers span too many orders of magnitude for eight bits
    x = lstm(w["recurrent"][0], given, windows)
    for n in range(1, LAYERS):
        x = lstm(w["recurrent"][n], Linear(w["inputs"][n - 1])(x), windows)
    return Linear(w["exit"])(x[-windows:], "relu")


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    return hub.arrays(hub.prepared("ge2e"))
