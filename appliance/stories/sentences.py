"""Running words as sentences, whether or not they have punctuation."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from appliance.phrases import ends_sentence
from appliance.stories import vectors
from appliance.timeline import Background, Floats, Turn, Word, spell

PAUSE_MS = 6000  # ends any sentence; live captioners stall for a few seconds in mid-sentence
BREATH_MS = 280  # ends a sentence of unpunctuated speech
UNPUNCTUATED_WORDS = 45  # this many words with no mark at all: the source has none
MOST_WORDS = 80
LETTERS_A_WORD = 2.5  # in scripts without spaces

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
    words = list(source.words if source else ())
    unmarked = state.unmarked
    length = sum(size(word.text) for word in words)

    def current() -> Sentence | None:
        return Sentence(tuple(words), source.language, source.speaker, source.background) if source and words else None

    def close() -> None:
        nonlocal length
        if sentence := current():
            done.append(sentence)
        words.clear()
        length = 0

    for turn in turns:
        if source and (source.speaker, source.language) != (turn.speaker, turn.language):
            close()
        for word in turn.words:
            if words:
                pause = word.start - words[-1].end
                unpunctuated = unmarked >= UNPUNCTUATED_WORDS
                if pause >= PAUSE_MS or (unpunctuated and _seems_finished(length, pause, word is turn.words[0])):
                    close()
            if not words:
                source = turn
            words.append(word)
            length += size(word.text)
            unmarked = 0 if _MARK.search(word.text) else min(unmarked + size(word.text), UNPUNCTUATED_WORDS)
            if length >= MOST_WORDS or ends_sentence(word.text):
                close()
    if words and (final or until - words[-1].end >= PAUSE_MS):
        close()
    return State(current(), unmarked), done


def _seems_finished(length: float, pause: int, new_turn: bool) -> bool:
    """With no punctuation to go by, a breath ends a sentence, and failing that its length does."""
    return (pause >= BREATH_MS and length >= 5) or (new_turn and length >= 12) or length >= 25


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
