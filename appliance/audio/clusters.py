"""Groups stretches of speech by voice. Voices heard close together in time need less evidence to be one."""

from typing import NamedTuple

import numpy as np

from appliance.audio import likeness
from appliance.timeline import Floats

# The log odds of one voice before listening, by the seconds between two stretches. Direct neighbours were
# cut apart for a reason; a voice that comes back after a quote is the usual thing.
GAPS, PRIORS = (1, 15, 60, 180, 600), (-2.5, -1.7, -3.75, -6.0, -7.5)
BREVITY = 3.4  # favours a match for less than BRIEF seconds of speech, which is seldom all that a voice says
BRIEF = 6


class Heard(NamedTuple):
    """Stretches of speech, or whole voices."""

    tallies: Floats
    spans: np.ndarray  # by [row, start and end]

    def only(self, rows: np.ndarray | slice) -> "Heard":
        return Heard(self.tallies[rows], self.spans[rows])


def priors(these: np.ndarray, those: np.ndarray) -> Floats:
    gaps = np.maximum(these[:, :1] - those[:, 1], those[:, 0] - these[:, 1:]).clip(1) / 1000
    return np.interp(np.log(gaps), np.log(GAPS), PRIORS).astype(np.float32)


def totals(tallies: Floats, labels: np.ndarray) -> tuple[np.ndarray, Floats]:
    """The labels in use, and the sum of each one's tallies."""
    order, firsts = _grouped(labels)
    return labels[order[firsts]], np.add.reduceat(tallies[order], firsts)


def nearest(stretch: Heard, others: Heard, labels: np.ndarray) -> int | None:
    """The label of the voice that one more stretch belongs to, unless it is a new one."""
    if not len(labels):
        return None
    used, voices = totals(others.tallies, labels)
    (odds,) = _odds(stretch.tallies, voices) + _best(priors(stretch.spans, others.spans), labels)
    return int(used[odds.argmax()]) if odds.max() > 0 else None


def cluster(heard: Heard, settled: int) -> np.ndarray:
    """A label for each row. The first `settled` rows are different voices, and stay apart."""
    nearness = priors(heard.spans, heard.spans)
    np.fill_diagonal(nearness, min(PRIORS))
    labels = _agglomerated(heard.tallies, nearness, np.arange(len(nearness)), settled)
    labels[settled:] = _reassigned(heard.tallies, nearness, labels)[settled:]
    return _agglomerated(heard.tallies, nearness, labels, settled)


def _agglomerated(tallies: Floats, nearness: Floats, labels: np.ndarray, settled: int) -> np.ndarray:
    """In each round, the surer half of the pairs that are each other's best match are merged."""
    while True:
        used, voices = totals(tallies, labels)
        odds = _odds(voices, voices) + _best(_best(nearness, labels).T, labels)
        odds = np.minimum(odds, odds.T)  # rounding must not leave the best pair one-sided
        np.fill_diagonal(odds, -np.inf)
        odds[:settled, :settled] = -np.inf
        rows, match, best = np.arange(len(used)), odds.argmax(axis=1), odds.max(axis=1)
        if best.max() <= 0:
            return labels
        merging = (match[match] == rows) & (match < rows) & (best >= best.max() / 2)
        labels = used[np.where(merging, match, rows)][used.searchsorted(labels)]


def _reassigned(tallies: Floats, nearness: Floats, labels: np.ndarray) -> np.ndarray:
    """Each row goes to the voice that suits it best, judging its own voice without it."""
    used, voices = totals(tallies, labels)
    rows, own = np.arange(len(labels)), used.searchsorted(labels)
    odds = _odds(tallies, voices)
    odds[rows, own] = _odds(tallies, voices[own] - tallies).diagonal()
    odds += _best(nearness, labels)
    alone = np.bincount(own)[own] == 1
    return np.where(alone, labels, used[odds.argmax(axis=1)])


def _odds(these: Floats, those: Floats) -> Floats:
    briefer = np.minimum(these[:, None, likeness.SECONDS], those[:, likeness.SECONDS]).clip(1, BRIEF)
    this, that = (rows[..., likeness.FEMALE] / (rows[..., likeness.SECONDS] + 1e-3) for rows in (these[:, None], those))
    unlike = np.minimum(abs(this), abs(that)) * (this * that < 0)  # how surely one is a man and the other a woman
    return likeness.odds(these, those) + BREVITY * (briefer**-0.5 - BRIEF**-0.5) - unlike


def _best(values: Floats, labels: np.ndarray) -> Floats:
    """The greatest of the columns of each label."""
    order, firsts = _grouped(labels)
    return np.maximum.reduceat(values[:, order], firsts, axis=1)


def _grouped(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = labels.argsort(kind="stable")
    return order, np.flatnonzero(np.diff(labels[order], prepend=-1))
