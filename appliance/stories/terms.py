"""The telling words of a text, as stems weighted by their rarity."""

import functools
import re

from appliance import hub
from appliance.phrases import fold

FOLDER = hub.SHIPPED / "boundaries" / "terms"
STEM_LETTERS = 6  # enough to part most words, few enough to join most inflections

_WORD = re.compile(r"[^\W\d_\u3040-\u30ff\u3400-\u9fff]{3,}|[\u30a1-\u30fc]{2,}|(?=([\u3400-\u9fff]{2}))")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}|[\u30a1-\u30fc]{3,}")


def stems(text: str) -> list[str]:
    """In Japanese these are katakana words and pairs of kanji."""
    return [_stem(found[0] or found[1]) for found in _WORD.finditer(fold(text).lower())]


def weighted(text: str, language: str = "") -> dict[str, float]:
    """Each stem with a weight from 0, for words that any text has, to 1. With no language, all are consulted."""
    common = _common(language[:2])
    return {stem: weight for stem in stems(text) if (weight := common.get(stem, 1.0))}


def capitalised(text: str) -> list[str]:
    """Stems that are probably parts of names: a guess that is cheap enough for every sentence."""
    return list(dict.fromkeys(_stem(word.lower()) for word in _CAPITALISED.findall(fold(text))))


def _stem(word: str) -> str:
    return word.removesuffix("s")[:STEM_LETTERS]


@functools.cache
def _common(language: str) -> dict[str, float]:
    """A language's file has a line for each weight: the weight, then its stems."""
    files = [path for path in FOLDER.glob("*.txt") if language in (path.stem, "")]
    lines = [line.split() for path in files for line in path.read_text("utf-8").splitlines()]
    return {stem: float(weight) for weight, *listed in sorted(lines, reverse=True) for stem in listed}
