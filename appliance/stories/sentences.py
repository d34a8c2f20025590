"""Running words as sentences, whether or not they have punctuation."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from appliance.stories import vectors
from appliance.timeline import Background, Floats, Turn, Word, spell

PAUSE = 6000  # ends any sentence; live captioners stall for a few seconds in mid-sentence
BREATH = 280  # ends a sentence of unpunctuated speech
UNPUNCTUATED = 45  # this many words with no mark at all: the source has none
LONGEST = 80  # words
LETTERS_A_WORD = 2.5  # in scripts without spaces

_FULL_STOP = re.compile(r"[.?!…。？！][\"'”’»)\]」』]*$")
_ABBREVIATION = re.compile(
    r"\W*(?:(?:[a-z]\.){2,}|(?-i:[B-HJ-Z])\.|(?:mr|mrs|ms|dr|dra|sr|sra|srs|prof|eng|st|sta|sto|gen|gov|sen|rep|lt|col|sgt|capt"
    r"|rev|vs|jr|mt|ft|av|avda|ee|uu|núm|n\.?º|exmo|exma|dña)\.)",
    re.IGNORECASE,
)
_MARK = re.compile(r"[.?!…,;:。？！、]")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")


class Sentence(Struct, frozen=True):
    words: tuple[Word, ...]
    language: str
    speaker: str | None = None
    background: Background = "clean"

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return spell(self.words, self.language)


class State(Struct, frozen=True):
    unfinished: Sentence | None = None
    unmarked: float = 0  # words since the last punctuation mark


def step(state: State, turns: Iterable[Turn], until: int, final: bool = False) -> tuple[State, list[Sentence]]:
    """The sentences that these turns complete. No later turn starts before `until`."""
    done: list[Sentence] = []
    source: Sentence | Turn | None = state.unfinished
    words, unmarked = list(source.words if source else ()), state.unmarked
    length = sum(size(word.text) for word in words)

    def close() -> None:
        nonlocal length
        if source and words:
            done.append(Sentence(tuple(words), source.language, source.speaker, source.background))
        words.clear()
        length = 0

    for turn in turns:
        if source and (source.speaker, source.language) != (turn.speaker, turn.language):
            close()
        for word in turn.words:
            if words:
                pause = word.start - words[-1].end
                # With no punctuation to go by, a breath ends a sentence, and failing that its length does.
                breath = length >= 5 and (pause >= BREATH or (word is turn.words[0] and length >= 12) or length >= 25)
                if pause >= PAUSE or (unmarked >= UNPUNCTUATED and breath):
                    close()
            if not words:
                source = turn
            words.append(word)
            length += size(word.text)
            unmarked = 0 if _MARK.search(word.text) else min(unmarked + size(word.text), UNPUNCTUATED)
            if length >= LONGEST or (_FULL_STOP.search(word.text) and not _ABBREVIATION.fullmatch(word.text)):
                close()
    if words and (final or until - words[-1].end >= PAUSE):
        close()
    unfinished = (
        Sentence(tuple(words), source.language, source.speaker, source.background) if source and words else None
    )
    return State(unfinished, unmarked), done


def split(turns: Iterable[Turn]) -> list[Sentence]:
    """The sentences of a whole text."""
    return step(State(), turns, 0, final=True)[1]


def size(text: str) -> float:
    """The length in words, or the like of it in Japanese."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return unspaced / LETTERS_A_WORD if unspaced else len(text.split())


def embed(sentences: Sequence[Sentence]) -> Floats:
    """A unit vector for each sentence."""
    if not sentences:
        return np.zeros((0, vectors.SIZE), np.float32)
    return vectors.embed([legible(sentence.text) for sentence in sentences])


def legible(text: str) -> str:
    """The encoder reads capitals poorly, so captions are put in sentence case for it."""
    return text.capitalize() if text.isupper() else text
