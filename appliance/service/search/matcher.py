"""Whether a document matches a query, and where. Search, previews, counts and alerts all get their answer here."""

import functools
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from appliance.service.search import phonetics
from appliance.service.search.document import BREAK, Document
from appliance.service.search.phonetics import Spoken
from appliance.service.search.query import All, Any, Facet, Mark, Near, Not, Phrase, Query, Slot, Sound, key

DOUBTFUL_LIKELIHOOD = 0.4
GUESS_LIKELIHOOD = 0.7
WIDE = 30  # parts: with more, gathering a document's cues is quicker than searching its text for each


class Hit(NamedTuple):
    """Some tokens of a document."""

    first: int
    end: int
    likelihood: float = 1.0  # under 1, it is a possible mention


def matches(query: Query, document: Document) -> bool:
    match query:
        case Facet(facet):
            return facet in document.facets
        case All(parts):
            return all(matches(part, document) for part in parts)
        case Any():
            return any(matches(part, document) for part in _promising(query, document))
        case Not(part):
            return not matches(part, document)
    return any(_hits(query, document))


def hits(query: Query, document: Document) -> list[Hit]:
    """The mentions of what a query asks for, in order. Of those that overlap, the likeliest and longest stands."""
    taken: set[int] = set()
    kept = []
    for hit in sorted(set(_hits(query, document)), key=lambda hit: (-hit.likelihood, hit.first - hit.end, hit.first)):
        is_echo = all(mark & Mark.ECHO for mark in document.marks[hit.first : hit.end])  # it counts where it is said
        if not is_echo and taken.isdisjoint(range(hit.first, hit.end)):
            taken.update(range(hit.first, hit.end))
            kept.append(hit)
    return sorted(kept)


def _hits(query: Query, document: Document) -> Iterator[Hit]:
    match query:
        case Phrase():
            yield from _phrases(query, document)
        case Facet(facet):
            yield from (Hit(*span) for span in document.spans(facet))
        case Sound():
            yield from _sounds(query, document)
        case Near():
            yield from _neighbours(query, document)
        case All(parts):
            for part in parts:
                yield from _hits(part, document)
        case Any():
            for part in _promising(query, document):
                if not isinstance(part, All) or matches(part, document):  # half of an alternative is no mention
                    yield from _hits(part, document)


def _promising(query: Any, document: Document) -> Iterator[Query]:
    """Leaves out, at little cost, most of the alternatives that cannot match."""
    if len(query.parts) <= WIDE:
        yield from query.parts
        return
    cues = document.cues
    for part in query.parts:
        if isinstance(part, Phrase):
            if part.slots[0].is_prefix or not cues.isdisjoint(part.slots[0].forms):
                yield part
        elif isinstance(part, Sound):
            if not cues.isdisjoint(part.keys):
                yield part
        elif not isinstance(part, Facet) or part.key in cues:
            yield part


def _phrases(phrase: Phrase, document: Document) -> Iterator[Hit]:
    if phrase.language and key("language", phrase.language) not in document.facets:
        return
    text, slots = document.text, phrase.slots
    for form in slots[0].forms:
        needle = f" {form}" if slots[0].is_prefix else f" {form} "
        at, counted, first = text.find(needle), 0, 0
        while at >= 0:
            first += text.count(" ", counted, at)
            tokens, marks = text[at + 1 :].split(" ", len(slots)), document.marks[first : first + len(slots)]
            if len(marks) == len(slots) and all(map(_fits, slots, tokens, marks)):
                is_doubtful = all(mark & Mark.DOUBTFUL.value for mark in marks)
                if not (is_doubtful and phrase.only_sure):
                    likelihood = DOUBTFUL_LIKELIHOOD if is_doubtful else GUESS_LIKELIHOOD if phrase.is_guess else 1.0
                    yield Hit(first, first + len(slots), likelihood)
            counted, at = at, text.find(needle, at + 1)


def _fits(slot: Slot, token: str, mark: int) -> bool:
    return (token.startswith(slot.forms) if slot.is_prefix else token in slot.forms) and mark & slot.mark == slot.mark


def _sounds(sound: Sound, document: Document) -> Iterator[Hit]:
    present = filter(document.facets.__contains__, sound.keys)
    for first, end in {(first, end) for facet in present for first, end, _ in document.spans(facet)}:
        heard = document.heard(first, end)
        if likelihood := _likelihood(sound, heard):
            yield Hit(first, end, likelihood)


@functools.lru_cache(maxsize=1 << 12)
def _likelihood(sound: Sound, heard: tuple[Spoken, ...]) -> float:
    names = (tuple(map(Spoken, sound.tokens, words, repeat(language))) for language, *words in sound.pronunciations)
    return max(phonetics.likelihood(name, heard) for name in names)


def _neighbours(near: Near, document: Document) -> Iterator[Hit]:
    left, right = near.parts
    starting: dict[int, list[Hit]] = {}
    ending: dict[int, list[Hit]] = {}
    for other in _hits(right, document):
        starting.setdefault(other.first, []).append(other)
        ending.setdefault(other.end, []).append(other)
    for one in set(_hits(left, document)) if starting else ():
        for gap in range(near.within + 1):
            if others := starting.get(one.end + gap, []) + ending.get(one.first - gap, []):
                other = max(others, key=lambda hit: hit.likelihood)
                first, end = min(one.first, other.first), max(one.end, other.end)
                if BREAK not in document.tokens[first:end]:
                    yield Hit(first, end, min(one.likelihood, other.likelihood))
                    break
