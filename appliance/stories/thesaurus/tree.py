"""A thesaurus: a tree of concepts, each with names in several languages."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.formats.flaws import Flaws

MAX_CONCEPTS = 30_000
MAX_LEVELS = 20
MAX_NAME_LETTERS = 255
_NEAREST = {"gl": ("pt", "es")}  # what a reader understands best where their own language has no label


class Concept(msgspec.Struct, frozen=True):
    id: str
    parent: str | None
    labels: dict[str, str]  # by language; "" where the source names none
    synonyms: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.labels.values(), *self.synonyms]))


class Thesaurus:
    """Iterates over its ids depth first, so a concept is followed by everything beneath it.

    `flaws` says which concepts could not be taken as they were given.
    """

    def __init__(self, concepts: Iterable[Concept], flaws: Flaws | None = None) -> None:
        self.flaws = Flaws() if flaws is None else flaws
        given = _usable(concepts, self.flaws)
        if not given:
            raise NewswatchError("no topics found" + (f": {self.flaws}" if self.flaws else ""))
        self._children: dict[str | None, list[str]] = {}
        for id, concept in given.items():
            if concept.parent is not None and concept.parent not in given:
                self.flaws.add(f"{id!r} is put at the top level, as its parent {concept.parent!r} is not a topic")
                given[id] = replace(concept, parent=None)
            self._children.setdefault(given[id].parent, []).append(id)
        self._concepts = {id: given[id] for id in self.descendants(None)}
        if len(self._concepts) < len(given):
            raise NewswatchError(f"a topic lies beneath itself: {_cycle(given, self._concepts)}")

    def __contains__(self, id: object) -> bool:
        return id in self._concepts

    def __getitem__(self, id: str) -> Concept:
        return self._concepts[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._concepts)

    def __len__(self) -> int:
        return len(self._concepts)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(list(self._concepts.values()))).hexdigest()

    def label(self, id: str, language: str) -> str:
        """The name in the reader's language or the next best. Stories outlive thesauri, so any id has one."""
        if id not in self:
            return id
        labels, language = self[id].labels, primary(language)
        preferred = (language, *_NEAREST.get(language, ()), "", "en", *labels)
        return next(labels[code] for code in preferred if code in labels)

    def children(self, id: str | None = None) -> tuple[str, ...]:
        """The topics one level down; for None, the top level."""
        return tuple(self._children.get(id, ()))

    def ancestors(self, id: str) -> tuple[str, ...]:
        """From the parent up to the top level."""
        parent = self[id].parent if id in self else None
        return () if parent is None else (parent, *self.ancestors(parent))

    def descendants(self, id: str | None) -> tuple[str, ...]:
        return tuple(self._beneath(id, 1))

    def _beneath(self, id: str | None, level: int) -> Iterator[str]:
        for child in self._children.get(id, ()):
            if level > MAX_LEVELS:
                raise NewswatchError(f"{child!r} lies more than {MAX_LEVELS} levels deep")
            yield child
            yield from self._beneath(child, level + 1)


def primary(language: str) -> str:
    """The language of a tag, without its region: pt for pt-PT."""
    return language.lower().replace("_", "-").partition("-")[0]


def _usable(concepts: Iterable[Concept], flaws: Flaws) -> dict[str, Concept]:
    usable: dict[str, Concept] = {}
    for concept in concepts:
        longest = max(concept.id, *concept.names, "", key=len)
        if not concept.labels:
            flaws.add(f"{concept.id!r} is left out, as it has no label")
        elif len(longest) > MAX_NAME_LETTERS:
            flaws.add(f"{longest[:40]!r}… is left out, as it is longer than {MAX_NAME_LETTERS} characters")
        elif usable.setdefault(concept.id, concept) != concept:
            flaws.add(f"{concept.names[0]!r} is left out, as an earlier topic has its id, {concept.id!r}")
        if len(usable) > MAX_CONCEPTS:
            raise NewswatchError(f"more than {MAX_CONCEPTS:,} topics")
    return usable


def _cycle(given: dict[str, Concept], rooted: dict[str, Concept]) -> str:
    """A concept that the top level does not reach leads up into a loop."""
    id, walked = next(id for id in given if id not in rooted), dict[str, int]()
    while id not in walked:
        walked[id] = len(walked)
        id = str(given[id].parent)
    loop = list(walked)[walked[id] :]
    return " < ".join([*loop[:10], *["…"] * (len(loop) > 10), id])
