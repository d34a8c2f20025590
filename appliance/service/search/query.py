"""The query tree, and the ways to build one. Search and profiles both end here."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from appliance.service.search import analyser


class Node(Struct, frozen=True, array_like=True, tag=True):
    pass


class Terms(Node, frozen=True):
    """These terms, one after the other."""

    terms: tuple[str, ...]


class All(Node, frozen=True):
    parts: "tuple[Query, ...]"


class Any(Node, frozen=True):
    parts: "tuple[Query, ...]"


class Not(Node, frozen=True):
    part: "Query"


Query = Terms | All | Any | Not


def facet(kind: str, value: object) -> Terms:
    return Terms((analyser.facet(kind, value),))


EVERYTHING, NOTHING = facet("all", ""), facet("none", "")


def all_of(parts: Iterable[Query]) -> Query:
    flat = tuple(dict.fromkeys(p for part in parts for p in (part.parts if isinstance(part, All) else [part])))
    flat = tuple(part for part in flat if part != EVERYTHING)
    return All(flat) if len(flat) > 1 else flat[0] if flat else EVERYTHING


def any_of(parts: Iterable[Query]) -> Query:
    flat = tuple(dict.fromkeys(p for part in parts for p in (part.parts if isinstance(part, Any) else [part])))
    return Any(flat) if len(flat) > 1 else flat[0] if flat else NOTHING


def phrase(text: str) -> Query:
    """Words in a row, in whichever language a story is."""
    return any_of(Terms(terms) for language in analyser.LANGUAGES if (terms := analyser.terms(text, language)))


def name(text: str) -> Query:
    """Someone or something named. One word must have been taken for a name: "Pena", but not "vale a pena"."""
    named = [facet("name", key) for key in sorted(analyser.near(text))]
    named += [facet("outline", key) for key in sorted(analyser.outlines(text))]
    return any_of([*named, phrase(text)] if len(analyser.words(text)) > 1 else named)


def place(text: str, ids: Iterable[str] = ()) -> Query:
    """A place by its name, or anywhere within the gazetteer's places of that name."""
    return any_of([facet("place", analyser.spelling(text)), *(facet("within", id) for id in ids)])


def speaker(text: str) -> Query:
    return facet("speaker", analyser.spelling(text))


def wanted(query: Query) -> Iterator[Terms]:
    """The leaves whose presence counts for a match."""
    match query:
        case Terms():
            yield query
        case All(parts) | Any(parts):
            for part in parts:
                yield from wanted(part)


def excludes(query: Query) -> bool:
    return isinstance(query, Not) or (not isinstance(query, Terms) and any(map(excludes, query.parts)))
