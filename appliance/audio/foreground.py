"""How much of each mel band is the voice and not the music or noise behind it (models/voices/train_foreground.py).

The voice encoder was trained on clean speech. Without this, it takes one voice over two beds for two people.
"""

import numpy as np

from appliance.audio import networks
from appliance.audio.timbre import BANDS, DEPTH, PATCH
from appliance.timeline import Floats

NEIGHBOURS = np.array([-8, -4, -2, -1, 1, 2, 4, 8])  # patches


def shares(mels: Floats) -> Floats:
    """From 0 to 1, for each of the mel powers of a few seconds of speech."""
    odds = networks.perceptron("foreground", inputs(mels)).reshape(mels.shape)
    return (np.tanh(odds / 2) + np.float32(1)) / np.float32(2)


def inputs(mels: Floats) -> Floats:
    """Each patch, with the mean spectra of patches around it and the quiet and the usual spectrum of the whole."""
    logs = (np.log(mels / mels.mean() + DEPTH) + 4) / 3
    patches = logs.reshape(-1, PATCH, BANDS)
    count, means = len(patches), patches.mean(axis=1)
    around = means[(np.arange(count)[:, None] + NEIGHBOURS).clip(0, count - 1)]
    overall = np.sort(means, axis=0)[[count // 10, count // 2]]
    return np.concatenate([patches, around, np.broadcast_to(overall, (count, 2, BANDS))], axis=1).reshape(count, -1)
