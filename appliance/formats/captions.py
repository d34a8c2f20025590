"""Captions as they are taken off air show the same words many times. Each word is kept once, where it first came."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

ADJOINING_MS = 500  # after a longer blank screen, a cue is new
FLASH_MS = 100  # too short to be read: a copy that the decoder made
GROWING_MS = 1000  # a line that is being built changes sooner
CHANCE_WORDS = 3  # up to this many may really be said twice running
MAX_ROWS = 8
VOICE = re.compile(r"\0[^\0]*\0")
SENTENCE_END = tuple(".!?…。！？")


class Cue(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]  # a voice tag stands as \0name\0


class SubtitleFile(NamedTuple):
    cues: list[Cue]
    start: int | None = None  # if its times are timecodes: that at which the programme starts, by its own account


def without_repeats(cues: Iterable[Cue]) -> list[Cue]:
    """Roll-up captions show each line again in the next cues, and live ones build a line a few letters at a time."""
    kept: list[Cue] = []
    before, rolling = Cue(0, 0, ()), False
    for cue in cues:
        shown = _shown_again(before, cue, rolling) if cue.start - before.end < ADJOINING_MS else ""
        before, rolling = cue, bool(shown)
        if not shown:
            kept += [cue] if cue.lines else []
            continue
        rest_of_word, _, new = " ".join(cue.lines).removeprefix(shown).partition(" ")
        last = kept[-1]
        end = max(last.end, cue.end) if not new and (rest_of_word or cue.lines == last.lines) else last.end
        kept[-1] = Cue(last.start, end, (*last.lines[:-1], last.lines[-1] + rest_of_word))
        if new:
            voice = "" if VOICE.match(new) else "".join(VOICE.findall(shown)[-1:])
            kept.append(cue._replace(lines=(voice + new,)))
    return kept


def _shown_again(before: Cue, cue: Cue, rolling: bool) -> str:
    """The last lines of the cue before, if this one starts with them. `rolling`: that one repeated its own too."""
    text = " ".join(cue.lines)
    for rows in range(min(len(before.lines), MAX_ROWS), 0, -1):
        old = " ".join(before.lines[-rows:])
        if text.startswith(old) and not _by_chance(old, text, before, cue, rolling):
            return old
    return ""


def _by_chance(old: str, text: str, before: Cue, cue: Cue, rolling: bool) -> bool:
    """Whether the words were really said again, as in "Boa noite." and then "Boa noite. Obrigado."."""
    words = len(old.split())
    shown_ms = before.end - before.start
    if words > CHANCE_WORDS or min(shown_ms, cue.end - cue.start) <= FLASH_MS or cue.start < before.end - FLASH_MS:
        return False
    if cue.lines == before.lines:
        return len(cue.lines) == 1 and (old.endswith(SENTENCE_END) or shown_ms >= GROWING_MS)
    if old in accumulate(cue.lines[:CHANCE_WORDS], "{} {}".format):
        return False  # whole lines have rolled up
    if rolling and old == " ".join(before.lines):
        return False
    if old.endswith(SENTENCE_END):
        return True
    in_mid_word = text[len(old)].isalnum()
    return in_mid_word and words == 1 and shown_ms >= GROWING_MS
