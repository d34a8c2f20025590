"""Trains timbre.npz to tell voices apart: python -m models.voices.train_timbre DATA

There are few speakers, so each becomes several: its vocal tract and its pitch are scaled apart.
Every example then gets its own equaliser, room and background.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from appliance.audio import features, timbre
from appliance.spectra import mel_filters
from models.voices import corpus, perceptrons
from models.voices.beds import beds

TRACTS = (0.84, 0.92, 1.0, 1.09, 1.18)
MOODS = (0.9, 1.0, 1.11)  # pitches that one voice has
FRAMES, BATCH, STEPS, WIDTH = 120, 128, 3500, 320
FILTERS = mel_filters(timbre.BANDS, features.N_FFT)


def variants(samples: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    """Mel powers of the loud frames by [tract, mood, frame, band]."""
    power = features.power(samples)
    level = np.convolve(power.sum(axis=1), np.ones(15), "same")
    logs = np.log(power[level > np.percentile(level, 90) / 300] + 1e-9)
    logs = np.resize(logs, (max(len(logs), FRAMES), logs.shape[1]))
    cepstra = np.fft.irfft(logs)
    cepstra[:, 30:-29] = 0
    envelope = np.fft.rfft(cepstra).real
    envelope, harmonics = np.exp(envelope), np.exp(logs - envelope)
    result = []
    for tract in TRACTS:
        shape, pitch = scaled(envelope, tract), tract * np.exp(rng.normal(0, 0.1))
        result.append([shape * scaled(harmonics, pitch * mood) @ FILTERS for mood in MOODS])
    return torch.from_numpy(np.array(result) + features.FLOOR).bfloat16()


def scaled(spectra: np.ndarray, factor: float) -> np.ndarray:
    source = np.minimum(np.arange(spectra.shape[1]) / factor, spectra.shape[1] - 1.001).astype(np.float32)
    low = source.astype(int)
    return spectra[:, low] * (1 - source % 1) + spectra[:, low + 1] * (source % 1)


def degraded(x: torch.Tensor, backgrounds: torch.Tensor) -> torch.Tensor:
    """Mel powers by [example, frame, band] as heard in other rooms, through other microphones."""

    def uniform(low: float, high: float) -> torch.Tensor:
        return torch.empty(BATCH, 1, 1).uniform_(low, high)

    lags = torch.arange(FRAMES)[:, None] - torch.arange(FRAMES)
    echo = torch.exp(-lags.abs() / np.random.uniform(2, 8)) * (lags > 0)
    x = x + (uniform(0, 1) < 0.3) * uniform(0, 0.1) * (echo @ x)
    curve = torch.nn.functional.interpolate(torch.randn(BATCH, 1, 7), timbre.BANDS, mode="linear", align_corners=True)
    x = x * torch.exp(curve * uniform(0, 1.2))
    starts = torch.randint(len(backgrounds) - FRAMES, (BATCH, 1))
    behind = backgrounds[starts + torch.arange(FRAMES)]
    ratio = 10 ** -torch.where(uniform(0, 1) < 0.6, uniform(0.4, 2), uniform(2, 5))
    x = x + behind * (ratio * x.mean((1, 2), keepdim=True) / behind.mean((1, 2), keepdim=True))
    return x * torch.sigmoid(2 * (uniform(46, 140) - torch.arange(timbre.BANDS))) + 1e-12


def main(data: Path) -> None:
    rng = np.random.default_rng(0)
    voices = [variants(np.concatenate([*map(corpus.load, p.paths)]), rng) for p in corpus.people(data, "train")]
    backgrounds = torch.from_numpy(features.power(np.concatenate(beds(200, rng))) @ FILTERS)
    shares = np.sqrt([voice.shape[2] for voice in voices])
    net = perceptrons.build(timbre.PATCH_FRAMES * timbre.BANDS, WIDTH, WIDTH, WIDTH, timbre.SIZE)
    centres = torch.nn.Parameter(0.05 * torch.randn(len(voices) * len(TRACTS), timbre.SIZE))

    def loss() -> torch.Tensor:
        who, tracts = rng.choice(len(voices), BATCH, p=shares / shares.sum()), rng.integers(len(TRACTS), size=BATCH)
        starts = rng.integers([voices[n].shape[2] - FRAMES + 1 for n in who])
        drawn = zip(who, tracts, rng.integers(len(MOODS), size=BATCH), starts, strict=True)
        x = torch.stack([voices[n][tract, mood, at : at + FRAMES] for n, tract, mood, at in drawn]).float()
        vectors = perceptrons.run(net, timbre.patches(degraded(x, backgrounds).numpy())).sum(1)
        cosines = torch.nn.functional.normalize(vectors) @ torch.nn.functional.normalize(centres).T
        labels = torch.from_numpy(who * len(TRACTS) + tracts)
        margins = 0.1 * torch.nn.functional.one_hot(labels, len(centres))
        return torch.nn.functional.cross_entropy(20 * (cosines - margins), labels)

    perceptrons.fit([*net.parameters(), centres], loss, STEPS)
    perceptrons.save(net, "timbre")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
