"""Turn-taking: which words belong to which stretch of a piece, and what they say of who speaks next."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

from msgspec import Struct

from appliance import phrases
from appliance.audio.voices import Voice
from appliance.timeline import Background, Turn, Word, spell

MARGIN_MS = 100  # of a turn, around its voiced sound
SNAP_MS = 400  # a change of voice this near to the end of a sentence is put there
RUN_ON_MS = 1500  # after a longer pause, an unfinished sentence was broken off
INTRODUCTION_WORDS = 40  # before a change, among which a hand-over is looked for

# Log odds that the same voice goes on. None overrules what plainly sounds like one voice, or like two.
MID_SENTENCE_ODDS = 1.5
SCRAP_WORDS, SCRAP_ODDS = 2, 4.0  # so few words in mid-sentence are hardly ever someone else's
QUESTION_ODDS = -1.5
HANDOVER_ODDS = -2.5


class Spoken(Struct, frozen=True):
    """A piece with speech, as it was heard."""

    start: int
    end: int
    voice: Voice
    words: tuple[Word, ...]
    language: str
    background: Background = "clean"
    word_languages: tuple[str, ...] = ()  # of each word, where that is known


def split(piece: Spoken) -> list[Turn]:
    """A turn for each stretch, with no speaker yet. The turns do not overlap, and no change splits a word."""
    spans, words = piece.voice.spans or ((piece.start, piece.end),), piece.words
    cuts, counts = [piece.start], [0]
    for (_, end), (start, _) in pairwise(spans):
        count = max(_words_before(words, end, start), counts[-1])
        cut = (end + start) // 2
        cut = max(cut, words[count - 1].end) if count else cut
        cut = min(cut, words[count].start) if count < len(words) else cut
        latest = piece.end - len(spans) + len(cuts)  # which leaves a millisecond for each stretch to come
        cuts.append(min(max(cut, cuts[-1] + 1), latest))
        counts.append(count)
    turns = []
    bounds = zip(spans, pairwise([*cuts, piece.end]), pairwise([*counts, len(words)]), strict=True)
    for (start, end), (low, high), (first, last) in bounds:
        said = words[first:last]
        start = min([start - MARGIN_MS, *(word.start for word in said[:1]), high - 1])
        end = max([end + MARGIN_MS, *(word.end for word in said[-1:]), low + 1])
        language = mode(piece.word_languages[first:last] or [piece.language])
        turns.append(Turn(max(start, low), min(end, high), None, language, said, piece.background))
    return turns


def continuity(before: Sequence[Word], turn: Turn) -> float:
    """The log odds that whoever said the words `before` goes on with this turn."""
    if not before or not turn.words:
        return 0
    if not phrases.ends_sentence(before[-1].text):
        if turn.words[0].start - before[-1].end >= RUN_ON_MS:
            return 0
        return SCRAP_ODDS if len(turn.words) <= SCRAP_WORDS else MID_SENTENCE_ODDS
    stops = [0, *(n for n, word in enumerate(before, 1) if phrases.ends_sentence(word.text))]
    cues = [phrases.cues(spell(before[a:b], turn.language), turn.language) for a, b in pairwise(stops)]
    # A few words on the subject often follow the reporter's name. Nothing follows a sign-off.
    if "signoff" in cues[-1] or any("handover" in found for found in cues):
        return HANDOVER_ODDS
    return QUESTION_ODDS if "question" in cues[-1] else 0


def _words_before(words: Sequence[Word], end: int, start: int) -> int:
    """How many are said before a change of voice that lies between `end` and `start`."""
    middle = (end + start) // 2
    count = bisect_left(words, middle, key=lambda word: (word.start + word.end) // 2)
    stops = [
        n
        for n in (count, count - 1, count + 1)
        if 0 < n < len(words)
        and phrases.ends_sentence(words[n - 1].text)
        and words[n - 1].end <= start + SNAP_MS
        and words[n].start >= end - SNAP_MS
    ]
    return stops[0] if stops else count
