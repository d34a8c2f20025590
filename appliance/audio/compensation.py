"""Channel compensation. A station's processing and house style make everyone on it sound alike."""

import numpy as np

from appliance.audio.scoring import ENCODED, SECONDS, SIZE
from appliance.audio.timbre import unit
from appliance.timeline import Floats

USUAL_COSINE = 0.13  # between two voices of the material that scoring is fitted on
AMPLE_SECONDS = 5  # a voice that has said less counts for less


def offset(voices: Floats) -> Floats:
    """What a second of these voices has in common, beyond what any voices have. Two voices say nothing of it."""
    weights = np.minimum(voices[:, SECONDS] / AMPLE_SECONDS, 1)
    count = weights.sum()
    shared = np.zeros(SIZE, np.float32)
    if count > 2:
        resultant = weights @ unit(voices[:, ENCODED])
        cosine = (resultant @ resultant - weights @ weights) / (count**2 - weights @ weights)  # the mean of all pairs
        excess = 1 - USUAL_COSINE / max(cosine, USUAL_COSINE)
        trust = (count - 2) / (count + 2)
        mean = weights / voices[:, SECONDS] @ voices[:, :SECONDS] / count
        shared[:SECONDS] = excess * trust * mean
    return shared


def without(stats: Floats, shared: Floats) -> Floats:
    return stats - stats[..., SECONDS, None] * shared
