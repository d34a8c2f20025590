"""Speech, music, noise and silence in a piece, and what lies behind the speech.

Two opinions are weighed. The voice detector knows speech of every kind but takes singing for it too; our
network knows music. Only confirmed speech is recognised, so a doubt is settled in favour of speech.
"""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from appliance.audio import classifier
from appliance.audio.classifier import STEP_MS
from appliance.audio.networks import Layers
from appliance.audio.runs import bridged, runs
from appliance.timeline import Background, Piece, Segment, SoundKind, Span, Word

BACKGROUNDS: tuple[Background, ...] = get_args(Background)  # the network's classes: these three, then the others
OTHERS: tuple[SoundKind, ...] = ("music", "noise", "silence")
DOUBT = 0.08  # the chance of speech under which the detector is overruled
TRUST = 0.2  # in the network's noise and silence, where the detector hears speech
LIKELY = 0.5  # over which a step is speech without the detector
CONFIRMED, SURE = 0.9, 0.95  # which a run must reach somewhere, with the detector and without it
POSSIBLE = 0.4  # a run that reaches only this is left for the recogniser to judge
CLEAR_WORDS, CLEAR = 4, 0.97  # how many words it must then find, and how sure of them it must be
LONGEST_REMARK_MS, REMARK = 6000, 0.6  # less will do for a piece so short that follows speech
PAUSE_STEPS = 1000 // STEP_MS
SHORTEST_STEPS = 2
SWITCH_NATS = 12.0  # what it costs to change between the other kinds


class Sounds(Struct, frozen=True):
    """`segments` tile the piece, and count short pauses as speech. `speech` holds the spans to recognise."""

    segments: tuple[Segment, ...]
    speech: tuple[Span, ...] = ()
    background: Background = "clean"
    if_spoken: "Sounds | None" = None  # another reading, for a voice in loud music that may be speaking or singing

    def judged(self, words: Sequence[Word], after_speech: bool) -> "Sounds":
        """The reading to keep, given the words found in a doubtful voice.

        Singing is seldom clear, and a song is seldom a few seconds that follow straight on from speech.
        """
        if self.if_spoken is None:
            return self
        confidence = np.mean([word.confidence for word in words] or 0)
        is_clear = len(words) >= CLEAR_WORDS and confidence >= CLEAR
        is_brief = self.segments[-1].end - self.segments[0].start <= LONGEST_REMARK_MS
        is_remark = after_speech and is_brief and confidence >= REMARK
        return self.if_spoken if is_clear or is_remark else replace(self, if_spoken=None)


def classify(piece: Piece, layers: Layers | None = None) -> Sounds:
    if piece.end == piece.start:
        return Sounds(())
    chances = classifier.chances(piece.samples, layers or classifier.load())
    sounds = _reading(piece, chances, CONFIRMED)
    if piece.speech and not sounds.speech and (other := _reading(piece, chances, POSSIBLE)).speech:
        return replace(sounds, if_spoken=other)
    return sounds


def _reading(piece: Piece, chances: np.ndarray, confirmed: float) -> Sounds:
    behind, others = chances[:, : len(BACKGROUNDS)], chances[:, len(BACKGROUNDS) :]
    spoken, spans = _speech(piece, behind.sum(1), others[:, 0], confirmed)
    kinds: list[tuple[int, int, SoundKind]] = [(first, last, "speech") for first, last in runs(spoken)]
    for first, last in runs(~spoken):
        path = _steadiest(np.log(others[first:last] + 1e-4))
        kinds += [(first + a, first + b, kind) for n, kind in enumerate(OTHERS) for a, b in runs(path == n)]
    segments = tuple(Segment(*_span(piece, first, last), kind) for first, last, kind in sorted(kinds))
    return Sounds(segments, spans, BACKGROUNDS[int(behind[spoken].sum(0).argmax())])


def _span(piece: Piece, first: int, last: int) -> Span:
    return piece.start + first * STEP_MS, min(piece.start + last * STEP_MS, piece.end)


def _speech(
    piece: Piece, chance: np.ndarray, music: np.ndarray, confirmed: float
) -> tuple[np.ndarray, tuple[Span, ...]]:
    """Which steps are speech, and the spans in which there are words to find."""
    detected = np.zeros(len(chance), bool)
    for start, end in piece.speech:
        detected[max(start - piece.start, 0) // STEP_MS : -((piece.start - end) // STEP_MS)] = True
    # Singing fools the detector and noise seldom does, so noise must be all but certain to overrule it.
    weighed = np.where(detected, chance / (chance + music + TRUST * (1 - chance - music)), chance)
    spoken = bridged(weighed > np.where(detected, DOUBT, LIKELY), PAUSE_STEPS)
    spans: list[Span] = []
    for first, last in runs(spoken):
        sure = (chance[first:last] > SURE).sum() >= PAUSE_STEPS
        likely = (detected & (weighed > confirmed))[first:last].sum() >= SHORTEST_STEPS
        if not (sure or likely):
            spoken[first:last] = False
            continue
        since, until = _span(piece, first, last)
        found = [(max(start, since), min(end, until)) for start, end in piece.speech if start < until and end > since]
        missed = runs((chance[first:last] > SURE) & ~detected[first:last])
        spans += found + [_span(piece, first + a, first + b) for a, b in missed if b - a >= PAUSE_STEPS or not found]
    return spoken, tuple(sorted(spans))


def _steadiest(scores: np.ndarray) -> np.ndarray:
    """The best class for each step when a change has a price: Viterbi, over the runs of one best guess."""
    starts = np.flatnonzero(np.diff(scores.argmax(1), prepend=-1))
    totals = np.add.reduceat(scores, starts)
    for n in range(1, len(totals)):
        totals[n] += np.maximum(totals[n - 1], totals[n - 1].max() - SWITCH_NATS)
    path = [int(totals[-1].argmax())]
    for before in totals[-2::-1]:
        path.append(path[-1] if before[path[-1]] >= before.max() - SWITCH_NATS else int(before.argmax()))
    return np.repeat(path[::-1], np.diff(starts, append=len(scores)))
