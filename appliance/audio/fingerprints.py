"""Fingerprints, by which a recording is known again after coding, a change of level or a voice over it.

Frames lie on one grid over the whole timeline, so the prints of consecutive pieces join up.
"""

from itertools import pairwise

import numpy as np
from msgspec import Struct

from appliance.spectra import hann, spectrogram
from appliance.timeline import RATE, SAMPLES_A_MS, Audio, Floats

FRAME_MS = 32
WINDOW_SAMPLES = 2048
BITS = 256  # one for each 15.6 Hz, from 62 Hz up
LOWEST_BIN = 4
FREQUENCIES_HZ = (LOWEST_BIN + np.arange(BITS)) * 2 * RATE / WINDOW_SAMPLES
BANDS = (8, 44, 108, BITS)  # from 190, 750 and 1750 Hz
SILENT_POWER = 0.02  # the power that hiss at -70 dBFS leaves in the bands


class Fingerprints(Struct, frozen=True):
    """Two prints of each frame whose middle lies in the interval. Both are zero for silence.

    `bits`, uint64 [frame, 4], say which frequencies stand above their surroundings. A sound keeps its
    bits in the gaps of a louder one, so this finds a jingle under a voice.

    `peaks`, uint8 [frame, 4], holds the strongest frequency of three bands, then the level. Peaks belong to
    whatever is loudest, so they tell a repeat from a new voice over an old bed.
    """

    start: int
    end: int
    bits: np.ndarray
    peaks: np.ndarray


def frame_at(time: int) -> int:
    """The first frame whose middle is not before the time."""
    return -(-time // FRAME_MS)


def take(audio: Audio) -> Fingerprints:
    power = _power(audio)
    bits, peaks = pack(_curvature(power) > 0), _peaks(power[:, 1:-1])
    silent = peaks[:, 3] == 0
    bits[silent], peaks[silent] = 0, 0
    return Fingerprints(audio.start, audio.end, bits, peaks)


def curvature(audio: Audio) -> Floats:
    """The numbers whose signs are the bits, by [frame, BITS]. The larger one is, the more it takes to flip it."""
    return _curvature(_power(audio))


def pack(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=1).view(np.uint64)


def _power(audio: Audio) -> Floats:
    """By [frame, BITS + 2]: the frequencies of the bits, and a neighbour at each side."""
    first = frame_at(audio.start)
    samples = np.pad(audio.samples, WINDOW_SAMPLES // 2)[(first * FRAME_MS - audio.start) * SAMPLES_A_MS :]
    bins = spectrogram(samples, hann(WINDOW_SAMPLES), FRAME_MS * SAMPLES_A_MS, WINDOW_SAMPLES)
    bins = bins[: frame_at(audio.end) - first, 2 * (LOWEST_BIN - 1) : 2 * (LOWEST_BIN + BITS + 1)]
    return bins[:, ::2] + bins[:, 1::2]


def _curvature(power: Floats) -> Floats:
    """Across frequency and then time, so that tone colour and held notes cancel out."""
    size = np.sqrt(power)
    across = 2 * size[:, 1:-1] - size[:, :-2] - size[:, 2:]
    frames = np.arange(len(power))
    return 2 * across - across.take(frames - 2, 0, mode="clip") - across.take(frames + 2, 0, mode="clip")


def _peaks(power: Floats) -> np.ndarray:
    strongest = [power[:, low:high].argmax(1) for low, high in pairwise(BANDS)]
    half_decibels = 20 * np.log10(np.maximum(power.sum(1) / SILENT_POWER, 1))
    return np.stack([*strongest, half_decibels.clip(0, 255)], 1).astype(np.uint8)
