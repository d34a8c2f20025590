"""A sentence as its speaker meant it, and the words in it that were probably misheard."""

import re
from collections import Counter
from collections.abc import Iterable

from appliance import dictionary, numerals
from appliance.stories.names.words import is_common

_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?![\w.]\w)")
_RESTART = re.compile(r"(?<![\w'’.-])([^\W\d_]+) (?=(\1[^\W\d_]*))", re.IGNORECASE)
_POINTING = re.compile(
    r"\b(?:this(?= (?:(?:short|young|little|new) )?(?:man|woman|boy|girl|message|tweet|letter|photo|video)\b)"
    r"|este(?= (?:homem|jovem|casal|rapaz)\b)|esta(?= (?:mulher|jovem|criança|rapariga)\b))",
    re.IGNORECASE,
)
_ARTICLES = {"this": "a", "este": "um", "esta": "uma"}
_DOUBLED = ("had", "that", "se", "nos", "como", "para")


def without_restarts(text: str, language: str) -> str:
    """Speakers repeat a small word, and English stenographers begin one again: "the the", "preparati preparations"."""

    def mended(match: re.Match[str]) -> str:
        start, word = match[1], match[2]
        if start.lower() == word.lower():
            return "" if word.islower() and word not in _DOUBLED else match[0]
        if language != "en" or start[1:].isupper():
            return match[0]
        is_letter = start not in "AaIi" and word.startswith(start)  # not "Plan B backers"
        return "" if (is_letter if len(start) == 1 else not _is_listed(start, language)) else match[0]

    return _RESTART.sub(mended, text) if language in dictionary.LANGUAGES else text


def without_pointing(text: str, language: str) -> str:
    """The reader has no picture, so "this man" is "a man"."""
    return _POINTING.sub(lambda found: _ARTICLES[found[0].lower()], text) if language in ("pt", "en") else text


def with_digits(text: str, language: str) -> str:
    """A number of several words is shorter in digits, and cannot be cut in two."""
    words = text.split()
    for numeral in reversed(numerals.find([word.rstrip(".,;") for word in words], language)):
        said = words[numeral.start : numeral.end]
        is_plain = numeral.kind == "cardinal" and numeral.value < 10_000 and numeral.value % 1 == 0
        if is_plain and len(said) > 2 and all(word.isalpha() for word in said[:-1]):
            digits = f"{numeral.value:.0f}{'%' * bool(numeral.percent)}"
            words[numeral.start : numeral.end] = [re.sub(r"\w+", digits, said[-1], count=1)]
    return " ".join(words)


def doubts(text: str, language: str, said: Counter[str]) -> float:
    """The risk that a word was misheard: it is in no dictionary, and the story says it only once."""
    if language not in dictionary.LANGUAGES:
        return 0
    odd = [word for word in _WORD.findall(text) if said[word.lower()] < 2 and not _is_known(word, language)]
    has_odd_name = any(word.istitle() for word in odd)  # most are only foreign, and come in pairs
    return bool(re.search(r" [b-df-np-xz]$", text)) + 0.6 * sum(map(str.islower, odd)) + 0.3 * has_odd_name


def uses(texts: Iterable[str]) -> Counter[str]:
    return Counter(word.lower() for text in texts for word in _WORD.findall(text))


def _is_known(word: str, language: str) -> bool:
    """The dictionaries lack some everyday words, the Galician one most of all. The encoder's vocabulary has them."""
    word = word.lower()
    is_frequent = is_common(word) and (len(word) > 3 or language != "en" or word == "her")
    return _is_listed(word, language) or is_frequent or bool(numerals.find([word], language))


def _is_listed(word: str, language: str) -> bool:
    """The Portuguese dictionary has some words only with their old silent letter: "interacção"."""
    older = [f"{word[:n]}c{word[n:]}" for n, letter in enumerate(word) if letter in "çt" and language == "pt"]
    return any(dictionary.lookup(dictionary.fold(spelling), language) for spelling in [word, *older])
