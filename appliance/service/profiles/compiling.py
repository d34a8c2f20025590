"""From a profile's fields to its query, and from that to the few terms by which a story finds it."""

import re
from typing import TYPE_CHECKING

from msgspec import msgpack

from appliance.service.search import analyser, filters, query, syntax
from appliance.service.search.query import EVERYTHING, All, Any, Not, Query, Terms

if TYPE_CHECKING:
    from appliance.service.profiles.models import Profile

unpack = msgpack.Decoder(Query).decode
_SEPARATOR = re.compile(r"[;\n、，]|,(?!\d)|(?<!\d),")


def query_of(profile: "Profile") -> Query:
    join = {"any": query.any_of, "all": query.all_of}
    groups: list[tuple[str, list[Query]]] = [
        (profile.topics_join, [query.facet("topic", id) for id in profile.topics]),
        ("any", [query.name(name) for name in profile.names]),
        ("any", [filters.place(place) for place in profile.places]),
        ("any", free_text(profile.text)),
        ("any", [query.facet("event", profile.event)] if profile.event else []),
    ]
    subjects = [join[how](parts) for how, parts in groups if parts]
    parts = [join[profile.join](subjects)] if subjects else []
    if profile.channels:
        parts.append(query.any_of(query.facet("channel", name) for name in profile.channels))
    return query.all_of([*parts, *map(Not, free_text(profile.exclude))])


def entries(text: str) -> list[str]:
    """A list as people type it: on lines, or with commas or semicolons."""
    return list(dict.fromkeys(filter(None, (" ".join(entry.split()) for entry in _SEPARATOR.split(text)))))


def free_text(text: str) -> list[Query]:
    """Alternatives. Plain words are a phrase; a line with quotes or operators is a search."""
    found = []
    for line in filter(str.strip, text.splitlines()):
        found += [query.phrase(entry) for entry in entries(line)] if syntax.is_plain(line) else [syntax.parse(line)]
    return found


def keys(tree: Query) -> set[str]:
    """Terms of which every matching story has one."""
    return _keys(tree)[1]


def _keys(tree: Query) -> tuple[int, set[str]]:
    """Also guesses how rare they are: a long word is rarer than a short one, and a facet is in between."""
    match tree:
        case Terms(terms):
            longest = max(terms, key=len)
            return 5 if analyser.is_facet(longest) else len(longest), {longest}
        case Any(parts):
            found = [_keys(part) for part in parts]
            return min(rarity for rarity, _ in found), set().union(*(terms for _, terms in found))
        case All(parts):
            return max((_keys(part) for part in parts), key=lambda pair: pair[0])
        case Not():
            return 0, set(EVERYTHING.terms)
