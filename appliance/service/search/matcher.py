"""Whether a document matches a query, and where. Search, previews, counts and alerts all get their answer here."""

import functools
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, repeat, starmap, takewhile
from typing import NamedTuple

from appliance import phonetics
from appliance.phonetics import Spoken
from appliance.service.search.document import BREAK, Document, spoken
from appliance.service.search.query import All, Any, Facet, Mark, Near, Not, Phrase, Query, Slot, Sound, key

DOUBTFUL_LIKELIHOOD = 0.4
GUESS_LIKELIHOOD = 0.7
WIDE = 30  # parts: with more, gathering a document's cues is quicker than searching its text for each

_DOUBTFUL, _ECHO = Mark.DOUBTFUL.value, Mark.ECHO.value  # a flag is many times slower than an int


class Hit(NamedTuple):
    """Some tokens of a document."""

    first: int
    end: int
    likelihood: float = 1.0  # under 1, it is a possible mention


def matches(query: Query, document: Document) -> bool:
    if isinstance(query, Facet):  # here and below, `match` would take as long as the work itself
        return query.key in document.facets
    if isinstance(query, Any):
        return any(map(matches, _promising(query, document), repeat(document)))
    if isinstance(query, All):
        return all(map(matches, query.parts, repeat(document)))
    if isinstance(query, Not):
        return not matches(query.part, document)
    return any(_hits(query, document))


def hits(query: Query, document: Document) -> list[Hit]:
    """The mentions of what a query asks for, in order. Of those that overlap, the likeliest and longest stands.

    A subtitle's echo counts where it is said.
    """
    found = [hit for hit in set(_hits(query, document)) if not _all_have(_ECHO, document.marks[hit.first : hit.end])]
    if len(found) < 2:
        return found
    taken: set[int] = set()
    kept = []
    for hit in sorted(found, key=lambda hit: (-hit.likelihood, hit.first - hit.end, hit.first)):
        if taken.isdisjoint(range(hit.first, hit.end)):
            taken.update(range(hit.first, hit.end))
            kept.append(hit)
    return sorted(kept)


def _hits(query: Query, document: Document) -> Iterator[Hit]:
    if isinstance(query, Phrase):
        return _phrases(query, document)
    if isinstance(query, Facet):
        return starmap(Hit, document.spans(query.key))
    if isinstance(query, Sound):
        return _sounds(query, document)
    if isinstance(query, Near):
        return _neighbours(query, document)
    parts = query.parts if isinstance(query, All) else []
    if isinstance(query, Any):  # half of an alternative is no mention
        parts = [part for part in _promising(query, document) if not isinstance(part, All) or matches(part, document)]
    return chain.from_iterable(map(_hits, parts, repeat(document)))


def _promising(query: Any, document: Document) -> Sequence[Query]:
    """Leaves out, at little cost, most of the alternatives that cannot match."""
    if len(query.parts) <= WIDE:
        return query.parts
    lacks, kept = document.contents.isdisjoint, []
    for part in query.parts:
        if isinstance(part, Facet):
            is_absent = part.key not in document.contents
        elif isinstance(part, Phrase):
            is_absent = lacks(part.slots[0].forms) and not part.slots[0].is_prefix
        else:
            is_absent = isinstance(part, Sound) and lacks(part.keys)
        if not is_absent:
            kept.append(part)
    return kept


def _phrases(phrase: Phrase, document: Document) -> Iterator[Hit]:
    if phrase.language and key("language", phrase.language) not in document.facets:
        return
    text, length = document.text, len(phrase.slots)
    for needle, settles in _needles(phrase):
        at, counted, first = text.find(needle), 0, 0
        while at >= 0:
            first += text.count(" ", counted, at)
            marks = document.marks[first : first + length]
            if settles or _fit(phrase.slots, text[at + 1 :].split(" ", length), marks):
                if not _all_have(_DOUBTFUL, marks):
                    yield Hit(first, first + length, GUESS_LIKELIHOOD if phrase.is_guess else 1.0)
                elif not phrase.only_sure:
                    yield Hit(first, first + length, DOUBTFUL_LIKELIHOOD)
            counted, at = at, text.find(needle, at + 1)


@functools.lru_cache(maxsize=1 << 12)
def _needles(phrase: Phrase) -> list[tuple[str, bool]]:
    """The texts that a phrase may start with, as far as it has one form, and whether finding one is enough."""
    first, *rest = phrase.slots
    if first.is_prefix:
        return [(f" {form}", False) for form in first.forms]
    fixed = [slot.forms[0] for slot in takewhile(lambda slot: len(slot.forms) == 1 and not slot.is_prefix, rest)]
    settles = len(fixed) == len(rest) and not any(slot.mark for slot in phrase.slots)
    return [(f" {' '.join([form, *fixed])} ", settles) for form in first.forms]


def _fit(slots: Sequence[Slot], tokens: Sequence[str], marks: bytes) -> bool:
    return len(marks) == len(slots) and all(map(_fits, slots, tokens, marks))


def _fits(slot: Slot, token: str, mark: int) -> bool:
    return (token.startswith(slot.forms) if slot.is_prefix else token in slot.forms) and mark & slot.mark == slot.mark


def _all_have(mark: int, marks: bytes) -> bool:
    return bool(marks[0] & mark) and all(one & mark for one in marks)


def _sounds(sound: Sound, document: Document) -> Iterator[Hit]:
    present = filter(document.facets.__contains__, sound.keys)
    for first, end in {(first, end) for facet in present for first, end, _ in document.spans(facet)}:
        if likelihood := _likelihood(sound, document.heard(first, end)):
            yield Hit(first, end, likelihood)


@functools.lru_cache(maxsize=1 << 12)
def _likelihood(sound: Sound, heard: tuple[tuple[str, str], ...]) -> float:
    names = (tuple(map(Spoken, sound.tokens, words, repeat(language))) for language, *words in sound.pronunciations)
    return max(phonetics.likelihood(name, tuple(starmap(spoken, heard))) for name in names)


def _neighbours(near: Near, document: Document) -> Iterator[Hit]:
    """Each hit of the left side, as far as the nearest and likeliest of the right."""
    left, right = near.parts
    others = sorted(set(_hits(right, document)))
    reach = near.within + max((other.end - other.first for other in others), default=0)
    has_breaks = BREAK in document.text
    for one in _hits(left, document) if others else ():
        close = others[bisect_left(others, (one.first - reach,)) : bisect_left(others, (one.end + near.within + 1,))]
        for gap, _, other in sorted((max(o.first - one.end, one.first - o.end), -o.likelihood, o) for o in close):
            first, end = min(one.first, other.first), max(one.end, other.end)
            if 0 <= gap <= near.within and not (has_breaks and BREAK in document.tokens[first:end]):
                yield Hit(first, end, min(one.likelihood, other.likelihood))
                break
