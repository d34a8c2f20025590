"""The sound classifier's network: small layers slid over a spectrogram. models/sounds/train.py trains it."""

from pathlib import Path

import numpy as np

from appliance import hub
from appliance.audio import networks
from appliance.audio.networks import Layers
from appliance.spectra import hann, mel_filters, spectrogram
from appliance.timeline import SAMPLES_A_MS, Floats

CLASSES = ("clean speech", "speech over music", "speech over noise", "music", "noise", "silence")
STEP_MS = 80
WINDOW_SAMPLES, HOP_SAMPLES, BANDS = 1024, 320, 128  # fine enough to tell a held note from a spoken vowel
FLOOR = 1e-8
# (size, stride, padding), each as (time, frequency)
PATCHES = (((4, 8), (2, 4), (1, 2)), ((3, 3), (2, 2), (1, 1)), ((3, 3), (1, 2), (1, 1)))
DILATIONS = (1, 2, 4, 8, 16, 2, 1)  # in steps, of the layers that look along time
WHOLE_BEFORE = 5  # the layer from which each step also knows the average of the whole piece


def load(path: Path | None = None) -> Layers:
    """The shipped weights, or others."""
    return networks.layers(path or hub.SHIPPED / "sounds" / "weights.npz")


def spectra(samples: Floats) -> Floats:
    """Scaled log mel powers, filled up to a whole number of steps."""
    edge, spare = (WINDOW_SAMPLES - HOP_SAMPLES) // 2, -len(samples) % (STEP_MS * SAMPLES_A_MS)
    power = spectrogram(np.pad(samples, (edge, edge + spare)), hann(WINDOW_SAMPLES), HOP_SAMPLES, WINDOW_SAMPLES)
    return (np.log(power @ mel_filters(BANDS, WINDOW_SAMPLES) + np.float32(FLOOR)) + 7) / 4


def chances(samples: Floats, layers: Layers) -> Floats:
    """By [step, class]."""
    x = spectra(samples)[:, :, None]
    for n, shape in enumerate(PATCHES):
        x = networks.slid(layers[f"patches.{n}"], x, *shape)
    x = layers["across"](x.reshape(len(x), -1), "relu")
    for n, reach in enumerate(DILATIONS):
        if n == WHOLE_BEFORE:
            x += layers["whole"](x.mean(0, keepdims=True), "relu")
        x += networks.along(layers[f"along.{n}"], x, reach)
    scores = layers["classes"](x)
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
