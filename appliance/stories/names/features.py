"""What the tagger is told of each word besides its meaning: its shape, and the lists that it is on."""

import functools
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from appliance import hub
from appliance.stories import places
from appliance.stories.names.words import HIRAGANA, KANA, KANJI, TextWord, is_caseless, usual_case

LISTS = hub.SHIPPED / "names" / "lists"
CASELESS = "¤ "  # before a passage, it tells the encoder that the capitals are guesses
MOST_NAME_WORDS = 8

# How many values each feature takes. The lists come last: 0 is "not on it", then alone, first, inner or last.
SIZES = {"language": 6, "shape": 40, "capital": 13, "ending": 2048, "token": 4}
SIZES |= dict.fromkeys(["country", "town", "features", "organisations", "people", "given", "family"], 5)
COLUMNS = {name: n for n, name in enumerate(SIZES)}
OFFSETS = np.cumsum([0, *SIZES.values()])[:-1]

_SCRIPTS = re.compile(rf"([{KANA}])|([{HIRAGANA}])|([{KANJI}])|(\d)|([\W_])")


class TaggerInput(NamedTuple):
    text: str  # for the encoder
    spans: np.ndarray  # [word, 2]: where each word lies in that text
    values: np.ndarray  # [word, feature]


def extract(words: list[TextWord], language: str) -> TaggerInput:
    caseless = is_caseless(words)
    values = np.zeros((len(words), len(SIZES)), np.int64)
    values[:, 0] = places.LANGUAGES.index(language) + 1 if language in places.LANGUAGES else 0
    in_phrase = np.zeros(len(words), bool)
    for first, last, column in _listed([_key(word.text) for word in words]):
        values[first : last + 1, column] = [2, *[3] * (last - first - 1), 4] if last > first else 1
        in_phrase[first : last + 1] |= last > first
    text = CASELESS * caseless
    spans, forms = [], []
    for n, word in enumerate(words):
        form = word.text
        usual, odds = usual_case(form.lower())
        if caseless:
            form = usual.capitalize() if in_phrase[n] and usual.islower() and len(usual) > 3 else usual
        spaced = n > 0 and word.start > words[n - 1].end
        shape = _shape(form) + 10 * spaced + 20 * caseless
        form = usual if form.isupper() and len(form) > 4 else form
        text += " " * spaced + form
        spans.append((len(text) - len(form), len(text)))
        capital = round(min(max(odds, -6), 6)) + 6
        ending = zlib.crc32(form.lower()[-3:].encode()) % SIZES["ending"]
        forms.append((shape, capital, ending))
    values[:, 1:4] = forms
    return TaggerInput(text, np.array(spans), values)


def align(described: TaggerInput, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's first and last token, and its features with whether its edges are those of tokens."""
    starts, ends = described.spans.T
    edges = np.stack([np.searchsorted(tokens[:, 1], starts, "right"), np.searchsorted(tokens[:, 1], ends)], axis=1)
    edges = edges.clip(max=len(tokens) - 1)
    values = described.values.copy()
    values[:, COLUMNS["token"]] = (tokens[edges[:, 0], 0] < starts) + 2 * (tokens[edges[:, 1], 1] > ends)
    return edges, values


def names_in(kind: str) -> Iterator[tuple[str, str]]:
    """The names of one of our lists, each with its language, or * for any."""
    for line in (LISTS / f"{kind}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            language, _, names = line.rpartition(": ")
            yield from ((name, language or "*") for name in names.split(", "))


def _shape(word: str) -> int:
    if script := _SCRIPTS.match(word):
        return 4 + (script.lastindex or 0)
    if word.isupper():
        return 1 if len(word) == 1 else 2
    return 0 if word.islower() else 3 if word.istitle() else 4


@functools.lru_cache(maxsize=50_000)
def _key(word: str) -> str:
    return places.fold(word)


def _listed(keys: list[str]) -> list[tuple[int, int, int]]:
    """The first word, last word and column of each run of words that is on a list, the longest last."""
    lexicon, beginnings = _lexicon()
    found = []
    for first in range(len(keys)):
        key = ""
        for last in range(first, min(first + MOST_NAME_WORDS, len(keys))):
            key += keys[last]
            if keys[last]:
                found += [(first, last, column) for column in lexicon.get(key, ())]
            if (key[:4] not in beginnings and len(key) >= 4) or not key:
                break
    return sorted(found, key=lambda run: run[1] - run[0])


@functools.cache
def _lexicon() -> tuple[dict[str, tuple[int, ...]], set[str]]:
    """Every known name, folded and without spaces, with its columns; and their first four letters."""
    country, town = (COLUMNS["country"],), (COLUMNS["town"],)
    lexicon: dict[str, tuple[int, ...]] = {
        key.replace(" ", ""): country if places.is_country(ids.partition(" ")[0]) else town
        for key, ids in places.index().items()
    }
    for kind in ("features", "organisations", "people", "given", "family"):
        for name, _ in names_in(kind):
            key = places.fold(name).replace(" ", "")
            lexicon[key] = (*lexicon.get(key, ()), COLUMNS[kind])
    return lexicon, {key[:4] for key in lexicon}
