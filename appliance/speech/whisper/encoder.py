"""Whisper's encoder. The excerpts of a pass lie end to end, each at its own length, and never see each other."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance import spectra
from appliance.native.mlp import Linear, attend, layer_norm
from appliance.speech.whisper.model import Model
from appliance.timeline import SAMPLES_A_MS, Floats

WINDOW_SAMPLES, HOP_SAMPLES = 400, 160
FRAME_MS = 20
# It was trained on windows filled up to 30 s with silence. It needs some of that, or it cannot tell where speech ends.
SILENCE_MS = 1000
RANGE = 8.0  # decades of power under the loudest


def encode(model: Model, excerpts: Sequence[Floats], shortest_ms: int) -> list[Floats]:
    """The frames of each excerpt's samples, filled up with silence to the shortest length."""
    w = model.weights
    parts = [_subsample(model, features(samples, model.bands, shortest_ms)) for samples in excerpts]
    lengths = [len(part) for part in parts]
    x = np.concatenate(parts)
    for n, norms in enumerate(w["encoder_norms"]):
        qkv = Linear(w["encoder_qkv"][n])(layer_norm(x, norms[0]))
        x = Linear(w["encoder_merge"][n])(attend(qkv, lengths, model.heads), residual=x)
        wide = Linear(w["encoder_widen"][n])(layer_norm(x, norms[1]), "gelu")
        x = Linear(w["encoder_narrow"][n])(wide, residual=x)
    return np.split(layer_norm(x, w["encoder_last_norm"]), np.cumsum(lengths)[:-1])


def features(samples: Floats, bands: int, shortest_ms: int) -> Floats:
    """Log-mel frames every 10 ms, with the silence after them."""
    silence = max(SILENCE_MS * SAMPLES_A_MS, shortest_ms * SAMPLES_A_MS - len(samples))
    padded = np.pad(samples, (WINDOW_SAMPLES // 2, silence))
    power = spectra.spectrogram(padded, spectra.hann(WINDOW_SAMPLES), HOP_SAMPLES, WINDOW_SAMPLES)
    mel = np.log10(np.maximum(power @ spectra.mel_filters(bands, WINDOW_SAMPLES), np.float32(1e-10)))
    return (np.maximum(mel, mel.max() - RANGE) + 4) / 4


def _subsample(model: Model, mel: Floats) -> Floats:
    w = model.weights
    x = Linear(w["conv1"])(_threes(mel), "gelu")
    x = Linear(w["conv2"])(_threes(x)[::2], "gelu")
    return x + w["encoder_positions"][: len(x)]


def _threes(x: Floats) -> Floats:
    """Each row between its two neighbours, which makes a convolution a plain layer."""
    padded = np.pad(x, ((1, 1), (0, 0))).ravel()
    return sliding_window_view(padded, 3 * x.shape[1])[:: x.shape[1]]
