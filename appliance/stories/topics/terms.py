"""The terms of a text: words, their beginnings and pairs of neighbours, each as a 32-bit hash.

A word's first letters stand in for a stemmer, and are shared by cognates in the languages that have spaces.
A term is weighed for a topic against the rest, after Amaral and Trancoso, "Improving the topic indexation and
segmentation modules of a media watch system".
"""

import functools
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from appliance import hub
from appliance.formats.tables import plain
from appliance.timeline import Floats, Word

_KANJI, _HIRAGANA, _KATAKANA = "\u3005\u4e00-\u9fff", "\u3040-\u309f", "\u30a1-\u30fa\u30fc"
_UNSPACED = re.compile(f"[{_KANJI}{_HIRAGANA}{_KATAKANA}]")
_TOKEN = re.compile(f"[{_KANJI}]|[{_KATAKANA}]+|[^\\W\\d_{_KANJI}{_HIRAGANA}{_KATAKANA}]+")
_PREFIX_LETTERS = 5
# Three minutes of talk hold so many of these that their stray weights would outvote the subject.
_EMPTY_WORDS = frozenset((hub.SHIPPED / "topics" / "empty-words.txt").read_text("utf-8").split())

Terms = tuple[NDArray[np.uint32], Floats]  # the distinct hashes, and how sure we are that each was said


def of_text(text: str) -> Terms:
    return of_words([Word(text, 0, 0)])


def of_words(words: Sequence[Word]) -> Terms:
    found: dict[int, float] = {}
    for term, confidence in _terms(words):
        found[term] = max(confidence, found.get(term, 0.0))
    return np.fromiter(found, np.uint32, len(found)), np.fromiter(found.values(), np.float32, len(found))


def together(parts: Iterable[Terms]) -> Terms:
    """The terms of a whole text. A repeated term counts for more, but less each time."""
    hashes, weights = map(np.concatenate, zip(*parts, strict=True))
    distinct, which = np.unique(hashes, return_inverse=True)
    return distinct, np.sqrt(np.bincount(which, weights**2)).astype(np.float32)


def _terms(words: Sequence[Word]) -> Iterator[tuple[int, float]]:
    paired = []
    for word in words:
        for token in _TOKEN.findall(word.text):
            hashes, pairs = _analyse(token)
            yield from ((term, word.confidence) for term in hashes)
            if pairs:
                paired.append((hashes[0], word.confidence))
    for (first, one), (second, other) in itertools.pairwise(paired):
        yield zlib.crc32(second.to_bytes(4, "little"), first ^ 0x9E3779B9), min(one, other)


@functools.lru_cache(maxsize=50_000)
def _analyse(token: str) -> tuple[tuple[int, ...], bool]:
    """A token's hashes, and whether it forms pairs."""
    if _UNSPACED.match(token):
        return (zlib.crc32(token.encode()),), True
    if (word := plain(token)) in _EMPTY_WORDS:
        return (), False
    if len(word) > 4:
        word = word.removesuffix("s")
    forms = [word, f"{word[:_PREFIX_LETTERS]}-"] if len(word) >= _PREFIX_LETTERS else [word] * (len(word) > 1)
    return tuple(zlib.crc32(form.encode()) for form in forms), bool(forms)
