"""The part of a piece that is worth encoding, and the way back from its time to the timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from appliance.timeline import SAMPLES_A_MS, Floats, Piece, Span

MARGIN_MS = 120  # kept on each side of speech: the detector is late for soft onsets


@dataclass(frozen=True)
class Clip:
    """Speech with its long pauses shortened. Silence costs as much to encode as words do."""

    samples: Floats
    spans: tuple[Span, ...]
    hush: int = 0  # ms of added silence at each end

    def instant(self, ms: int, ending: bool = False) -> int:
        """Where a moment of the clip lies on the timeline. An ending stays on the near side of a removed pause."""
        ms = max(ms - self.hush, 0)
        for start, end in self.spans:
            if ms < end - start + ending:
                return start + ms
            ms -= end - start
        return self.spans[-1][1]


def cut(piece: Piece, speech: Sequence[Span], margin: int = MARGIN_MS, hush: int = 0, hiss: float = 0) -> Clip:
    """`hiss` is white noise, as a share of the level. It covers odd, faint bands that can deafen the model."""
    spans: list[Span] = []
    for start, end in speech:
        start, end = max(start - margin, piece.start), min(end + margin, piece.end)
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    samples = np.concatenate([piece.between(*span) for span in spans])
    samples = np.pad(samples, hush * SAMPLES_A_MS)
    if hiss:
        samples += hiss * samples.std() * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return Clip(samples, tuple(spans), hush)
