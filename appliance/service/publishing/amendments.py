"""Carries corrected words into a title or a summary, which otherwise stays as it was."""

import re
from collections.abc import Iterable
from functools import partial

from appliance.languages import UNSPACED
from appliance.service.archive.models import Correction

CONTEXT_LETTERS = 8


def amend(text: str, corrections: Iterable[Correction], said: str, language: str) -> str:
    """`said` is the corrected transcript. It tells the saying that was corrected from others of the same word."""
    edge = "" if language in UNSPACED else r"\b"
    for correction in corrections:
        old, new = (re.sub(r"^\W+|\W+$", "", words) for words in (correction.before, correction.change["text"]))
        if not edge:
            old, new = old.replace(" ", ""), new.replace(" ", "")
        if old:
            text = re.sub(edge + re.escape(old) + edge, partial(_replacement, new, _letters(said)), text)
    return re.sub(r" +(?=[ ,.])", "", text).strip()


def _replacement(new: str, said: str, found: re.Match[str]) -> str:
    left = _letters(found.string[: found.start()])[-CONTEXT_LETTERS:]
    right = _letters(found.string[found.end() :])[:CONTEXT_LETTERS]
    old, put = _letters(found[0]), _letters(new)
    is_gone = old == put or left + old + right not in said
    return new if is_gone and (left + put in said or put + right in said) else found[0]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
