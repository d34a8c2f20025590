"""From a profile's fields to its query, and from that to the few cues by which a story finds it."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from msgspec import msgpack

from appliance.service.search import expansion, filters, query, syntax
from appliance.service.search.document import PREFIX_LETTERS
from appliance.service.search.query import EVERYTHING, All, Any, Facet, Near, Phrase, Query, Sound

unpack = msgpack.Decoder(Query).decode
_FACET_RARITY = 5
_SEPARATOR = re.compile(r"[;\n、，]|,(?!\d)|(?<!\d),")


class Criteria(Protocol):
    """The fields of a profile that say what it matches."""

    topics: list[str]
    topics_join: str
    names: list[str]
    places: list[str]
    text: str
    event: int | None
    join: str
    channels: list[str]
    exclude: str
    only_sure: bool


def query_of(profile: Criteria) -> Query:
    join = {"any": query.any_of, "all": query.all_of}
    groups: list[tuple[str, list[Query]]] = [
        (profile.topics_join, [query.facet("topic", id) for id in profile.topics]),
        ("any", [filters.name(name) for name in profile.names]),
        ("any", [filters.place(place) for place in profile.places]),
        ("any", free_text(profile.text)),
        ("any", [query.facet("event", profile.event)] if profile.event else []),
    ]
    subjects = [join[how](parts) for how, parts in groups if parts]
    parts = [join[profile.join](subjects)] if subjects else []
    if profile.channels:
        parts.append(query.any_of(query.facet("channel", name) for name in profile.channels))
    tree = query.all_of([*parts, query.without(query.any_of(free_text(profile.exclude)))])
    return query.certain(tree) if profile.only_sure else tree


def spotted(profile: Criteria) -> list[str]:
    """Its terms that a recogniser may well miss, and should listen for."""
    plain = [entry.strip(syntax.QUOTES) for line in profile.text.splitlines() for entry in _searches(line)]
    words = [entry for entry in plain if syntax.is_plain(entry) and "*" not in entry and expansion.is_name_like(entry)]
    terms = () if profile.only_sure else (*profile.names, *profile.places, *words)
    return [re.sub(r"[\s-]*\d+$", "", term) for term in terms]  # a recogniser needs no help with the 3 of Luna 3


def entries(text: str) -> list[str]:
    """A list as people type it: on lines, or with commas or semicolons."""
    return list(dict.fromkeys(filter(None, (" ".join(entry.split()) for entry in _SEPARATOR.split(text)))))


def free_text(text: str) -> list[Query]:
    """Alternatives. Plain words are a phrase; an entry with quotes or operators is a search.

    An entry that only excludes, as in "sismo, tsunami, -Japão", holds for all the others.
    """
    found = [
        syntax.phrase(entry) if syntax.is_plain(entry) else syntax.parse(entry)
        for line in text.splitlines()
        for entry in _searches(line)
    ]
    unwanted = [part for part in found if not any(query.wanted(part))]
    wanted = [part for part in found if part not in unwanted]
    return [query.all_of([query.any_of(wanted) if wanted else EVERYTHING, *unwanted])] if unwanted else wanted


def mended(text: str) -> str:
    """Free text that compiles. An entry loses no more than it must: its NEAR and *, or else all its operators."""

    def compiles(entry: str) -> bool:
        with suppress(syntax.BadQuery):
            free_text(entry)
            return True
        return False

    def versions(entry: str) -> Iterator[str]:
        yield entry
        yield (entry := re.sub(r"\*|\b(?:NEAR|PERTO|(?i:near|perto)/\d+)\b", " ", unicodedata.normalize("NFKC", entry)))
        yield " ".join(re.findall(r"\w+", entry.lower()))

    searches = (entry for line in text.splitlines() for entry in _searches(line))
    return "\n".join(next(filter(compiles, versions(entry)), "") for entry in searches)


def as_entry(search: str) -> str:
    """A search as free text that finds the same. There, commas would be alternatives and plain words a phrase."""
    text = _SEPARATOR.sub(" ", search)
    return f"({' '.join(text.split())})" if syntax.is_plain(text) and len(text.split()) > 1 else " ".join(text.split())


def _searches(line: str) -> list[str]:
    """Its entries. A separator is punctuation within quotes, and OR within brackets."""
    found: list[str] = []
    for entry in entries(syntax.QUOTED.sub(lambda quoted: _SEPARATOR.sub(" ", quoted[0]), line)):
        if found and found[-1].count("(") > found[-1].count(")"):
            found[-1] += f" OR {entry}"
        else:
            found.append(entry)
    return found


def cues(tree: Query) -> set[str]:
    """Those of which every matching story has one."""
    return _cues(tree)[1]


def _cues(tree: Query) -> tuple[int, set[str]]:
    """Also guesses how rare they are: a long word is rarer than a short one, and a facet is in between."""
    match tree:
        case Phrase(slots):
            slot = max(slots, key=lambda slot: PREFIX_LETTERS if slot.is_prefix else min(map(len, slot.forms)))
            if slot.is_prefix:
                return PREFIX_LETTERS, {f"{form[:PREFIX_LETTERS]}*" for form in slot.forms}
            return min(map(len, slot.forms)), set(slot.forms)
        case Facet(key):
            return _FACET_RARITY, {key}
        case Sound(keys):
            return 2 * _FACET_RARITY, set(keys)
        case Any(parts):
            found = [_cues(part) for part in parts]
            return min(rarity for rarity, _ in found), set().union(*(terms for _, terms in found))
        case All(parts) | Near(parts):
            return max(map(_cues, parts), key=lambda pair: pair[0])
    return 0, {EVERYTHING.key}
