"""Which language a text is in. Parakeet cannot be told its language, so what it wrote is checked."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from appliance.speech.parakeet.recogniser import LANGUAGES
from appliance.timeline import Word, spell

FIRST = ("pt", "en", "es", "gl", "ja")  # where a short piece leaves `auto` unsure, these are likelier
CLEAR = 6.0  # a lead in log-likelihood: names and single words seldom reach it
_loading = threading.Lock()


def base(language: str) -> str:
    """`pt` for `pt-br`."""
    return language.partition("-")[0]


def written(words: Sequence[Word], expected: Sequence[str]) -> str:
    """The likeliest of the expected languages, unless the text is clearly in another."""
    text = spell(words, expected[0])
    if not any(map(str.isalpha, text)):
        return expected[0]
    with _loading:
        rank = identifier().rank
    scores = dict(rank(text))
    usual, best = max(expected, key=scores.__getitem__), max(scores, key=scores.__getitem__)
    # Names are foreign in every language. Another script is telling even in one word.
    telling = sum(word.text.islower() for word in words) >= 2 or any("\u0370" <= letter <= "\u04ff" for letter in text)
    return best if telling and scores[best] - scores[usual] > CLEAR else usual


def spoken(chances: dict[str, float], expected: Sequence[str]) -> str:
    """The language that Whisper hears, among the expected ones or, with none, among all."""
    return max(expected or chances, key=lambda language: chances[language] * (5 if language in FIRST else 1))


@functools.cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    model.set_languages(sorted(LANGUAGES))
    return model
