"""Agglomerative clustering of speech by voice. Two groups are merged when the odds of one voice are better than even.

All odds are logarithms.
"""

from typing import NamedTuple

import numpy as np

from appliance.audio import compensation, scoring
from appliance.audio.scoring import FEMALE, SECONDS
from appliance.timeline import Floats

# The odds of one voice before listening, by the time between two stretches.
GAP_SECONDS, GAP_ODDS = (1, 15, 60, 180, 600), (-0.8, -1.5, -2.9, -6.6, -7.1)
# The most that they can be for one voice in two sessions: a new microphone or room nearly always brings a new speaker.
NEW_SESSION_ODDS = -2.0
SWITCH_ODDS, MOST_SWITCHES = -0.7, 4  # and nobody goes to and fro between two, as an interview does
# Added by how long the briefer of two has spoken. A few words are seldom all that a voice says. Long speech
# averages out what is its own, so that two long talkers look more alike than they are.
LENGTH_SECONDS, LENGTH_ODDS = (1, 2, 6, 60), (2.5, 1.25, 0, -3.5)
MOST_CUE_ODDS = 4.0  # all the cues between two voices together, either way: they are not independent


class SpeechStats(NamedTuple):
    """A row for each stretch, or for each whole voice."""

    stats: Floats
    spans: np.ndarray  # by [row, start and end]
    cues: Floats  # the odds from words and pictures that the voice of the row before goes on

    def only(self, rows: np.ndarray | slice) -> "SpeechStats":
        return SpeechStats(*(column[rows] for column in self))

    def without(self, offset: Floats) -> "SpeechStats":
        return self._replace(stats=compensation.without(self.stats, offset))


def totals(stats: Floats, labels: np.ndarray) -> tuple[np.ndarray, Floats]:
    """The labels in use, and the sum of each one's statistics."""
    used, own = np.unique(labels, return_inverse=True)
    return used, (own == np.arange(len(used))[:, None]).astype(np.float32) @ stats


def nearest(speech: SpeechStats, labels: np.ndarray) -> int | None:
    """The label of the voice that the last row belongs to, unless it is a new one. The others have their labels."""
    if not len(labels):
        return None
    others, stretch = speech.only(slice(-1)), speech.only(slice(-1, None))
    used, voices = totals(others.stats, labels)
    (odds,) = _odds(stretch.stats, voices, _best(_priors(stretch.spans, others.spans), labels))
    odds[used == labels[-1]] += stretch.cues[0]
    return int(used[odds.argmax()]) if odds.max() > 0 else None


def cluster(speech: SpeechStats, settled: int) -> np.ndarray:
    """A label for each row. The first `settled` rows are different voices, and stay apart."""
    priors = _priors(speech.spans, speech.spans)
    np.fill_diagonal(priors, min(GAP_ODDS))
    labels = _agglomerated(speech, priors, np.arange(len(priors)), settled)
    labels[settled:] = _reassigned(speech, priors, labels)[settled:]
    return _agglomerated(speech, priors, labels, settled)


def _agglomerated(speech: SpeechStats, priors: Floats, labels: np.ndarray, settled: int) -> np.ndarray:
    """In each round, the surer half of the pairs that are each other's best match are merged."""
    voices, merged = speech.stats, labels
    while True:
        used, voices = totals(voices, merged)
        own = used.searchsorted(labels)
        priors = _best(_best(priors, merged).T, merged)
        switches = _between(own[settled:], 1, len(used))
        cues = _between(own, speech.cues[1:], len(used))
        odds = _odds(voices, voices, priors, switches) + cues.clip(-MOST_CUE_ODDS, MOST_CUE_ODDS)
        odds = np.minimum(odds, odds.T)  # rounding must not leave the best pair one-sided
        np.fill_diagonal(odds, -np.inf)
        odds[:settled, :settled] = -np.inf
        rows, match, best = np.arange(len(used)), odds.argmax(axis=1), odds.max(axis=1)
        if best.max() <= 0:
            return labels
        merging = (match[match] == rows) & (match < rows) & (best >= best.max() / 2)
        merged = used[np.where(merging, match, rows)]
        labels = merged[own]


def _reassigned(speech: SpeechStats, priors: Floats, labels: np.ndarray) -> np.ndarray:
    """Each row goes to the voice that suits it best, judging its own voice without it."""
    used, voices = totals(speech.stats, labels)
    rows, own = np.arange(len(labels)), used.searchsorted(labels)
    priors = _best(priors, labels)
    odds = _odds(speech.stats, voices, priors)
    odds[rows, own] = _odds(speech.stats, voices[own] - speech.stats, priors[:, own]).diagonal()
    odds[rows[1:], own[:-1]] += speech.cues[1:]
    odds[rows[:-1], own[1:]] += speech.cues[1:]
    alone = np.bincount(own)[own] == 1
    return np.where(alone, labels, used[odds.argmax(axis=1)])


def _between(voices: np.ndarray, values: Floats | float, count: int) -> Floats:
    """By [voice, voice]: the sum of the values at the places where one follows the other."""
    sums = np.zeros((count, count), np.float32)
    np.add.at(sums, (voices[:-1], voices[1:]), values)
    return sums + sums.T


def _priors(these: np.ndarray, those: np.ndarray) -> Floats:
    gaps = np.maximum(these[:, :1] - those[:, 1], those[:, 0] - these[:, 1:])
    return _interpolated(gaps / 1000, GAP_SECONDS, GAP_ODDS)


def _odds(these: Floats, those: Floats, priors: Floats, switches: Floats | int = 1) -> Floats:
    """By [these, those]. One voice may be in one session or in two: the likelier counts."""
    across, within = scoring.session_odds(these, those)
    across += np.minimum(priors, NEW_SESSION_ODDS) + SWITCH_ODDS * np.clip(switches - 1, 0, MOST_SWITCHES)
    odds = np.maximum(within + priors, across)
    briefer = np.minimum(these[:, None, SECONDS], those[:, SECONDS])
    return odds + _interpolated(briefer, LENGTH_SECONDS, LENGTH_ODDS) + _gender_odds(these, those)


def _gender_odds(these: Floats, those: Floats) -> Floats:
    """Against a man and a woman. Agreement adds nothing, as the embeddings have counted it."""
    this, that = (np.tanh(x[:, FEMALE] / np.maximum(x[:, SECONDS], 1e-3) / 2) for x in (these, those))
    return np.log1p(np.minimum(np.outer(this, that), 0))


def _interpolated(seconds: np.ndarray, knots: tuple[int, ...], odds: tuple[float, ...]) -> Floats:
    """From a curve that is straight between its knots, over the logarithm of time."""
    return np.interp(np.log(seconds.clip(1)), np.log(knots), odds).astype(np.float32)


def _best(values: Floats, labels: np.ndarray) -> Floats:
    """The greatest of the columns of each label."""
    order = labels.argsort(kind="stable")
    return np.maximum.reduceat(values[:, order], np.flatnonzero(np.diff(labels[order], prepend=-1)), axis=1)
