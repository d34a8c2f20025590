"""Text as the tagger takes it: passages of words, with case put back where the text has none."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from appliance.stories import vectors

PASSAGE_WORDS = 90  # so that its tokens about fill one window of the encoder
KANA, HIRAGANA, KANJI = "ァ-ヺー", "ぁ-ゖ", "々〆一-鿿"

# Japanese has no spaces: a run of katakana counts as a word, and so does each other character.
_WORD = re.compile(rf"[{KANA}]{{1,40}}|[^\W_{KANA}{HIRAGANA}{KANJI}]{{1,40}}|\S")
PARTICLES = {"de", "da", "do", "das", "dos", "del", "la", "e", "y", "of", "the", "for", "and", "von", "van", "der"}


class TextWord(NamedTuple):
    text: str
    start: int
    end: int


def split(text: str) -> list[TextWord]:
    return [TextWord(match[0], *match.span()) for match in _WORD.finditer(text)]


def passages(text: str) -> Iterator[list[TextWord]]:
    """Lines and sentences. A stop after a short word may be that of "Mr." or "W.", so it ends none."""
    words, first = split(text), 0
    for n, word in enumerate(words[:-1]):
        stop = word.text in ".!?" and n > first and len(words[n - 1].text) > 3 and words[n + 1].start > word.end
        if stop or word.text in "。！？" or "\n" in text[word.end : words[n + 1].start]:
            yield words[first : n + 1]
            first = n + 1
        elif n + 1 - first >= PASSAGE_WORDS:
            cut = min(range(n, n - PASSAGE_WORDS // 3, -1), key=lambda at: _nameness(words[at].text))
            yield words[first : cut + 1]
            first = cut + 1
    if words:
        yield words[first:]


def is_caseless(words: list[TextWord]) -> bool:
    """Whether this is all in capitals, as captions are, or has none, as some recognisers write."""
    letters = "".join(word.text for word in words)
    upper, lower = sum(map(str.isupper, letters)), sum(map(str.islower, letters))
    return upper + lower > len(letters) / 3 and (upper == 0 or upper > 5 * lower)


@functools.lru_cache(maxsize=50_000)
def usual_case(word: str) -> tuple[str, float]:
    """A lower-case word as it is most often written, and the log odds that it has a capital.

    The encoder's vocabulary holds the frequency of each of its tokens, so no table of our own is needed.
    """
    tokenizer = vectors.tokenizer()
    forms = [word, word.capitalize(), word.upper()]
    scores = [sum(map(tokenizer.get_score, tokenizer.encode(form))) for form in forms]
    return forms[scores.index(max(scores))], max(scores[1:]) - scores[0]


def is_common(word: str) -> bool:
    """Whether a lower-case word is an ordinary one. The encoder's vocabulary holds those whole, or nearly so."""
    return usual_case(word)[1] < 0 and len(vectors.tokenizer().encode(word)) <= 1 + (len(word) > 6)


def _nameness(word: str) -> float:
    """Low where a cut after the word is least likely to fall in a name."""
    if word in ",;、はをが":
        return -100
    return 0 if len(word) <= 3 else usual_case(word.lower())[1]
