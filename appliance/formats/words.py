"""Between text and timed words. Transcripts have times only for whole lines, or none."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from msgspec.structs import replace

from appliance.intervals import overlap
from appliance.languages import UNSPACED
from appliance.timeline import Caption, ScreenText, Story, Timeline, Turn, Word

# Japanese has no spaces. A run of kanji, katakana or Latin, with the kana and marks after it, is about one phrase.
PHRASE = re.compile(
    r"[「『（【〈《“(]{0,4}"
    r"(?:\d(?:[.,]?\d)*[一-鿿々]{0,4}|[一-鿿々〆ヶ]{1,8}|[ァ-ー]{1,16}|[A-Za-z](?:[ '’.-]?[A-Za-z0-9])*|\S)"
    r"[ぁ-ゖー]{0,8}[、。！？!?…」』）】〉》”)・]*"
)
# Terminals' escape sequences, control characters other than white space, and marks that hide or reverse text.
INVISIBLE = re.compile(
    r"\x1b\[[\d;]*[A-Za-z]"
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)


def split(text: str, language: str) -> list[str]:
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return PHRASE.findall(" ".join(text.split())) if language in UNSPACED else text.split()


def spread(words: list[str], start: int, end: int) -> tuple[Word, ...]:
    """The words end to end over an interval, each as long as its letters suggest."""
    sums = list(accumulate((len(word) + 1 for word in words), initial=0))
    edges = [start + (end - start) * done // max(sums[-1], 1) for done in sums]
    return tuple(map(Word, words, edges, edges[1:]))


def saying_time(words: list[str]) -> int:
    """How long a newsreader would take."""
    return 360 * len(words)


def shown_with(timeline: Timeline, story: Story) -> tuple[list[ScreenText], list[Caption]]:
    """The news on screen and the subtitles of a story."""
    screen = [
        text
        for text in timeline.screen
        if text.is_news
        and 2 * overlap(text, story.start, story.end) > min(text.end - text.start, story.end - story.start)
    ]
    return screen, [one for one in timeline.captions if story.start <= (one.start + one.end) // 2 < story.end]


def passages(turns: Sequence[Turn], spans: Iterable[tuple[int, float]]) -> Iterator[list[Turn]]:
    """For each interval, the turns cut down to the words that start in it. A story may change in mid-turn."""
    starts = [turn.start for turn in turns]
    reach = list(accumulate((turn.end for turn in turns), max))  # turns may overlap
    for start, end in spans:
        yield [
            replace(turn, start=max(turn.start, start), end=int(min(turn.end, end)), words=words)
            for turn in turns[bisect_left(reach, start) : bisect_left(starts, end)]
            if (words := tuple(word for word in turn.words if start <= word.start < end))
        ]
