"""What headline straps say about stories: where one begins, and what it is called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from appliance.intervals import overlap
from appliance.phrases import ends_sentence, fold
from appliance.stories import names, terms, vectors
from appliance.stories.names.truecasing import capitalise
from appliance.stories.names.words import PARTICLES, usual_case
from appliance.stories.sentences import Sentence
from appliance.timeline import ScreenText

TOLD_MS = 6000  # a strap is known so long after it appears
EARLY_MS, LATE_MS = 1500, 6000  # a story's strap comes about when its first sentence does
SAME_STORY_MS = 600_000  # a strap that is back within this goes on with its story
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
    return -1 if len(before) > 1 and before[-1].end >= until and since - before[-1].start < SAME_STORY_MS / 3 else 0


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
    return sentence_case(max(merits, key=merits.__getitem__), said, language) if merits else None


def sentence_case(text: str, said: Sequence[Sentence], language: str) -> str:
    """A headline in capitals, or with one on each word, as a sentence. What is said shows which words keep theirs."""
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    if text == text.lower() or not long_words or not all(word[0].isupper() for word in long_words):
        return text
    if not text.isupper() and (language != "en" or len(text.split()) < 3):
        return text
    spoken = _spoken_forms(said)
    named = {
        word.lower(): word
        for entity in names.find(text.upper(), language)
        for word in re.findall(r"[^\W_]+", capitalise(entity.text, entity.type))
    }

    def cased(match: re.Match[str]) -> str:
        word = match[0].lower()
        if not text.isupper() and not match[0].istitle():
            return match[0]
        if any(map(str.isdigit, word)) and word[0].isalpha():  # G7, A1
            return word.upper()
        if form := spoken.get(fold(word)):
            return word if form.islower() else form if fold(form) != form or fold(word) == word else word.capitalize()
        usual, odds = usual_case(word)
        is_acronym = (usual.isupper() and 1 < len(word) <= 5) or not re.search("[aeiouy]|^.$", fold(word))
        if is_acronym and word not in PARTICLES and word.isalpha():
            return word.upper()
        return named.get(word, usual if odds > 2 and len(word) > 3 else word)

    cased_text = re.sub(r"[^\W_\u3040-\u9fff]+", cased, text)
    return re.sub(r"^(\W*)(\w)", lambda first: first[1] + first[2].upper(), cased_text)


def _spoken_forms(said: Sequence[Sentence]) -> dict[str, str]:
    """How each word is most often written inside a sentence."""
    forms = Counter[str]()
    for sentence in said:
        if not sentence.text.isupper():
            inner = [
                b.text for a, b in zip(sentence.words, sentence.words[1:], strict=False) if not ends_sentence(a.text)
            ]
            forms.update(re.findall(r"[^\W_]+", " ".join(inner)))
    return {fold(form.lower()): form for form, _ in reversed(forms.most_common())}


def _key(text: str) -> frozenset[str]:
    return frozenset(terms.stems(text))
