"""Cuts inside a sentence. The earlier piece hears the first words of the later one, and the two are spliced there.

A recogniser takes the edges of its sound for those of a sentence, and is least sure there. So the earlier piece decides
the punctuation at the cut and the case of the next word, and what it makes of its very last sound is thrown away.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from appliance.phrases import ends_sentence
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import SAMPLES_A_MS, Piece, Word

EARLY_MS = 60  # words tend to be placed too soon
SURELY_BEGUN_MS = 180  # a word that starts this long before a cut is the earlier piece's, however long it is
SAME_WORD_MS = 400  # two hearings of one word start no further apart
SURE = 0.9  # the confidence at which a word that only the earlier piece heard is kept
SHORTEST_WORD_MS = 10
LONGEST_BREATH_MS = 1000  # a longer pause with no comma is taken to end the sentence


def with_context(piece: Piece) -> Piece:
    """A piece with what it carries of its neighbours, as more speech."""
    before, after = (np.zeros(0, np.float32) if part is None else part for part in (piece.before, piece.after))
    start = piece.start - len(before) // SAMPLES_A_MS
    end = piece.end + len(after) // SAMPLES_A_MS
    spans = (start, piece.start), *piece.speech, (piece.end, end)
    speech = tuple(span for span in spans if span[0] < span[1])
    return Piece(start, np.concatenate([before, piece.samples, after]), speech)


def divide(piece: Piece, words: Sequence[Word]) -> tuple[list[Word], list[Word]]:
    """Of the words heard with the context, the piece's own and those that follow it."""
    if piece.before is not None:
        words = [word for word in words if _middle(word) >= piece.start - EARLY_MS]
    if piece.after is None:
        return list(words), []
    count = sum(word.start < piece.end - SURELY_BEGUN_MS or _middle(word) < piece.end - EARLY_MS for word in words)
    own, lookahead = list(words[:count]), list(words[count:])
    if own and _is_unfinished_figure(own[-1], lookahead, piece):
        return own[:-1], []
    if own and not _is_figure(own[-1]):  # a recogniser that left out what follows may have drawn the last word over it
        own[-1] = replace(own[-1], end=min(own[-1].end, piece.end + SURELY_BEGUN_MS))
    return own, lookahead


def splice(earlier: Sequence[Word], lookahead: Sequence[Word], later: Sequence[Word]) -> list[Word]:
    """The later piece's words, as they go on from the earlier piece's."""
    if not earlier:
        return list(later)
    if not later:
        return [word for word in lookahead if word.confidence >= SURE]
    words = _joined_at_twin(earlier[-1], lookahead, later) or _joined_by_time(earlier, lookahead, later)
    if words and ends_sentence(earlier[-1].text) and words[0].text.islower():
        words[0] = _with_initial(words[0], words[0].text[0].upper())
    return words


def fitted(words: Sequence[Word], start: int, end: int) -> list[Word]:
    """Words in order inside an interval, each with some time of its own."""
    least = min(SHORTEST_WORD_MS, (end - start) // max(len(words), 1))
    placed: list[Word] = []
    for n, word in enumerate(words):
        latest = end - least * (len(words) - 1 - n)
        since = min(max(word.start, placed[-1].end if placed else start), latest - least)
        until = min(max(word.end, since + least), latest)
        placed.append(replace(word, start=since, end=until))
    return placed


def _is_figure(word: Word) -> bool:
    return any(map(str.isdigit, word.text))


def _is_unfinished_figure(word: Word, lookahead: Sequence[Word], piece: Piece) -> bool:
    """A number that may go on past the lookahead, and that the later piece hears from its start."""
    assert piece.after is not None
    lookahead_ms = len(piece.after) // SAMPLES_A_MS
    is_unfinished = _is_figure(word) and len(lookahead) <= 1 and word.end > piece.end + lookahead_ms // 2
    overlaps = piece.speech[-1][1] > piece.end - EARLY_MS
    return is_unfinished and overlaps and word.start > piece.end - lookahead_ms // 2


def _joined_at_twin(last: Word, lookahead: Sequence[Word], later: Sequence[Word]) -> list[Word]:
    """Up to the first word that both pieces heard, the earlier one knows best, unless it has clearly missed some."""
    for n, word in enumerate(lookahead):
        place = twin(word, later)
        if place is not None:
            ours, theirs = lookahead[:n], _after(last, later[:place])
            opening = theirs if _right_words(theirs) > _right_words(ours) + 1 else ours
            return [*opening, _with_initial(later[place], word.text[0]), *later[place + 1 :]]
    return []


def _right_words(words: Sequence[Word]) -> float:
    return sum(word.confidence for word in words)


def _joined_by_time(earlier: Sequence[Word], lookahead: Sequence[Word], later: Sequence[Word]) -> list[Word]:
    fresh = _after(earlier[-1], later)
    if not fresh:
        return []
    missed = [word for word in lookahead if word.confidence >= SURE and _middle(word) < fresh[0].start]
    if _has_stray_capital([*earlier, *missed], fresh):
        fresh[0] = _with_initial(fresh[0], fresh[0].text[0].lower())
    return missed + fresh


def _after(last: Word, later: Sequence[Word]) -> list[Word]:
    """The later piece's words, less those that the earlier one ended with."""
    repeated = twin(last, later[:2]) if later and later[0].start < last.end + EARLY_MS else None
    rest = later if repeated is None else later[repeated + 1 :]
    return [word for word in rest if _middle(word) >= last.end - EARLY_MS]


def _has_stray_capital(earlier: Sequence[Word], later: Sequence[Word]) -> bool:
    """Whether the later words go on with a sentence. The first may be a name, unless it is in lower case nearby."""
    last, first = earlier[-1], later[0]
    goes_on = last.text.endswith(",") or (not ends_sentence(last.text) and first.start - last.end < LONGEST_BREATH_MS)
    plain = {phrase(word.text) for word in (*earlier, *later) if word.text.islower()}
    return goes_on and phrase(first.text) in plain and not first.text[1:].isupper()


def twin(word: Word, words: Sequence[Word]) -> int | None:
    """The place of the same word, heard again."""
    apart = [abs(other.start - word.start) for other in words]
    same = [n for n, other in enumerate(words) if apart[n] <= SAME_WORD_MS and phrase(other.text) == phrase(word.text)]
    return min(same, key=apart.__getitem__, default=None)


def _with_initial(word: Word, initial: str) -> Word:
    """A word whose first letter has the case of `initial`, if it is that letter."""
    return replace(word, text=initial + word.text[1:]) if word.text[0].lower() == initial.lower() else word


def _middle(word: Word) -> int:
    return (word.start + word.end) // 2
