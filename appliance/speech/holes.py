"""Speech that was left without words. Parakeet now and then skips a sentence, and says nothing of it.

The skip is made in the encoder's upper layers, so searching the same frames again finds nothing, but the least change
of the excerpt may end it. A hole is therefore encoded again on its own, and what is still left of it in other bounds.
"""

from collections.abc import Callable, Sequence
from statistics import fmean

from appliance import intervals
from appliance.intervals import Span
from appliance.speech import excerpts, inventions, seams
from appliance.speech.excerpts import Excerpt
from appliance.timeline import Piece, Word

SHORTEST_HOLE_MS = 900  # of speech: a drawn-out word or a breath is shorter
SHORTEST_REMARK_MS = 350  # of speech that stands apart, such as a "yes" in another voice
RUN_UP_MS = 2000
MOST_GUESSED_WORDS = 3
GUESSED = 0.6  # the mean confidence of more words than that

Decode = Callable[[Sequence[Excerpt], Sequence[int]], list[list[Word]]]  # excerpts, and which piece each is from


def find(speech: Sequence[Span], words: Sequence[Word]) -> list[list[Span]]:
    """The speech in each long enough gap between words."""
    if not speech:
        return []
    wordless = intervals.gaps(intervals.spans_of(words), speech[0][0], speech[-1][1])
    gaps = [intervals.within(speech, *gap) for gap in wordless]
    return [gap for gap in gaps if intervals.length(gap) >= SHORTEST_HOLE_MS]


def filled(pieces: Sequence[Piece], first: Sequence[list[Word]], decode: Decode) -> list[list[Word]]:
    """Each piece's words, with those that its holes give."""
    found = list(first)
    for parts in (_whole_holes, _recut_holes):
        wanted = [(n, part) for n, piece in enumerate(pieces) for part in parts(piece, found[n])]
        owners = [n for n, _ in wanted]
        decoded = decode([excerpts.tight(pieces[n], part) for n, part in wanted], owners)
        for n, words in zip(owners, decoded, strict=True):
            if not _is_guess(words):
                found[n] = _merged(found[n], words)
    return found


def _whole_holes(piece: Piece, words: Sequence[Word]) -> list[list[Span]]:
    """The holes, and the shorter runs of speech that no word touches."""
    holes = find(piece.speech, words)
    taken = intervals.spans_of(words) + [span for hole in holes for span in hole]
    untouched = [(start, end) for start, end in piece.speech if not intervals.within(taken, start, end)]
    return holes + [[(start, end)] for start, end in untouched if end - start >= SHORTEST_REMARK_MS]


def _recut_holes(piece: Piece, words: Sequence[Word]) -> list[list[Span]]:
    return [part for hole in find(piece.speech, words) for part in _recut(piece, hole)]


def _is_guess(words: Sequence[Word]) -> bool:
    """Given a noise on its own, the model may write a few doubtful words, such as "Thank you"."""
    confidences = [word.confidence for word in words]
    if len(words) <= MOST_GUESSED_WORDS:
        return any(confidence < inventions.DOUBTFUL for confidence in confidences)
    return fmean(confidences) < GUESSED


def _merged(known: list[Word], new: list[Word]) -> list[Word]:
    """A margin may hold the end of a neighbour, which must not be heard twice."""
    taken = intervals.spans_of(known)
    shared = (intervals.length(intervals.within(taken, word.start, word.end)) for word in new)
    fresh = [word for word, ms in zip(new, shared, strict=True) if 2 * ms < word.end - word.start]
    fresh = [word for word in fresh if seams.twin(word, known) is None]
    return sorted(known + fresh, key=lambda word: (word.start, word.end))


def _recut(piece: Piece, hole: list[Span]) -> list[list[Span]]:
    """A hole split at the quietest moment of its middle third. A short one gets the words before it instead."""
    start, end = hole[0][0], hole[-1][1]
    if end - start < 2 * SHORTEST_HOLE_MS:
        return [intervals.within(piece.speech, start - RUN_UP_MS, end)]
    middle = range(start + (end - start) // 3, end - (end - start) // 3, 20)
    quietest = min(middle, key=lambda at: float(abs(piece.between(at - 80, at + 80)).sum()))
    return [intervals.within(hole, start, quietest), intervals.within(hole, quietest, end)]
