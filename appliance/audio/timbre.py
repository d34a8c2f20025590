"""What a voice sounds like, every 40 ms, by a small network of our own (models/voices/train_timbre.py).

Rows add up: the sum over any stretch of speech points in the direction of that voice. So every
possible change of voice can be tested for the price of a running total.
"""

import numpy as np

from appliance.audio import features, networks
from appliance.spectra import mel_filters
from appliance.timeline import Floats

BANDS = 64
PATCH_FRAMES = 4  # feature frames a row
SIZE = 96
DEPTH = 1e-5  # power further than this under a patch's mean is mostly the coder's or the room's


def mels(spectra: Floats) -> Floats:
    """Mel powers from the output of `features.power`, in bands narrow enough to show pitch."""
    return spectra @ mel_filters(BANDS, features.N_FFT) + np.float32(features.FLOOR)


def rows(mels: Floats) -> Floats:
    """A row for each patch of frames."""
    return networks.perceptron("timbre", patches(mels))


def patches(mels: Floats) -> Floats:
    """The network's input, from mel powers by [..., frame, band]. It does not depend on the level."""
    x = mels.reshape(*mels.shape[:-2], -1, PATCH_FRAMES * BANDS)
    return (np.log(x / x.mean(axis=-1, keepdims=True) + DEPTH) + 4) / 3


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
