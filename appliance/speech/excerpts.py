"""The sound that a recogniser is given for some speech, and the way back from its time to the timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from appliance import intervals
from appliance.intervals import Span
from appliance.timeline import SAMPLES_A_MS, Audio, Floats

PAUSE_MARGIN_MS = 160  # kept at each end of a pause. The rest would cost as much as words do; with less, stops are lost
LEAD_MS, TAIL_MS = 240, 400  # of quiet around the speech. Where sound just stops, the model guesses the next word
ROOM_TONE_MS = 80
LOUDEST_ROOM_TONE = 0.02  # of the level: in speech with no pause, the quietest moment is still speech


@dataclass(frozen=True)
class Excerpt:
    samples: Floats
    spans: tuple[Span, ...]  # where on the timeline its parts were taken from
    lead_ms: int = 0  # of room tone before the first

    def instant(self, ms: int, ending: bool = False) -> int:
        """Where a moment of the excerpt lies on the timeline. An ending stays on the near side of a removed pause."""
        ms = max(ms - self.lead_ms, 0)
        for start, end in self.spans:
            if ms < end - start + ending:
                return start + ms
            ms -= end - start
        return self.spans[-1][1]


def cut(audio: Audio, speech: Sequence[Span]) -> Excerpt:
    """The speech with its long pauses shortened. Room tone makes up the edges that the audio is too short for."""
    first, last = speech[0][0], speech[-1][1]
    edges = [(first - LEAD_MS, first), (last, last + TAIL_MS)]
    widened = [(start - PAUSE_MARGIN_MS, end + PAUSE_MARGIN_MS) for start, end in speech]
    spans = intervals.within(intervals.merge(edges + widened), audio.start, audio.end)
    samples = np.concatenate([audio.between(*span) for span in spans])
    lead = max(audio.start - (first - LEAD_MS), 0)
    tail = max(last + TAIL_MS - audio.end, 0)
    padded = np.concatenate([_room_tone(samples, lead), samples, _room_tone(samples, tail)])
    return Excerpt(padded, tuple(spans), lead)


def tight(audio: Audio, speech: Sequence[Span]) -> Excerpt:
    """The same with as little as can be of the sound around, which may be other words."""
    start = max(speech[0][0] - PAUSE_MARGIN_MS, audio.start)
    return cut(Audio(start, audio.between(start, speech[-1][1] + PAUSE_MARGIN_MS // 2)), speech)


def _room_tone(samples: Floats, ms: int) -> Floats:
    """The quietest moment, looped. Digital silence would skew the statistics that the features are scaled by."""
    size = min(ROOM_TONE_MS * SAMPLES_A_MS, len(samples))
    moments = samples[: len(samples) // size * size].reshape(-1, size)
    quietest = moments[np.einsum("ij,ij->i", moments, moments).argmin()]
    gain = min(LOUDEST_ROOM_TONE * samples.std() / (quietest.std() + 1e-9), 1)
    return np.resize(np.concatenate([quietest, quietest[::-1]]), ms * SAMPLES_A_MS) * np.float32(gain)
