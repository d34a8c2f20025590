"""What headline straps say about stories: where one begins, and what it is called."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from appliance.intervals import overlap
from appliance.stories import names, terms, vectors
from appliance.stories.names import truecasing
from appliance.stories.sentences import Sentence
from appliance.timeline import ScreenText

TOLD_MS = 6000  # a strap is known so long after it appears
EARLY_MS, LATE_MS = 1500, 6000  # a story's strap comes about when its first sentence does
SAME_STORY_MS = 600_000  # a strap that is back within this goes on with its story
STING_MS, LINK_MS = 2000, 3000
RELATED = 0.25  # the cosine of a headline and what is said
SURELY_RELATED = 0.45
OUTSIDE_MS = 6000  # a strap that stays so long beyond a story is not just that story's


def change(screen: Iterable[ScreenText], last_end: int, sentence: Sentence) -> float:
    """1 if a new headline comes with a sentence, and -1 if the headline before it stays on."""
    since, until = (
        max(last_end, sentence.start - LATE_MS) - EARLY_MS,
        min(sentence.start + LATE_MS, sentence.end - EARLY_MS),
    )
    straps = [text for text in screen if text.kind == "headline" and text.start < until]
    before = [text for text in straps if text.start < since]
    seen = {_key(text.text) for text in before[-2:] if since - text.end < SAME_STORY_MS}
    if any(text.start >= since and _key(text.text) not in seen for text in straps):
        return 1
    # One that came at the start of the programme, and has had no successor, may be a standing banner.
    is_kept = len(before) > 1 and _key(straps[-1].text) == _key(before[-1].text)  # it may have made way for a name
    return -1 if is_kept and straps[-1].end >= until and since - straps[-1].start < SAME_STORY_MS / 3 else 0


def follows_link(pause_ms: int, last_start: int, sentence: Sentence) -> bool:
    """Whether a few words after a sting, such as "Now the sport", have begun the story whose strap comes next."""
    return pause_ms >= STING_MS and sentence.start - last_start < LINK_MS


def are_unrelated(one: str, other: str) -> bool:
    return terms.weighted(one).keys().isdisjoint(terms.weighted(other))


def title(screen: Iterable[ScreenText], said: Sequence[Sentence], meanings: np.ndarray, language: str) -> str | None:
    """Of the headlines that were shown with a story and are about it, the one that was shown longest."""
    start, end = said[0].start, said[-1].end
    inside, outside = Counter[str](), Counter[str]()
    for strap in screen:
        if strap.kind == "headline" and (shared := overlap(strap, start, end)):
            inside[strap.text] += shared
            outside[strap.text] += min(strap.end, end + OUTSIDE_MS + 1) - strap.start - shared
    shown = [text for text in inside if inside[text] > outside[text] + 1000]
    if not shown:
        return None
    spoken = " ".join(sentence.text for sentence in said)
    stems = set(terms.stems(spoken))
    cosines = (vectors.embed([text.lower() for text in shown]) @ meanings.T).max(axis=1)
    merits = {}
    for text, cosine in zip(shown, cosines, strict=True):
        weights = terms.weighted(text, language)
        share = sum(weight for stem, weight in weights.items() if stem in stems) / max(sum(weights.values()), 1)
        relatedness = cosine + share / 2
        is_banner = outside[text] > OUTSIDE_MS
        if relatedness >= (2 * SURELY_RELATED if is_banner else RELATED):
            merits[text] = inside[text] * min(relatedness, SURELY_RELATED) ** 3 * (0.01 if is_banner else 1)
    if not merits:
        return None
    best = max(merits, key=merits.__getitem__)
    return truecasing.restore([best], names.find(best.upper(), language), language, [s.text for s in said])[0]


def _key(text: str) -> frozenset[str]:
    return frozenset(terms.stems(text))
