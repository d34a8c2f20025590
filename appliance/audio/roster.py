"""The voices of a channel in bounded memory: the latest stretches one by one, and a sum for each older voice."""

from collections import Counter

import numpy as np
from msgspec import Struct, field

from appliance.audio import clustering, compensation, scoring
from appliance.audio.clustering import SpeechStats
from appliance.audio.scoring import SECONDS
from appliance.timeline import Floats, Span

OPEN_STRETCHES = 120  # that may still be revised: about ten minutes of speech
REMEMBERED_VOICES = 400  # older voices
HEAVIEST_SECONDS = 600.0  # that an older voice counts for, so that it can drift
PLAUSIBLE_ODDS = -2.0  # under which an older voice is left out of a review


class Roster(Struct, frozen=True):
    """A row for each of the `settled` older voices, with the span of its last stretch; then the open stretches."""

    stats: np.ndarray = field(default_factory=lambda: np.zeros((0, scoring.SIZE), np.float32))
    spans: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    cues: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    labels: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    settled: int = 0
    issued: int = 0  # the highest label so far

    @property
    def speech(self) -> SpeechStats:
        return SpeechStats(self.stats, self.spans, self.cues)

    @property
    def offset(self) -> Floats:
        return compensation.offset(clustering.totals(self.stats, self.labels)[1])

    def total(self, label: int) -> Floats:
        return self.stats[self.labels == label].sum(axis=0)

    def added(self, stats: Floats, span: Span, cue: float) -> "Roster":
        """With one more stretch, given to the likeliest voice or to a new one."""
        stretch = SpeechStats(stats[None], np.array([span]), np.array([cue], np.float32))
        speech = SpeechStats(*map(np.concatenate, zip(self.speech, stretch, strict=True)))
        label = clustering.nearest(speech.without(self.offset), self.labels) or self.issued + 1
        return Roster(*speech, np.append(self.labels, label), self.settled, max(self.issued, label))

    def reviewed(self) -> "Roster":
        """With the open stretches clustered afresh. Each cluster keeps the label that most of its speech had."""
        older, recent = np.split(np.arange(len(self.labels)), [self.settled])
        if not len(recent):
            return self
        used, voices = clustering.totals(self.stats[recent], self.labels[recent])
        plausible = scoring.odds(self.stats[older], voices).max(axis=1) > PLAUSIBLE_ODDS
        older = older[plausible | np.isin(self.labels[older], used)]
        rows = np.concatenate([older, recent])
        groups = clustering.cluster(self.speech.only(rows).without(self.offset), len(older)).tolist()
        names = dict(zip(groups, self.labels[older].tolist(), strict=False))
        shared = Counter[tuple[int, int]]()
        for group, label, seconds in zip(groups, self.labels[rows].tolist(), self.stats[rows, SECONDS], strict=True):
            shared[group, label] += round(1000 * seconds)
        for (group, label), _ in shared.most_common():
            if group not in names and label not in names.values():
                names[group] = label
        fresh = [group for group in dict.fromkeys(groups) if group not in names]
        names |= {group: label for label, group in enumerate(fresh, self.issued + 1)}
        labels = self.labels.copy()
        labels[rows] = [names[group] for group in groups]
        return Roster(*self.speech, labels, self.settled, self.issued + len(fresh))

    def trimmed(self) -> "Roster":
        """With the oldest stretches summed into their voices, and the least missed voices forgotten."""
        closed = len(self.labels) - OPEN_STRETCHES
        if closed <= self.settled:
            return self
        labels, stats = clustering.totals(self.stats[:closed], self.labels[:closed])
        stats *= np.minimum(HEAVIEST_SECONDS / stats[:, SECONDS, None], 1)
        spans = np.zeros((len(labels), 2), np.int64)
        np.maximum.at(spans, labels.searchsorted(self.labels[:closed]), self.spans[:closed])
        # Each second that a voice has spoken keeps it in mind for three more minutes.
        worth = spans[:, 1] + 180_000 * stats[:, SECONDS].astype(np.int64)
        kept = np.lexsort([worth, np.isin(labels, self.labels[closed:])])[-REMEMBERED_VOICES:]
        return Roster(
            np.concatenate([stats[kept], self.stats[closed:]]),
            np.concatenate([spans[kept], self.spans[closed:]]),
            np.concatenate([np.zeros(len(kept) + 1, np.float32), self.cues[closed + 1 :]]),
            np.concatenate([labels[kept], self.labels[closed:]]),
            len(kept),
            self.issued,
        )
