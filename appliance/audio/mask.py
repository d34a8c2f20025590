"""How much of each mel band is the voice and not the music or noise behind it (models/voices/train_mask.py).

The voice encoder was trained on clean speech. Without this, it takes one voice over two beds for two people.
"""

import numpy as np

from appliance import hub
from appliance.audio import networks
from appliance.audio.timbre import BANDS, DEPTH, PATCH_FRAMES
from appliance.timeline import Floats

# (size, stride, padding), each as (time, frequency). The spectrogram is cut into square tiles.
TILES = ((2 * PATCH_FRAMES,) * 2, (PATCH_FRAMES,) * 2, (PATCH_FRAMES // 2,) * 2)
AROUND = ((3, 3), (1, 1), (1, 1))
DILATIONS = (1, 2, 4, 8, 16)  # in tiles, of the layers that look along time


def shares(mels: Floats) -> Floats:
    """From 0 to 1, for each of the mel powers of a few seconds of speech."""
    layers = networks.layers(hub.SHIPPED / "voices/mask.npz")
    logs = (np.log(mels / mels.mean() + DEPTH) + 4) / 3
    x = networks.slid(layers["tiles"], logs[:, :, None], *TILES)
    x += networks.slid(layers["before"], x, *AROUND)
    context = layers["across"](x.reshape(len(x), -1), "relu")
    for n, reach in enumerate(DILATIONS):
        context += networks.along(layers[f"along.{n}"], context, reach)
    x += layers["back"](context).reshape(x.shape)
    x += networks.slid(layers["after"], x, *AROUND)
    odds = layers["shares"](x.reshape(-1, x.shape[2])).reshape(
        len(x), BANDS // PATCH_FRAMES, PATCH_FRAMES, PATCH_FRAMES
    )
    return (np.tanh(odds.swapaxes(1, 2).reshape(mels.shape) / 2) + np.float32(1)) / np.float32(2)
