"""The query tree. Search and profiles both end here."""

import functools
import hashlib
from collections.abc import Callable, Iterable, Iterator
from enum import IntFlag

from msgspec import Struct
from msgspec.structs import replace

KEY_CHARACTERS = 13  # a dot and a hash
SOUND_PREFIX = ".."


class Mark(IntFlag):
    """What a story knows of a token beyond its text."""

    ACRONYM = 1
    NAME = 2
    DOUBTFUL = 4  # more likely than not, it was misheard
    ECHO = 8  # in a subtitle, and heard too
    ACCENTED = 16  # it may be país, and not pais
    FIRST = 32  # katakana with which a word may start
    LAST = 64  # and end
    UNSAID = 128  # on screen, or written by an editor


class Slot(Struct, frozen=True, array_like=True, gc=False):
    """One token: any of these, or any that starts with one."""

    forms: tuple[str, ...]
    mark: int = 0  # which the token must have
    is_prefix: bool = False


class Node(Struct, frozen=True, array_like=True, tag=True, gc=False, cache_hash=True):
    pass


class Phrase(Node, frozen=True):
    """Tokens in a row."""

    slots: tuple[Slot, ...]
    language: str = ""  # which the story must have, if the tokens mean this only there
    only_sure: bool = False
    is_guess: bool = False  # whatever it finds is a possible mention


class Facet(Node, frozen=True):
    """Something that a story has as a whole: a topic, a channel, a place. Some know the words that they came from."""

    key: str
    is_guess: bool = False


class Sound(Node, frozen=True):
    """Words that sound like a name, in any of its pronunciations."""

    keys: tuple[str, ...]  # the facets under which such words are filed
    tokens: tuple[str, ...]
    pronunciations: tuple[tuple[str, ...], ...]  # each is a language, and the sounds of each token by its rules


class Near(Node, frozen=True):
    """Two things with at most so many tokens between them, in either order."""

    parts: "tuple[Query, Query]"
    within: int


class All(Node, frozen=True):
    parts: "tuple[Query, ...]"


class Any(Node, frozen=True):
    parts: "tuple[Query, ...]"


class Not(Node, frozen=True):
    part: "Query"


Query = Phrase | Facet | Sound | Near | All | Any | Not


@functools.lru_cache(maxsize=1 << 16)
def key(kind: str, value: object) -> str:
    """A facet's key starts with a dot, which no token does."""
    return (
        "." + hashlib.blake2b(f"{kind}:{value}".encode(errors="replace"), digest_size=KEY_CHARACTERS // 2).hexdigest()
    )


def sound_key(shape: str) -> str:
    """For words with that skeleton or outline. It can be told from other keys."""
    return SOUND_PREFIX + key("sound", shape)[len(SOUND_PREFIX) :]


def facet(kind: str, value: object, is_guess: bool = False) -> Facet:
    return Facet(key(kind, value), is_guess)


EVERYTHING, NOTHING = facet("all", ""), facet("none", "")


def all_of(parts: Iterable[Query]) -> Query:
    flat = dict.fromkeys(one for part in parts for one in (part.parts if isinstance(part, All) else [part]))
    flat.pop(EVERYTHING, None)
    return NOTHING if NOTHING in flat else All(tuple(flat)) if len(flat) > 1 else next(iter(flat), EVERYTHING)


def any_of(parts: Iterable[Query]) -> Query:
    flat = dict.fromkeys(one for part in parts for one in (part.parts if isinstance(part, Any) else [part]))
    flat.pop(NOTHING, None)
    return Any(tuple(flat)) if len(flat) > 1 else next(iter(flat), NOTHING)


def negation(part: Query) -> Query:
    return EVERYTHING if part == NOTHING else NOTHING if part == EVERYTHING else Not(part)


def without(part: Query) -> Query:
    """A story is left out for what it says, never for what it only sounds like."""
    return negation(_rewritten(part, lambda leaf: NOTHING if _guesses(leaf) else leaf))


def certain(query: Query) -> Query:
    """The same query, without possible mentions."""

    def rewrite(leaf: Query) -> Query:
        return NOTHING if _guesses(leaf) else replace(leaf, only_sure=True) if isinstance(leaf, Phrase) else leaf

    return _rewritten(query, rewrite)


def exclusions(query: Query) -> Query:
    """What a query rules out, whatever else a story says."""
    return all_of(part for part in (query.parts if isinstance(query, All) else [query]) if isinstance(part, Not))


def wanted(query: Query) -> Iterator[Query]:
    """The leaves whose presence counts for a match."""
    if isinstance(query, All | Any):
        for part in query.parts:
            yield from wanted(part)
    elif not isinstance(query, Not):
        yield query


def excludes(query: Query) -> bool:
    return isinstance(query, Not) or (isinstance(query, All | Any) and any(map(excludes, query.parts)))


def _guesses(leaf: Query) -> bool:
    return isinstance(leaf, Sound) or (isinstance(leaf, Phrase | Facet) and leaf.is_guess)


def _rewritten(query: Query, rewrite: Callable[[Query], Query]) -> Query:
    """With each wanted leaf replaced."""
    match query:
        case All(parts):
            return all_of(_rewritten(part, rewrite) for part in parts)
        case Any(parts):
            return any_of(_rewritten(part, rewrite) for part in parts)
        case Near((left, right), within):
            return Near((_rewritten(left, rewrite), _rewritten(right, rewrite)), within)
        case Not():
            return query
    return rewrite(query)
