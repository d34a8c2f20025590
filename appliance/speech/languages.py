"""Which language a text is in. Parakeet cannot be told its language, so what it wrote is checked."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from appliance.speech.parakeet.recogniser import LANGUAGES
from appliance.speech.spelling import sentences
from appliance.timeline import Word, spell

FIRST = ("pt", "en", "es", "gl", "ja")  # where a short piece leaves `auto` unsure, these are likelier
CLEAR = 6.0  # a lead in log-likelihood: names and single words seldom reach it
FAIR = 3.0  # enough to choose between two languages that are both expected
_loading = threading.Lock()


def base(language: str) -> str:
    """`pt` for `pt-br`."""
    return language.partition("-")[0]


def written(words: Sequence[Word], expected: Sequence[str]) -> str:
    """The likeliest of the expected languages, unless the text is clearly in another."""
    scores = _scores(text := spell(words, expected[0]))
    usual, best = max(expected, key=scores.__getitem__), max(scores, key=scores.__getitem__)
    # Names are foreign in every language. Another script is telling even in one word.
    telling = sum(word.text.islower() for word in words) >= 2 or any("\u0370" <= letter <= "\u04ff" for letter in text)
    return best if telling and scores[best] - scores[usual] > CLEAR else usual


def is_close(words: Sequence[Word], expected: Sequence[str]) -> bool:
    """Whether the text fits two of the expected languages about as well, as a name or a "no" does."""
    if len(expected) < 2 or not words:
        return False
    *_, second, best = sorted(map(_scores(spell(words, expected[0])).__getitem__, expected))
    return best - second < FAIR


def switches(words: Sequence[Word], language: str, expected: Sequence[str]) -> tuple[tuple[int, str], ...]:
    """Where a sentence is in another language than the one before it. A piece can hold two speakers."""
    parts, possible = sentences(words), sorted({language, *expected})
    if len(parts) < 2 or len(possible) < 2:
        return ()
    found = [(0, language)]
    for sentence in parts:
        scores = _scores(spell(sentence, language))
        best = max(possible, key=scores.__getitem__)
        if scores[best] - scores[found[-1][1]] > FAIR:
            found.append((sentence[0].start, best))
    return tuple(found[1:])


def spoken(chances: dict[str, float], expected: Sequence[str]) -> str:
    """The language that Whisper hears, among the expected ones or, with none, among all."""
    return max(expected or chances, key=lambda language: chances[language] * (5 if language in FIRST else 1))


def _scores(text: str) -> dict[str, float]:
    """The log-likelihood of the text in each of Parakeet's languages."""
    if not any(map(str.isalpha, text)):
        return dict.fromkeys(LANGUAGES, 0.0)
    with _loading:
        rank = identifier().rank
    return dict(rank(text))


@functools.cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    model.set_languages(sorted(LANGUAGES))
    return model
