"""Singing made from speech, by pitch-synchronous overlap-add (Moulines and Charpentier, 1990).

The same vocoder also makes new speaking voices, so its artefacts say nothing about the class.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal

from appliance.spectra import hann
from appliance.timeline import RATE, Floats
from models.sounds.music import SCALES, pitch_of

HOP = RATE // 100


class Analysis(NamedTuple):
    """An utterance, its pitch, voicing and level every 10 ms, and a mark on each of its periods."""

    samples: Floats
    pitch: np.ndarray
    voiced: np.ndarray
    level: np.ndarray
    marks: np.ndarray


def analyse(samples: Floats) -> Analysis | None:
    """None if too little of it is voiced."""
    low = signal.sosfiltfilt(signal.butter(2, (60, 900), "bandpass", fs=RATE, output="sos"), samples)
    frames = sliding_window_view(np.pad(low, 320), 640)[::HOP] * hann(640)
    likeness = np.fft.irfft(np.abs(np.fft.rfft(frames, 1024)) ** 2)[:, :250]
    level = np.sqrt(likeness[:, 0]) + 1e-9
    likeness /= level[:, None] ** 2
    likeness /= np.correlate(hann(640), hann(640), "full")[639:889] / (hann(640) ** 2).sum()
    lags = (likeness - 0.05 * np.log2(np.arange(1, 251)))[:, 36:].argmax(1) + 36
    voiced = ndimage.median_filter((likeness[np.arange(len(lags)), lags] > 0.6) & (level > level.max() / 25), 5)
    if voiced.sum() < 40:
        return None
    periods = np.interp(np.arange(len(lags)), np.flatnonzero(voiced), ndimage.median_filter(lags[voiced], 7))
    marks = [400]
    while marks[-1] < len(samples) - 800:
        period = int(periods[marks[-1] // HOP])
        near = marks[-1] + period * 7 // 8
        marks.append(near + int(low[near : near + period // 4 + 1].argmax()))
    return Analysis(samples, RATE / periods, voiced, level, np.array(marks))


def speak(rng: np.random.Generator, voice: Analysis) -> Floats:
    """The utterance higher or lower, flatter or livelier, faster or slower."""
    frames = np.arange(0, len(voice.pitch) - 1, rng.uniform(0.65, 1.35))
    usual = np.median(voice.pitch[voice.voiced])
    contour = (ndimage.uniform_filter1d(voice.pitch, 3)[frames.astype(int)] / usual) ** rng.uniform(0.45, 1.7)
    return _vocode(rng, voice, frames, usual * rng.uniform(0.8, 1.7) * contour, np.ones(len(frames)))


def sing(rng: np.random.Generator, voice: Analysis) -> Floats:
    """Each syllable held on a note or two of a random tune, by one singer or several."""
    frames, tune, age = _melody(rng, voice)
    source = frames.astype(int)
    tune = ndimage.gaussian_filter1d(tune, rng.uniform(1, 4)) - rng.uniform(0, 1.5) * np.exp(-age / 5)  # scooped
    speaking = 12 * np.log2(voice.pitch / np.median(voice.pitch[voice.voiced]))[source].clip(-0.5, 0.5)
    key = np.clip(np.median(voice.pitch[voice.voiced]) * rng.uniform(1.05, 2), 110, 480)
    even = np.minimum(np.median(voice.level[voice.voiced]) / voice.level[source], 4) ** rng.uniform(0.3, 0.9)
    gain = ndimage.gaussian_filter1d(np.where(voice.voiced[source], even, 0.8) * (age >= 0), 2)
    whole = np.zeros(len(frames) * HOP, np.float32)
    for singer in range(rng.choice([1, 1, 1, 1, 2, 3, 6])):
        cycles = np.cumsum(rng.uniform(4.5, 7) + 3 * ndimage.gaussian_filter1d(rng.normal(size=len(age)), 20)) / 100
        vibrato = rng.choice([0, 0.15, 0.3, 0.6, 1]) * np.sin(2 * np.pi * cycles) * np.clip(age / 25, 0, 1)
        drift = ndimage.gaussian_filter1d(rng.normal(0, rng.uniform(0.3, 1.8), len(age)), 5)
        harmony = rng.choice([0, 0, 3, 4, 7, -5, -12]) if singer else 0
        pitch = key * 2 ** ((tune.clip(-9, 14) + harmony + vibrato + drift + rng.uniform(0, 0.3) * speaking) / 12)
        whole += np.roll(_vocode(rng, voice, frames, pitch, gain), rng.integers(500)) * (0.6 if singer else 1)
    return whole


def _melody(rng: np.random.Generator, voice: Analysis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame of the song: the frame of speech, the semitone, and frames since the note began (-1 in a rest)."""
    level = ndimage.gaussian_filter1d(voice.level, 2)
    dips = signal.find_peaks(-np.log(level), distance=12, prominence=0.25)[0]
    scale, beat, degree = SCALES[rng.integers(len(SCALES))], rng.uniform(17, 42), 0
    frames, tune, age = [], [], []
    for first, last in pairwise([0, *dips, len(level) - 1]):
        ending = rng.random() < 0.15
        length = max(int(beat * rng.choice([2, 3, 4] if ending else [1, 1, 1, 1.5, 2])), int((last - first) * 0.8))
        vowel = voice.voiced[first:last] * (level[first:last] / level[first:last].max()) ** 2
        if vowel.sum() < 1:
            length = last - first
        spare = length - (last - first)
        stays = 1 + spare * (vowel / max(vowel.sum(), 1) if spare > 0 else np.full(last - first, 1 / (last - first)))
        frames += [*np.interp(np.arange(length), np.r_[0, stays.cumsum()], np.arange(first, last + 1))]
        for held in np.array_split(np.arange(length), 1 + (length > 35 and rng.random() < 0.35)):
            degree = int(np.clip(degree + rng.choice([-2, -1, -1, 0, 0, 1, 1, 2, 3]), -3, 6))
            tune += [pitch_of(degree, scale)] * len(held)
        rest = int(beat * rng.integers(0, 4)) * ending
        frames, tune, age = frames + [last] * rest, tune + tune[-1:] * rest, [*age, *range(length), *[-1] * rest]
    return np.array(frames), np.array(tune, float), np.array(age)


def _vocode(
    rng: np.random.Generator, voice: Analysis, frames: np.ndarray, pitch: np.ndarray, gain: np.ndarray
) -> Floats:
    """Lays periods of the speech, from the given frames, at the given pitch."""
    grid = np.arange(len(frames)) * HOP
    pitch = np.where(voice.voiced[frames.astype(int)], pitch, voice.pitch[frames.astype(int)]).clip(60, 1100)
    cycles = np.cumsum(pitch) / 100
    places = np.interp(np.arange(cycles[0], cycles[-1]), cycles, grid)
    sources = np.interp(places, grid, frames * HOP) + rng.normal(0, 25, len(places))
    marks = voice.marks[np.searchsorted(voice.marks, sources).clip(0, len(voice.marks) - 1)]
    widths = (RATE / np.maximum(voice.pitch[marks // HOP], np.interp(places, grid, pitch) / 1.5)).astype(int)
    out = np.zeros(len(frames) * HOP + 600, np.float32)
    for place, mark, width in zip(np.rint(places).astype(int) + 300, marks, widths, strict=True):
        out[place - width : place + width] += voice.samples[mark - width : mark + width] * hann(2 * int(width))
    return out[300:-300] * np.interp(np.arange(len(frames) * HOP), grid, gain).astype(np.float32)
