"""Where the voice changes in running speech, judged from cepstra alone. Positions count 10 ms frames."""

import numpy as np

from appliance.native import bic
from appliance.timeline import Floats

CEPSTRA = 13
BEFORE, AFTER = 500, 200  # the most voiced frames that are compared on each side
LEAST = 70  # and the fewest


def scores(cepstra: Floats, speech: np.ndarray, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """Evidence of a change at each place, given the pause there. Above zero, a change is likely."""
    cuts, frames = np.cumsum(speech)[places], cepstra[speech]
    inside = (cuts >= LEAST) & (cuts <= len(frames) - LEAST)
    cuts, result = cuts[inside], np.full(len(places), -np.inf)
    first, last = np.maximum(cuts - BEFORE, 0), np.minimum(cuts + AFTER, len(frames))
    penalty = np.where(pauses[inside] > 0, 1.5, 2.1)
    result[inside] = bic.distances(frames, first, cuts, last, penalty) / 50
    return result
