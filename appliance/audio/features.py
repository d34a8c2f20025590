"""Short-time features, a row every 10 ms. Row n describes the 25 ms around the middle of the nth 10 ms."""

import functools

import numpy as np

from appliance.spectra import hann, spectrogram
from appliance.timeline import SAMPLES_A_MS, Floats

FRAME_MS = 10
HOP_SAMPLES = FRAME_MS * SAMPLES_A_MS
WINDOW_SAMPLES = 400
N_FFT = 512
FLOOR = 1e-9  # about the power that 16-bit rounding leaves in a band


def power(samples: Floats) -> Floats:
    """Power by [len(samples) // HOP_SAMPLES, N_FFT // 2 + 1]."""
    return spectrogram(np.pad(samples, (WINDOW_SAMPLES - HOP_SAMPLES) // 2), hann(WINDOW_SAMPLES), HOP_SAMPLES, N_FFT)


def mfcc(log_mels: Floats, count: int = 13) -> Floats:
    """Cepstra, from the natural logarithms of mel band powers. The first is the level."""
    return log_mels @ _cosines(log_mels.shape[1], count)


@functools.cache
def _cosines(bands: int, count: int) -> Floats:
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))) * np.sqrt(2 / bands)
    basis[:, 0] /= np.sqrt(2)
    return basis.astype(np.float32)
