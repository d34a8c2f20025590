"""Speech that was left without words. Parakeet sometimes skips a sentence, and says nothing of it."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from appliance.speech import clips
from appliance.speech.clips import Clip
from appliance.timeline import Piece, Span, Word

SHORTEST_HOLE_MS = 900  # of speech: a drawn-out word or a breath is shorter
# The margin, hush and hiss of each attempt. What makes the model skip is fragile, so any change may end it.
ATTEMPTS = ((clips.MARGIN_MS, 0, 0.0), (0, 1000, 0.01), (200, 1000, 0.0), (200, 240, 0.03))
SECOND_OPINION = ATTEMPTS[2:]  # it starts with wider edges

Attempts = Sequence[tuple[int, int, float]]
Decode = Callable[[list[Clip], list[int]], list[list[Word]]]  # clips, and which piece each is from


def find(speech: Sequence[Span], words: Sequence[Word]) -> list[list[Span]]:
    """The speech in each long enough gap between words."""
    if not speech:
        return []
    edges = [(speech[0][0],) * 2, *((word.start, word.end) for word in words), (speech[-1][1],) * 2]
    gaps = [_within(speech, before[1], after[0]) for before, after in pairwise(edges)]
    return [gap for gap in gaps if sum(end - start for start, end in gap) >= SHORTEST_HOLE_MS]


def decode_whole(pieces: Sequence[Piece], decode: Decode, attempts: Attempts = ATTEMPTS) -> list[list[Word]]:
    """Each piece's words. Holes are decoded again on their own, and then in halves."""
    found: list[list[Word]] = [[] for _ in pieces]
    wanted = [(n, list(piece.speech)) for n, piece in enumerate(pieces) if piece.speech]
    for attempt, variation in enumerate(attempts):
        if not wanted:
            break
        cuts = [clips.cut(pieces[n], speech, *variation) for n, speech in wanted]
        for (n, speech), words in zip(wanted, decode(cuts, [n for n, _ in wanted]), strict=True):
            if not _is_shrug(speech, words):
                found[n] = _merged(found[n], words)
        wanted = [(n, hole) for n, piece in enumerate(pieces) for hole in find(piece.speech, found[n])]
        if attempt:
            wanted = [(n, half) for n, hole in wanted for half in _halves(pieces[n], hole)]
    return found


def _is_shrug(speech: Sequence[Span], words: Sequence[Word]) -> bool:
    """Given speech that it makes nothing of, the model may say one doubtful word, such as "Yeah"."""
    return len(words) == 1 and words[0].confidence < 0.8 and bool(find(speech, words))


def _merged(known: list[Word], new: list[Word]) -> list[Word]:
    """A margin may hold the end of a neighbour, which must not be heard twice."""
    fresh = [word for word in new if all(word.start >= other.end or word.end <= other.start for other in known)]
    return sorted(known + fresh, key=lambda word: (word.start, word.end))


def _halves(piece: Piece, hole: list[Span]) -> list[list[Span]]:
    """A hole split at the quietest moment of its middle third, unless it is short."""
    start, end = hole[0][0], hole[-1][1]
    if end - start < 2 * SHORTEST_HOLE_MS:
        return [hole]
    middle = range(start + (end - start) // 3, end - (end - start) // 3, 20)
    quietest = min(middle, key=lambda at: float(abs(piece.between(at - 40, at + 40)).sum()))
    return [_within(hole, start, quietest), _within(hole, quietest, end)]


def _within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    return [(max(a, start), min(b, end)) for a, b in spans if max(a, start) < min(b, end)]
