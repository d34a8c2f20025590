"""Comparing two readings of what may be the same text."""

import re
from difflib import SequenceMatcher

from appliance.phrases import fold


def key(text: str) -> str:
    """Only its letters and digits, without case or accents."""
    return re.sub(r"[\W_]", "", fold(text).casefold())


def contains(whole: str, part: str) -> bool:
    """Whether one text is another or lies within it, but for a misread letter or two. Numbers must agree."""
    whole, part = key(whole), key(part)
    if part in whole or len(part) > len(whole) + 2:
        return part in whole
    matcher = SequenceMatcher(None, part, whole, autojunk=False)
    longest = matcher.find_longest_match()
    if longest.size < len(part) / 4:
        return False
    start = longest.b - longest.a
    window = whole[max(start - 1, 0) : start + len(part) + 1]
    matcher.set_seq2(window)
    missing = len(part) - sum(block.size for block in matcher.get_matching_blocks())
    return missing <= min(len(part) // 10, 3) and all(number in window for number in re.findall(r"\d+", part))


def same(one: str, other: str) -> bool:
    return abs(len(key(one)) - len(key(other))) <= 2 and contains(one, other) and contains(other, one)
