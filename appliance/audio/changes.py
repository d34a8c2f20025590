"""Where the voice changes in running speech: BIC, timbre, level and pauses, weighed by a small network.

Positions count 10 ms frames, and every place to cut lies between two rows of timbre.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from appliance.audio import features, networks, timbre
from appliance.audio.timbre import PATCH_FRAMES, unit
from appliance.native import bic
from appliance.timeline import Floats

CEPSTRA = 13
REACH = np.array([[10, 10], [25, 25], [50, 50], [125, 50]])  # voiced patches that are compared, before and after
LEAST = 15  # voiced patches on each side
EDGE = 15  # frames at each end of a voiced run in which a dip is only the run beginning or ending

Runs = list[tuple[int, int]]


class Trace(Struct, frozen=True):
    """What is kept of each frame, and of each patch of frames."""

    cepstra: np.ndarray = field(default_factory=lambda: np.zeros((0, CEPSTRA), np.float32))
    timbres: np.ndarray = field(default_factory=lambda: np.zeros((0, timbre.SIZE), np.float32))

    def then(self, other: "Trace") -> "Trace":
        return Trace(np.concatenate([self.cepstra, other.cepstra]), np.concatenate([self.timbres, other.timbres]))

    def after(self, frame: int) -> "Trace":
        return Trace(self.cepstra[frame:], self.timbres[frame // PATCH_FRAMES :])


class Places(NamedTuple):
    """Where a cut would split no word: in each pause, and at each dip in level."""

    at: np.ndarray
    pause: np.ndarray  # its length; zero in a dip
    depth: np.ndarray


def trace(mels: Floats) -> Trace:
    return Trace(features.mfcc(np.log(mels), CEPSTRA), timbre.rows(mels))


def spoken(runs: Runs, patches: int) -> np.ndarray:
    """Marks each patch that a run touches."""
    marks = np.zeros(patches, bool)
    for first, last in runs:
        marks[first // PATCH_FRAMES : -(-last // PATCH_FRAMES)] = True
    return marks


def spoken_frames(runs: Runs, patches: int) -> np.ndarray:
    """The numbers of the frames in those patches."""
    return np.flatnonzero(spoken(runs, patches).repeat(PATCH_FRAMES))


def places(trace: Trace, runs: Runs) -> Places:
    level = np.convolve(trace.cepstra[:, 0], np.ones(6) / 48, "same")[::PATCH_FRAMES]
    around = level[(np.arange(len(level))[:, None] + np.arange(-2, 3)).clip(0, len(level) - 1)]
    inner = spoken([(first + EDGE, last - EDGE) for first, last in runs if last - first > 2 * EDGE], len(level))
    pauses = np.where(inner & (around.argmin(axis=1) == 2), 0, -1)
    for (_, last), (first, _) in pairwise(runs):
        low, high = (last - 5) // PATCH_FRAMES, first // PATCH_FRAMES + 1  # the detector is late to notice a pause
        middle = (last + first) // (2 * PATCH_FRAMES)
        pauses[middle if first - last >= 2 * EDGE else low + level[low:high].argmin()] = first - last
    at = np.flatnonzero(pauses >= 0)
    return Places(at * PATCH_FRAMES, pauses[at], around[at].max(axis=1) - level[at])


def odds(trace: Trace, runs: Runs, places: Places) -> np.ndarray:
    """The log odds of a change at each place."""
    judged, rows = evidence(trace, runs, places)
    result = np.full(len(judged), -np.inf)
    if judged.any():
        result[judged] = networks.perceptron("changes", rows)[:, 0]
    return result


def evidence(trace: Trace, runs: Runs, places: Places) -> tuple[np.ndarray, Floats]:
    """Which places have enough speech on both sides to be judged, and the network's input for each of those."""
    speech = spoken(runs, len(trace.timbres))
    cepstra, count = trace.cepstra[speech.repeat(PATCH_FRAMES)], speech.sum()
    cuts = (speech.cumsum() - speech)[places.at // PATCH_FRAMES]
    judged = (cuts >= LEAST) & (cuts <= count - LEAST)
    cuts, pauses, depths = cuts[judged, None], places.pause[judged], places.depth[judged]
    first, last = np.maximum(cuts - REACH[:, 0], 0), np.minimum(cuts + REACH[:, 1], count)
    before, after = cuts - first, last - cuts
    low, middle, high = (PATCH_FRAMES * end.ravel() for end in np.broadcast_arrays(first, cuts, last))
    gains = bic.distances(cepstra, low, middle, high, penalty=0.5).reshape(first.shape) * (1 / before + 1 / after) / 16

    def sides(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals = np.zeros((count + 1, rows.shape[1]), rows.dtype)
        rows.cumsum(axis=0, out=totals[1:])
        return totals[cuts] - totals[first], totals[last] - totals[cuts]

    likeness = np.einsum("ijk,ijk->ij", *map(unit, sides(trace.timbres[speech])))
    level = cepstra[:, 0].reshape(-1, PATCH_FRAMES).mean(axis=1, dtype=float) / 16
    left, right = sides(np.exp(level[:, None] * [1, -1]))  # soft highs and lows: the voice, and what is behind it
    steps = np.abs(np.log(left / right * (after / before)[..., None])).reshape(len(cuts), 2 * len(REACH))
    context = [5 / np.sqrt(before[:, -1]), 5 / np.sqrt(after[:, -1]), pauses > 0, np.sqrt(pauses) / 5, depths / 3]
    return judged, np.column_stack([gains, 2 * likeness, steps, *context]).clip(-3, 3).astype(np.float32)


def peaks(places: Places, odds: np.ndarray, apart: int) -> np.ndarray:
    """Marks the places that have no likelier change within `apart` frames."""
    rivals = np.where(np.abs(places.at[:, None] - places.at) < apart, odds, -np.inf)
    return rivals.argmax(axis=1) == np.arange(len(odds)) if len(odds) else np.zeros(0, bool)
