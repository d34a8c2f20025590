"""The Bayesian information criterion as a distance between neighbouring runs of frames (native/bic)."""

import numpy as np

from appliance.native import _bic
from appliance.timeline import Floats

RIDGE = 0.01  # added to every variance, so that constant frames have a finite likelihood


def distances(frames: Floats, first: np.ndarray, cut: np.ndarray, last: np.ndarray, penalty: float = 1.0) -> np.ndarray:
    """For each split, ΔBIC between frames[first:cut] and frames[cut:last]: above zero, two sources fit better."""
    if not ((first >= 0) & (first < cut) & (cut < last) & (last <= len(frames))).all():
        raise ValueError("each split needs 0 <= first < cut < last <= len(frames)")
    splits = np.stack([first, cut, last], axis=1).astype(np.longlong, copy=False)
    size = frames.shape[1]
    cost = penalty * size * (size + 3) / 4 * np.log(last - first)
    return _bic.gains(np.ascontiguousarray(frames, np.float32), splits, RIDGE) - cost
