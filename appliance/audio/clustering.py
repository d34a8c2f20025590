"""Groups stretches of speech by voice. Voices heard close together in time need less evidence to be one."""

from typing import NamedTuple

import numpy as np

from appliance.audio import scoring
from appliance.timeline import Floats

# The log odds of one voice before listening, by the seconds between two stretches.
GAPS, PRIORS = (1, 15, 60, 180, 600), (-0.8, -1.5, -2.9, -6.6, -7.1)
# Added by the seconds that the briefer of two has spoken. A few words are seldom all that a voice says. Long speech
# averages out what is its own, so that two long talkers look more alike than they are.
LENGTHS, ALLOWANCES = (1, 2, 6, 60), (2.5, 1.25, 0, -2.75)
CUT = -1.3  # added where the picture cuts between two: a cut comes with a new voice about four times as often


class Heard(NamedTuple):
    """Stretches of speech, or whole voices."""

    stats: Floats
    spans: np.ndarray  # by [row, start and end]
    cuts: np.ndarray  # whether the picture cuts between the row before and this one

    def only(self, rows: np.ndarray | slice) -> "Heard":
        return Heard(*(column[rows] for column in self))


def priors(these: np.ndarray, those: np.ndarray) -> Floats:
    gaps = np.maximum(these[:, :1] - those[:, 1], those[:, 0] - these[:, 1:])
    return _read(gaps / 1000, GAPS, PRIORS)


def totals(stats: Floats, labels: np.ndarray) -> tuple[np.ndarray, Floats]:
    """The labels in use, and the sum of each one's stats."""
    used, own = np.unique(labels, return_inverse=True)
    return used, (own == np.arange(len(used))[:, None]).astype(np.float32) @ stats


def nearest(stretch: Heard, others: Heard, labels: np.ndarray) -> int | None:
    """The label of the voice that one more stretch belongs to, unless it is a new one."""
    if not len(labels):
        return None
    used, voices = totals(others.stats, labels)
    (odds,) = _odds(stretch.stats, voices) + _best(priors(stretch.spans, others.spans), labels)
    odds[used == labels[-1]] += CUT * stretch.cuts[0]
    return int(used[odds.argmax()]) if odds.max() > 0 else None


def cluster(heard: Heard, settled: int) -> np.ndarray:
    """A label for each row. The first `settled` rows are different voices, and stay apart."""
    nearness = priors(heard.spans, heard.spans)
    np.fill_diagonal(nearness, min(PRIORS))
    labels = _agglomerated(heard, nearness, np.arange(len(nearness)), settled)
    labels[settled:] = _reassigned(heard, nearness, labels)[settled:]
    return _agglomerated(heard, nearness, labels, settled)


def _agglomerated(heard: Heard, nearness: Floats, labels: np.ndarray, settled: int) -> np.ndarray:
    """In each round, the surer half of the pairs that are each other's best match are merged."""
    cut, voices, merged = np.flatnonzero(heard.cuts), heard.stats, labels
    while True:
        used, voices = totals(voices, merged)
        own, nearness = used.searchsorted(labels), _best(_best(nearness, merged).T, merged)
        odds = _odds(voices, voices) + nearness
        odds[own[cut - 1], own[cut]] += CUT
        odds = np.minimum(odds, odds.T)  # neither a cut nor rounding may leave the best pair one-sided
        np.fill_diagonal(odds, -np.inf)
        odds[:settled, :settled] = -np.inf
        rows, match, best = np.arange(len(used)), odds.argmax(axis=1), odds.max(axis=1)
        if best.max() <= 0:
            return labels
        merging = (match[match] == rows) & (match < rows) & (best >= best.max() / 2)
        merged = used[np.where(merging, match, rows)]
        labels = merged[own]


def _reassigned(heard: Heard, nearness: Floats, labels: np.ndarray) -> np.ndarray:
    """Each row goes to the voice that suits it best, judging its own voice without it."""
    stats, cut = heard.stats, np.flatnonzero(heard.cuts)
    used, voices = totals(stats, labels)
    rows, own = np.arange(len(labels)), used.searchsorted(labels)
    odds = _odds(stats, voices)
    odds[rows, own] = _odds(stats, voices[own] - stats).diagonal()
    odds += _best(nearness, labels)
    odds[cut, own[cut - 1]] += CUT
    odds[cut - 1, own[cut]] += CUT
    alone = np.bincount(own)[own] == 1
    return np.where(alone, labels, used[odds.argmax(axis=1)])


def _odds(these: Floats, those: Floats) -> Floats:
    briefer = np.minimum(these[:, None, scoring.SECONDS], those[:, scoring.SECONDS])
    return scoring.odds(these, those) + _read(briefer, LENGTHS, ALLOWANCES)


def _read(seconds: np.ndarray, knots: tuple[int, ...], odds: tuple[float, ...]) -> Floats:
    """From a curve that is straight between its knots, over the logarithm of time."""
    return np.interp(np.log(seconds.clip(1)), np.log(knots), odds).astype(np.float32)


def _best(values: Floats, labels: np.ndarray) -> Floats:
    """The greatest of the columns of each label."""
    order = labels.argsort(kind="stable")
    return np.maximum.reduceat(values[:, order], np.flatnonzero(np.diff(labels[order], prepend=-1)), axis=1)
