"""Synthetic sound to put behind speech, so that every recorded noise and tune is left for testing."""

from collections.abc import Sequence

import numpy as np

from appliance.timeline import RATE, Floats
from models.sounds.noises import invent
from models.voices.corpus import levelled

LENGTH = 2**16  # samples: about four seconds


def beds(count: int, rng: np.random.Generator, speech: Sequence[Floats] = ()) -> list[Floats]:
    """Tunes and plain noise. Given speech to make crowds of, every kind of noise that models/sounds can invent too."""
    makers = [noise, tune, *([lambda rng: invent(rng, speech)[:LENGTH]] if speech else [])]
    return [levelled(coloured(makers[n % len(makers)](rng), 8, rng)) for n in range(count)]


def coloured(x: np.ndarray, decibels: float, rng: np.random.Generator) -> np.ndarray:
    """The sound through a random smooth equaliser."""
    size = 1 << len(x).bit_length()
    spectrum = np.fft.rfft(x, size)
    curve = np.interp(np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, 7), rng.normal(0, decibels, 7))
    return np.fft.irfft(spectrum * 10 ** (curve / 20))[: len(x)]


def noise(rng: np.random.Generator) -> np.ndarray:
    """White to brown, and steady to rattling."""
    spectrum = np.fft.rfft(rng.normal(size=LENGTH)) / (np.arange(LENGTH // 2 + 1) + 300) ** rng.uniform(0, 1.2)
    knots = rng.normal(0, rng.uniform(0, 1.5), rng.integers(3, 60))
    return np.fft.irfft(spectrum) * np.exp(np.interp(np.linspace(0, len(knots) - 1, LENGTH), range(len(knots)), knots))


def tune(rng: np.random.Generator) -> np.ndarray:
    """Three parts in one metre, each with its own register, overtones and decay, and a drum."""
    x, beat = np.zeros(LENGTH), 2 ** rng.integers(11, 14)
    for _ in range(3):
        length, register = beat * 2 ** rng.integers(3), rng.uniform(-30, 14)
        time, decay = np.arange(length) / RATE, rng.uniform(0, 8)
        cycle = np.fft.irfft(np.r_[0, rng.random(10) / np.arange(1, 11) ** rng.uniform(0.5, 2.5)], 1024)
        for start in range(0, LENGTH, length):
            turns = 440 * 2 ** ((register + rng.integers(12)) / 12) * time
            x[start : start + length] += cycle[(turns * 1024).astype(int) % 1024] * np.exp(-decay * time)
    drum = rng.normal(size=LENGTH) * np.exp(-(np.arange(LENGTH) % beat) / 400)
    return x / x.std() + rng.uniform(0, 1) * drum
