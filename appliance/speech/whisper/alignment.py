"""When each token is said: the path through the decoder's attention that never goes back in time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.timeline import Floats

SMOOTHING_FRAMES = 7


def starts(attention: Floats) -> list[int]:
    """The frame at which each token starts, from the attention that chose it, by [token, head, frame]."""
    shares = attention / (attention.sum(axis=2, keepdims=True) + 1e-9)
    standard = (shares - shares.mean(axis=0)) / (shares.std(axis=0) + 1e-9)
    edge = SMOOTHING_FRAMES // 2
    padded = np.pad(standard.mean(axis=1), ((0, 0), (edge, edge)), "edge")
    return _best_path(np.median(sliding_window_view(padded, SMOOTHING_FRAMES, axis=1), axis=2))


def _best_path(gains: Floats) -> list[int]:
    """Dynamic time warping. Each token takes a run of frames, and the runs follow on from each other."""
    totals = np.pad(gains.cumsum(axis=1), ((0, 0), (1, 0)))
    best = totals[0]  # of the tokens so far, by the frame at which they end
    entries = []
    for total in totals[1:]:
        entries.append(best - total)  # for the next token, by the frame at which it starts
        best = total + np.maximum.accumulate(entries[-1])
    found = [gains.shape[1]]
    for entry in reversed(entries):
        found.append(int(entry[: found[-1] + 1].argmax()))
    return [0, *found[:0:-1]]
