"""The pretrained voice encoder: Resemblyzer's GE2E, or the model that a site has put in its place."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from appliance import hub
from appliance.audio import features, networks, timbre
from appliance.errors import NewswatchError
from appliance.spectra import mel_filters
from appliance.timeline import Floats

BANDS = 40
WINDOW, OVERHANG = 160, 30  # frames that GE2E hears at a time, and that may go unheard to save a window
POWER = 1.0  # the mean sum of mel powers that speech is brought to: -26 dB, usual in what GE2E was trained on


def site_folder() -> Path | None:
    """Where a site keeps its own encoder.onnx, and the scoring.npz fitted to it."""
    return Path(folder) if (folder := os.environ.get("NEWSWATCH_VOICE_MODEL")) else None


def ge2e(spectra: Floats, shares: Floats, stretches: Sequence[np.ndarray]) -> Floats:
    """A unit vector for each array of frame numbers. `shares` says how much of each timbre band is the voice."""
    mels = (spectra * (shares @ spread())) @ mel_filters(BANDS, features.N_FFT)
    windows, firsts = [], [0]
    for frames in stretches:
        levelled = mels[frames] * (POWER / (mels[frames].sum(axis=1).mean() + features.FLOOR))
        starts = np.linspace(0, max(len(frames) - WINDOW, 0), max(-(-(len(frames) - OVERHANG) // WINDOW), 1))
        windows.append(levelled[(np.arange(WINDOW)[:, None] + starts.astype(int)) % len(frames)])
        firsts.append(firsts[-1] + len(starts))
    (vectors,) = _ge2e().run(None, {"mels": np.concatenate(windows, axis=1, dtype=np.float32)})
    return timbre.unit(np.add.reduceat(timbre.unit(vectors), firsts[:-1]))


def replacement(folder: Path, samples: Floats, stretches: Sequence[np.ndarray]) -> Floats:
    """The same from a site's model, which takes samples by [1, time] and gives one vector."""
    path, hops = folder / "encoder.onnx", samples.reshape(-1, features.HOP)
    clips = (hops[np.resize(frames, max(len(frames), 100))].reshape(1, -1) for frames in stretches)
    try:
        model = networks.session(path)
        vectors = [model.run(None, {model.get_inputs()[0].name: clip})[0].ravel() for clip in clips]
    except Exception as error:  # onnxruntime's errors share no other base
        raise NewswatchError(f"cannot run the voice model {path}: {error}") from error
    return timbre.unit(np.array(vectors, np.float32))


@functools.cache
def spread() -> Floats:
    """Interpolates from timbre bands to the bins of the spectrum."""
    filters = mel_filters(timbre.BANDS, features.N_FFT).T
    return filters / (filters.sum(axis=0) + np.float32(1e-9))


@functools.cache
def _ge2e() -> Any:
    return networks.session(hub.prepared("ge2e") / "ge2e.onnx")
