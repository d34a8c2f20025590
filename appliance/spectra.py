"""Power spectra and mel filters, for every model that listens."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.timeline import RATE, Floats


def spectrogram(samples: Floats, window: Floats, hop: int, n_fft: int) -> Floats:
    """Power by [frame, n_fft // 2 + 1]. Frame n starts at sample n * hop: the caller does any padding."""
    if len(samples) < len(window):
        return np.zeros((0, n_fft // 2 + 1), np.float32)
    frames = sliding_window_view(samples, len(window))[::hop]
    padded = np.zeros((len(frames), n_fft), np.float32)  # rfft's own padding takes it off its vectorised path
    np.multiply(frames, window, out=padded[:, : len(window)])
    # Without a norm, NumPy passes an integer factor and so computes in double precision.
    parts = np.fft.rfft(padded, norm="forward").view(np.float32)
    np.square(parts, out=parts)
    return (parts[:, ::2] + parts[:, 1::2]) * np.float32(n_fft**2)


@functools.cache
def hann(length: int, periodic: bool = True) -> Floats:
    return np.hanning(length + periodic)[:length].astype(np.float32)


@functools.cache
def mel_filters(bands: int, n_fft: int, low: float = 0.0, high: float = RATE / 2) -> Floats:
    """Slaney's triangles of equal area, as librosa makes them, by [bin, band]: `power @ filters`."""
    edges = _hertz(np.linspace(_mel(low), _mel(high), bands + 2))
    bins = np.fft.rfftfreq(n_fft, 1 / RATE)[:, None]
    rising = (bins - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - bins) / (edges[2:] - edges[1:-1])
    return (np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


# The scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
_LOG_STEP = np.log(6.4) / 27


def _mel(hertz: float) -> float:
    return hertz * 0.015 if hertz < 1000 else 15 + np.log(hertz / 1000) / _LOG_STEP


def _hertz(mels: np.ndarray) -> np.ndarray:
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * _LOG_STEP))
