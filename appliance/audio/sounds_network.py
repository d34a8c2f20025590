"""The sound classifier's network: small layers slid over a spectrogram. models/sounds/train.py trains it."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.spectra import hann, mel_filters, spectrogram
from appliance.timeline import SAMPLES_A_MS, Floats

CLASSES = ("clean speech", "speech over music", "speech over noise", "music", "noise", "silence")
STEP_MS = 80
WINDOW, HOP, BANDS = 1024, 320, 128  # fine enough in frequency to tell a held note from a spoken vowel
FLOOR = 1e-8
# (size, stride, padding), each as (time, frequency)
PATCHES = (((4, 8), (2, 4), (1, 2)), ((3, 3), (2, 2), (1, 1)), ((3, 3), (1, 2), (1, 1)))
REACHES = (1, 2, 4, 8, 16, 2, 1)  # in steps, of the layers that look along time
WHOLE_BEFORE = 5  # the layer from which each step also knows the average of the whole piece

Layers = dict[str, Callable[..., Floats]]


@functools.cache
def load(path: Path | None = None) -> Layers:
    """The shipped weights, or others. The trainer imports this module on machines that lack the engine."""
    from appliance import hub
    from appliance.native import mlp

    with np.load(path or hub.SHIPPED / "sounds" / "weights.npz") as arrays:
        return {name: mlp.Linear(mlp.pack(array[:, :-1], array[:, -1])) for name, array in arrays.items()}


def spectra(samples: Floats) -> Floats:
    """Scaled log mel powers, filled up to a whole number of steps."""
    edge, spare = (WINDOW - HOP) // 2, -len(samples) % (STEP_MS * SAMPLES_A_MS)
    power = spectrogram(np.pad(samples, (edge, edge + spare)), hann(WINDOW), HOP, WINDOW)
    return (np.log(power @ mel_filters(BANDS, WINDOW) + np.float32(FLOOR)) + 7) / 4


def chances(samples: Floats, layers: Layers) -> Floats:
    """By [step, class]."""
    x = spectra(samples)[:, :, None]
    for n, (size, stride, padding) in enumerate(PATCHES):
        padded = np.pad(x, ((padding[0],) * 2, (padding[1],) * 2, (0, 0)))
        patches = sliding_window_view(padded, size, (0, 1))[:: stride[0], :: stride[1]].transpose(0, 1, 3, 4, 2)
        rows = np.ascontiguousarray(patches).reshape(len(patches) * patches.shape[1], -1)
        x = layers[f"patches.{n}"](rows, "relu").reshape(*patches.shape[:2], -1)
    x = layers["across"](x.reshape(len(x), -1), "relu")
    for n, reach in enumerate(REACHES):
        if n == WHOLE_BEFORE:
            x += layers["whole"](x.mean(0, keepdims=True), "relu")
        around = np.zeros((len(x), 3, x.shape[1]), np.float32)
        around[reach:, 0], around[:, 1], around[:-reach, 2] = x[:-reach], x, x[reach:]
        x += layers[f"along.{n}"](around.reshape(len(x), -1), "relu")
    scores = layers["classes"](x)
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
