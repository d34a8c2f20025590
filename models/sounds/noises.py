"""Synthetic noise: weather, machines, crowds, animals and alarms."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from appliance.timeline import RATE, Floats

LENGTH = 8 * RATE
TIMES = np.arange(LENGTH) / RATE


def invent(rng: np.random.Generator, speech: Sequence[Floats]) -> Floats:
    """One to three kinds at once."""
    kinds = (_wash, _wash, _engine, _engine, _patter, _knocks, _calls, _calls, _siren)
    whole = np.zeros(LENGTH)
    for _ in range(rng.choice([1, 1, 2, 3])):
        part = _crowd(rng, speech) if rng.random() < 0.12 else kinds[rng.integers(len(kinds))](rng)
        whole += part * rng.uniform(0.15, 1) / (part.std() + 1e-9)
    return whole.astype(np.float32)


def scatter(rng: np.random.Generator, sound: Floats) -> Floats:
    """A short recording, heard again and again at uneven times and speeds."""
    whole, at = np.zeros(LENGTH + 2 * len(sound), np.float32), 0
    while at < LENGTH:
        again = np.interp(np.arange(0, len(sound), rng.uniform(0.9, 1.1)), np.arange(len(sound)), sound)
        whole[at : at + len(again)] += again * rng.uniform(0.4, 1)
        at += int(len(again) * rng.uniform(0.7, 1) + rng.exponential(0.3) * RATE)
    return whole[:LENGTH]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wander(rng: np.random.Generator, rate: float, length: int = LENGTH) -> np.ndarray:
    """A curve around zero that turns `rate` times a second."""
    points = rng.normal(size=int(rate * length / RATE) + 2)
    return np.interp(np.linspace(0, len(points) - 1, length), np.arange(len(points)), points)


def _coloured(rng: np.random.Generator, sound: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(sound)
    octaves = np.log2(np.linspace(40, 8000, len(spectrum)) / 40)
    decibels = np.interp(octaves, np.linspace(0, 7.7, 14), rng.normal(0, rng.uniform(0, 8), 14))
    return np.fft.irfft(spectrum * 10 ** ((decibels + octaves * rng.uniform(-7, 2)) / 20), len(sound))


def _buzz(rng: np.random.Generator, pitch: np.ndarray) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    count = int(np.clip(7500 // pitch.max(), 1, rng.choice([1, 3, 12, 40, 40])))
    return sum(np.sin(n * phase + rng.uniform(0, 6)) * rng.uniform(0.2, 1) / n**0.6 for n in range(1, count + 1))


def _wash(rng: np.random.Generator) -> np.ndarray:
    """Hiss, wind, surf or traffic."""
    swell = np.exp(_wander(rng, _between(rng, 0.2, 8)) * rng.choice([0, 0.3, 0.8]))
    return _coloured(rng, rng.normal(size=LENGTH)) * swell


def _engine(rng: np.random.Generator) -> np.ndarray:
    """Hum, a motor, a saw or a rotor."""
    revs = _wander(rng, _between(rng, 0.2, 3)) * rng.choice([0, 0.01, 0.06, 0.25]) + _wander(rng, 60) * rng.uniform(
        0, 0.02
    )
    tone = _buzz(rng, _between(rng, 18, 300) * np.exp(revs))
    chop = 1 + rng.choice([0, 0.5, 1]) * np.sin(2 * np.pi * _between(rng, 6, 45) * TIMES)
    return _coloured(rng, (tone / tone.std() + rng.normal(0, _between(rng, 0.1, 2), LENGTH)) * chop)


def _strikes(rng: np.random.Generator, impulses: np.ndarray, decay: float) -> np.ndarray:
    ring = _coloured(rng, rng.normal(size=RATE)) * np.exp(-TIMES[:RATE] / decay)
    return signal.fftconvolve(impulses, ring)[:LENGTH]


def _patter(rng: np.random.Generator) -> np.ndarray:
    """Rain, fire, typing or applause."""
    rate, decay = _between(rng, 1, 150) / RATE, _between(rng, 0.0005, 0.03)
    return sum(_strikes(rng, (rng.random(LENGTH) < rate) * rng.lognormal(0, 0.9, LENGTH), decay) for _ in range(3))


def _knocks(rng: np.random.Generator) -> np.ndarray:
    """A clock, steps, a hammer or shots."""
    impulses, period = np.zeros(LENGTH), _between(rng, 0.15, 1.2) * RATE
    places = np.cumsum(period * rng.lognormal(0, rng.choice([0, 0.05, 0.5]), 60)).astype(int)
    impulses[places[places < LENGTH]] = 1
    return _strikes(rng, impulses, _between(rng, 0.002, 0.15))


def _calls(rng: np.random.Generator) -> np.ndarray:
    """Birds, dogs, cattle or whales: gliding cries with gaps between them."""
    pitch, usual, rough = _between(rng, 260, 4500), _between(rng, 0.06, 1.3), rng.uniform(0, 0.04)
    whole, at = np.zeros(LENGTH + 2 * RATE), 0
    while at < LENGTH:
        length = int(usual * rng.uniform(0.6, 1.4) * RATE)
        arch = np.sin(np.linspace(0, np.pi, length))
        glide = (
            rng.uniform(0.05, 0.4) * arch + 0.13 * _wander(rng, 3 / usual, length) + rough * _wander(rng, 150, length)
        )
        cry = _buzz(rng, pitch * np.exp(glide)) + rng.normal(0, 10 * rough, length)
        whole[at : at + length] += cry * np.abs(arch) ** 0.6 * rng.uniform(0.3, 1)
        at += length + int(rng.exponential(usual / 2 + 0.1) * RATE)
    return _coloured(rng, whole[:LENGTH])


def _siren(rng: np.random.Generator) -> np.ndarray:
    sweep = np.sin(2 * np.pi * _between(rng, 0.15, 4) * TIMES)
    if rng.random() < 0.3:  # a beeper, or a line-up tone
        return _buzz(rng, np.full(LENGTH, _between(rng, 400, 3000))) * (sweep > rng.uniform(-1.5, 0.5))
    return _buzz(rng, _between(rng, 500, 1200) * np.exp(sweep * rng.uniform(0.1, 0.4)))


def _crowd(rng: np.random.Generator, speech: Sequence[Floats]) -> np.ndarray:
    voices = (speech[n] for n in rng.integers(len(speech), size=rng.integers(9, 40)))
    return _coloured(rng, sum(np.resize(np.roll(one, rng.integers(len(one))), LENGTH) / one.std() for one in voices))
