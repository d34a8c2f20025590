"""Trains foreground.npz to tell a voice from what is behind it: python -m models.voices.train_foreground DATA BANKS

BANKS is the folder that models.sounds.gather writes. Its music and noise hold nothing from DATA.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import torch

from appliance.audio import features, foreground, timbre
from appliance.spectra import mel_filters
from models.voices import corpus, perceptrons
from models.voices.beds import beds
from models.voices.train_timbre import scaled

FRAMES, BATCH, STEPS = 320, 16, 3500


def main(data: Path, banks: Path) -> None:
    rng, filters = np.random.default_rng(0), mel_filters(timbre.BANDS, features.N_FFT)
    clips = [corpus.load(path) for person in corpus.people(data, "train") for path in person.paths]
    spectra = [np.resize(s, (max(len(s), FRAMES), s.shape[1])) for s in map(features.power, clips)]
    voices = [scaled(spectrum, factor) @ filters for spectrum in spectra for factor in (0.9, 1, 1.15, 1.3)]
    shares = np.array([len(voice) for voice in voices]).cumsum()
    music, noise = (
        [timbre.mels(features.power(soundfile.read(path, dtype="float32")[0])) for path in sorted(folder.iterdir())]
        for folder in (banks / "music", banks / "noise")
    )
    made = [timbre.mels(features.power(bed)) for bed in beds(600, rng, clips)]
    music = [part for mels in music for part in np.array_split(mels, len(mels) // 1000 + 1)]
    kinds = [
        [np.resize(m, (max(len(m), FRAMES), timbre.BANDS)) for m in kind] for kind in (music, music, noise, made, made)
    ]
    net = perceptrons.build(foreground.inputs(voices[0][:FRAMES] + 1).shape[1], 384, 384, timbre.PATCH * timbre.BANDS)

    def excerpt(mels: np.ndarray) -> np.ndarray:
        start = rng.integers(len(mels) - FRAMES + 1)
        curve = np.interp(np.linspace(0, 6, timbre.BANDS), range(7), rng.normal(0, 0.8, 7))
        x = mels[start : start + FRAMES] * np.exp(curve, dtype=np.float32)
        return x / (x.mean() + features.FLOOR)

    def loss() -> torch.Tensor:
        clean = np.stack([excerpt(voices[n]) for n in shares.searchsorted(rng.integers(shares[-1], size=BATCH))])
        behind = np.stack([excerpt(kinds[n][rng.integers(len(kinds[n]))]) for n in rng.integers(5, size=BATCH)])
        decibels = np.where(rng.random(BATCH) < 0.8, rng.uniform(3, 22, BATCH), 60).astype(np.float32)
        mixed = clean + behind * 10 ** (-decibels[:, None, None] / 10) + features.FLOOR
        kept = perceptrons.run(net, np.stack([*map(foreground.inputs, mixed)])).sigmoid().reshape(mixed.shape)
        found, wanted = kept * torch.from_numpy(mixed), torch.from_numpy(clean)
        return ((found + 1e-5).sqrt().sqrt() - (wanted + 1e-5).sqrt().sqrt()).square().mean()

    perceptrons.fit([*net.parameters()], loss, STEPS)
    perceptrons.save(net, "foreground")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
