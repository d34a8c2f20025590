"""The FastConformer encoder. The clips of a pass lie end to end with no padding, and never see each other."""

from collections.abc import Mapping, Sequence

import numpy as np

from appliance import spectra
from appliance.native.mlp import Linear, attend, convolve, halve, layer_norm
from appliance.timeline import Floats

LAYERS, SIZE, HEADS, CHANNELS = 24, 1024, 8, 256
BANDS, WINDOW, HOP, FFT = 128, 400, 160, 512
FRAME_MS = 80
LONGEST_FRAMES = 384  # the relative positions are projected once, for clips up to this long

Weights = Mapping[str, np.ndarray]


def encode(w: Weights, clips: Sequence[Floats]) -> tuple[Floats, list[int]]:
    """Frames for the transducer, and how many of them belong to each clip."""
    parts = [_subsample(w, features(clip)) for clip in clips]
    lengths = [len(part) for part in parts]
    x = Linear(w["entry"])(np.concatenate(parts))
    feeds = [Linear(packed) for packed in np.split(w["feeds"], w["feed_starts"])]
    for n in range(LAYERS):
        norms, (widen1, narrow1, widen2, narrow2) = w["norms"][n], feeds[4 * n : 4 * n + 4]
        x = narrow1(widen1(layer_norm(x, norms[0]), "silu"), residual=x)
        qkv = Linear(w["qkv"][n])(layer_norm(x, norms[1]))
        x = Linear(w["merge"][n])(attend(qkv, lengths, HEADS, w["positions"][n], w["query_bias"][n]), residual=x)
        gated = Linear(w["gate"][n])(layer_norm(x, norms[2]))
        x = Linear(w["blend"][n])(convolve(gated, lengths, w["filters"][n]), residual=x)
        x = narrow2(widen2(layer_norm(x, norms[3]), "silu"), residual=x)
        x = layer_norm(x, norms[4])
    return Linear(w["exit"])(x), lengths


def features(samples: Floats) -> Floats:
    """Log-mel frames every 10 ms, each band standardised over the clip. A voice's running statistics do no better."""
    emphasised = np.concatenate([samples[:1], samples[1:] - np.float32(0.97) * samples[:-1]])
    power = spectra.spectrogram(np.pad(emphasised, WINDOW // 2), spectra.hann(WINDOW, periodic=False), HOP, FFT)
    mel = np.log(power[: len(samples) // HOP] @ spectra.mel_filters(BANDS, FFT) + np.float32(2**-24))
    return (mel - mel.mean(axis=0)) / (mel.std(axis=0, ddof=1) + np.float32(1e-5))


def _subsample(w: Weights, mel: Floats) -> Floats:
    def mix(x: Floats, n: int) -> Floats:
        return Linear(w["mixings"][n])(x.reshape(-1, CHANNELS), "relu").reshape(len(x), -1)

    stem, second, third = w["halvings"]
    return mix(halve(mix(halve(mel, second, stem), 0), third), 1)
