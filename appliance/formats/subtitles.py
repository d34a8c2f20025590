"""Words as subtitles: at most two lines of 37 characters, broken where the sense allows."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from appliance.formats.words import spread
from appliance.timeline import Timeline, Turn, Word, spell

LINE_COLUMNS = 37  # a Japanese character takes two
COLUMNS_A_SECOND = 17  # how fast viewers read
SHORTEST_MS, LONGEST_MS = 1000, 7000
PAUSE_MS = 1500  # always ends a subtitle

# Words that lean on what follows: a line may start with one, and should not end with one.
_LEANING = {
    "pt": "o a os as um uma de do da dos das em no na nos nas por pelo pela para com sem ao aos à às sobre entre até "
    "desde após contra e ou mas que porque quando onde como se não",
    "en": "the a an of in on at to for from with without by about between after before against into and or but that "
    "which who because when where while if as",
    "es": "el la los las un una de del en a al por para con sin sobre entre hasta desde tras contra y e o pero que "
    "porque cuando donde como si se no",
    "gl": "o a os as un unha de do da dos das en no na nos nas por polo pola para con co coa sen ao á sobre entre ata "
    "desde contra e ou pero que porque cando onde como se non",
}
LEANING = {language: frozenset(words.split()) for language, words in _LEANING.items()}
SENTENCE_END = re.compile(r"[.!?…。！？][\"'»”’」』)]*$")
TITLE = re.compile(r"(?:Mr|Mrs|Ms|Dra?|Sra?|St|Prof|[A-Z])\.")


class Subtitle(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]
    speaker: str | None
    language: str


def subtitles(timeline: Timeline) -> list[Subtitle]:
    """Each appears with its first word, and stays into the pause after it for as long as reading takes."""
    spoken = [subtitle for run in _runs(timeline.turns) for subtitle in _break(run)]
    shown: list[Subtitle] = []
    for subtitle, following in zip(spoken, [*spoken[1:], None], strict=False):
        start = max(subtitle.start, shown[-1].end if shown else 0)
        reading = max(SHORTEST_MS, -(-1000 * sum(map(width, subtitle.lines)) // COLUMNS_A_SECOND))
        room = following.start if following else max(timeline.end, subtitle.end)
        end = min(max(subtitle.end, start + reading), room, start + LONGEST_MS)
        shown.append(subtitle._replace(start=start, end=max(end, start + 1)))
    return shown


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(c) in "WF" else 1 for c in text)


def clock(time: int, point: str = ".") -> str:
    return f"{time // 3_600_000:02}:{time // 60_000 % 60:02}:{time // 1000 % 60:02}{point}{time % 1000:03}"


def _runs(turns: tuple[Turn, ...]) -> Iterator[Turn]:
    """Stretches of one voice with no long pause, in words that each fit a line."""
    words: list[Word] = []
    voice: tuple[str | None, str] = (None, "")
    for turn in turns:
        for word in (part for whole in turn.words for part in _fitting(whole)):
            if words and (voice != (turn.speaker, turn.language) or word.start - words[-1].end > PAUSE_MS):
                yield Turn(words[0].start, words[-1].end, *voice, tuple(words))
                words = []
            voice = (turn.speaker, turn.language)
            words.append(word)
    if words:
        yield Turn(words[0].start, words[-1].end, *voice, tuple(words))


def _fitting(word: Word) -> tuple[Word, ...]:
    text = " ".join(word.text.split())
    step = LINE_COLUMNS if width(text) <= LINE_COLUMNS or text.isascii() else LINE_COLUMNS // 2
    return spread([text[at : at + step].strip() for at in range(0, len(text), step)], word.start, word.end)


def _break(run: Turn) -> list[Subtitle]:
    """The cheapest set of breaks, by dynamic programming over the words."""
    words = run.words
    space = len(spell(words[:1] * 2, run.language)) - 2 * len(words[0].text)
    reach = list(accumulate((width(word.text) + space for word in words), initial=0))
    harm = [0.0, *(_harm(a, b, run.language) for a, b in pairwise(words)), 0.0]
    sentences = list(accumulate(cost == 0 for cost in harm))
    # For the first n words: the cost, where the last subtitle starts, and its line break.
    best: list[tuple[float, int, int]] = [(0, 0, 0)]
    for end in range(1, len(words) + 1):
        options = []
        for start in range(end - 1, -1, -1):
            columns = reach[end] - reach[start] - space
            if start < end - 1 and (
                columns > 2 * LINE_COLUMNS + space or words[end - 1].end - words[start].start > LONGEST_MS
            ):
                break
            splits = [(0.0, end)] if columns <= LINE_COLUMNS else []
            for middle in range(start + 1, end) if columns > LINE_COLUMNS else ():
                top, bottom = reach[middle] - reach[start] - space, reach[end] - reach[middle] - space
                if top <= LINE_COLUMNS and bottom <= LINE_COLUMNS:
                    splits.append((harm[middle] / 2 + abs(top - bottom) / 20 - 3 * (harm[middle] == 0), middle))
            if splits:
                cost, middle = min(splits)
                cost += 2 + harm[end] + 3 * (sentences[end - 1] - sentences[start])
                cost += 6 * max(1 - (words[end - 1].end - words[start].start) / SHORTEST_MS, 0)
                options.append((best[start][0] + cost, start, middle))
        best.append(min(options))
    found, end = [], len(words)
    while end:
        _, start, middle = best[end]
        lines = tuple(spell(line, run.language) for line in (words[start:middle], words[middle:end]) if line)
        found.append(Subtitle(words[start].start, words[end - 1].end, lines, run.speaker, run.language))
        end = start
    return found[::-1]


def _harm(before: Word, after: Word, language: str) -> float:
    """How much a break between two words hinders reading: 0 after a sentence."""
    leaning = LEANING.get(language, frozenset())
    if TITLE.fullmatch(before.text) or before.text.lower() in leaning or after.text[0] in "、。ー」":
        return 12
    if SENTENCE_END.search(before.text):
        return 0
    if before.text[-1] in ",;:—–、" or after.start - before.end > 400:
        return 1
    if after.text.lower() in leaning:
        return 5 if before.text[0].isupper() else 3
    inside_name = before.text[0].isupper() and after.text[0].isupper()
    return 9 if inside_name or before.text.isdigit() or "ぁ" <= after.text[0] <= "ゖ" else 6
