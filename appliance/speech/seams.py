"""Cuts in running speech. Both pieces hear past the seam, and both keep a word that might be theirs.

Time alone cannot say whose a word is: near the ends of a clip, the recogniser's times are off by up to 0.3 s. So the
later piece gives up the words that the earlier one ended with.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from appliance.speech.utterance import Utterance
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import SAMPLES_A_MS, Piece, Word

EARLY_MS = 60  # words tend to be placed too soon
MOST_SHARED = 3  # words


def overlapped(piece: Piece) -> Piece:
    """A piece with what it carries of its neighbours, as more speech."""
    if not piece.speech:
        return piece
    before, after = (np.zeros(0, np.float32) if part is None else part for part in (piece.before, piece.after))
    start, end = piece.start - len(before) // SAMPLES_A_MS, piece.end + len(after) // SAMPLES_A_MS
    speech = (span for span in ((start, piece.start), *piece.speech, (piece.end, end)) if span[0] < span[1])
    return Piece(start, np.concatenate([before, piece.samples, after]), tuple(speech))


def own(piece: Piece, words: Sequence[Word]) -> list[Word]:
    """Of the words heard with the overlap, those that seem to lie in the piece."""
    first = -math.inf if piece.before is None else piece.start - EARLY_MS
    last = math.inf if piece.after is None else piece.end - EARLY_MS

    def within(instant: int) -> int:
        return min(max(instant, piece.start), piece.end)

    return [
        replace(w, start=within(w.start), end=within(w.end)) for w in words if first <= (w.start + w.end) / 2 < last
    ]


def stitched(ending: Sequence[Word], utterance: Utterance) -> Utterance:
    """An utterance less the words that the one before it ended with."""
    for count in range(min(len(ending), len(utterance.words), MOST_SHARED) * utterance.overlaps, 0, -1):
        if [phrase(word.text) for word in ending[-count:]] == [phrase(word.text) for word in utterance.words[:count]]:
            return replace(utterance, words=utterance.words[count:])
    return utterance
