"""Speaker embeddings, from Resemblyzer's GE2E encoder or from the model that a site has put in its place."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from appliance.audio import features, ge2e, mask, networks, timbre
from appliance.audio.timbre import PATCH_FRAMES, unit
from appliance.errors import NewswatchError
from appliance.spectra import mel_filters
from appliance.timeline import Floats

WINDOW_FRAMES = 160  # that GE2E hears at a time
OVERHANG_FRAMES = 30  # may go unheard, to save a window
SHORTEST_SITE_FRAMES = 100  # less is looped for a site's model
POWER = 1.0  # the mean sum of mel powers that speech is brought to: -26 dB, usual in what GE2E was trained on


class Embeddings(NamedTuple):
    """A row for each stretch of speech."""

    encoded: Floats
    timbres: Floats
    seconds: Floats
    noise: Floats  # from 0 for clean speech to 1 for none


def extract(
    samples: Floats, spectra: Floats, mels: Floats, timbres: Floats, stretches: Sequence[np.ndarray]
) -> Embeddings:
    """Runs the networks over stretches, each given as the frame numbers of whole patches."""
    shares, folder = mask.shares(mels), site_folder()
    magnitudes = np.sqrt(mels)
    whole, voice = magnitudes.sum(axis=1), (magnitudes * shares).sum(axis=1)
    patches = [frames[::PATCH_FRAMES] // PATCH_FRAMES for frames in stretches]
    return Embeddings(
        _site_vectors(folder, samples, stretches) if folder else _ge2e_vectors(spectra, shares, stretches),
        unit(np.array([timbres[rows].sum(axis=0) for rows in patches])),
        np.array([len(frames) * features.FRAME_MS / 1000 for frames in stretches], np.float32),
        np.array([1 - voice[frames].sum() / whole[frames].sum() for frames in stretches], np.float32),
    )


def site_folder() -> Path | None:
    """Where a site keeps its own encoder.onnx, and the scoring.npz fitted to it."""
    return Path(folder) if (folder := os.environ.get("NEWSWATCH_VOICE_MODEL")) else None


@functools.cache
def spread() -> Floats:
    """Interpolates from the mask's bands to the bins of the spectrum."""
    filters = mel_filters(timbre.BANDS, features.N_FFT).T
    return filters / (filters.sum(axis=0) + np.float32(1e-9))


def _ge2e_vectors(spectra: Floats, shares: Floats, stretches: Sequence[np.ndarray]) -> Floats:
    mels = (spectra * (shares @ spread())) @ mel_filters(ge2e.BANDS, features.N_FFT)
    windows, firsts = [], [0]
    for frames in stretches:
        levelled = mels[frames] * (POWER / (mels[frames].sum(axis=1).mean() + features.FLOOR))
        count = max(-(-(len(frames) - OVERHANG_FRAMES) // WINDOW_FRAMES), 1)
        starts = np.linspace(0, max(len(frames) - WINDOW_FRAMES, 0), count).astype(int)
        windows.append(levelled[(np.arange(WINDOW_FRAMES)[:, None] + starts) % len(frames)])
        firsts.append(firsts[-1] + count)
    vectors = ge2e.encode(np.concatenate(windows, axis=1, dtype=np.float32))
    return unit(np.add.reduceat(unit(vectors), firsts[:-1]))


def _site_vectors(folder: Path, samples: Floats, stretches: Sequence[np.ndarray]) -> Floats:
    """A site's model takes samples by [1, time] and gives one vector."""
    path, hops = folder / "encoder.onnx", samples.reshape(-1, features.HOP_SAMPLES)
    clips = (hops[np.resize(frames, max(len(frames), SHORTEST_SITE_FRAMES))].reshape(1, -1) for frames in stretches)
    try:
        model = networks.session(path)
        vectors = [model.run(None, {model.get_inputs()[0].name: clip})[0].ravel() for clip in clips]
    except Exception as error:  # onnxruntime's errors share no other base
        raise NewswatchError(f"cannot run the voice model {path}: {error}") from error
    return unit(np.array(vectors, np.float32))
