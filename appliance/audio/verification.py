"""Whether the voice really changes where the quick detector suspects it.

That detector takes a lively reader's every new phrase for another voice, and each needless cut costs words.
Speaker embeddings are not fooled so, but cost too much to run on everything.
"""

import numpy as np

from appliance.audio import changes, embeddings, features, scoring, timbre
from appliance.audio.changes import Runs, Trace
from appliance.audio.features import HOP_SAMPLES
from appliance.audio.timbre import PATCH_FRAMES
from appliance.timeline import Floats

BEFORE_FRAMES, AFTER_FRAMES = 320, 190  # of speech that are compared
ALIKE = 0.6  # the cosine of the timbres, over which it is one voice with no need to ask


def same_voice(samples: Floats, trace: Trace, runs: Runs, at: int) -> float:
    """The log odds that one voice speaks on both sides of a frame."""
    spoken = changes.spoken_frames(runs, len(trace.timbres))
    earlier, later = np.split(spoken, [spoken.searchsorted(at)])
    sums = [
        trace.timbres[frames[::PATCH_FRAMES] // PATCH_FRAMES].sum(axis=0) for frames in (earlier, later[:AFTER_FRAMES])
    ]
    if timbre.unit(sums[0]) @ timbre.unit(sums[1]) > ALIKE:
        return np.inf
    sides = earlier[-BEFORE_FRAMES:], later[: AFTER_FRAMES // PATCH_FRAMES * PATCH_FRAMES]
    first, last = sides[0][0], sides[1][-1] + 1
    sound = samples[first * HOP_SAMPLES : last * HOP_SAMPLES]
    sound = np.pad(sound, (0, (last - first) * HOP_SAMPLES - len(sound)))
    spectra = features.power(sound)
    timbres = trace.timbres[first // PATCH_FRAMES : last // PATCH_FRAMES]
    embedded = embeddings.extract(sound, spectra, timbre.mels(spectra), timbres, [frames - first for frames in sides])
    stats = scoring.statistics(embedded, scoring.load())
    return scoring.odds(stats[:1], stats[1:])[0, 0]
