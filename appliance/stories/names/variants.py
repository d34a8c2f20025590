"""Which of a story's mentions are the same name: "Rebelo de Sousa" and "Marcelo", "IMF" and what it stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from appliance.stories import places
from appliance.stories.names import evidence
from appliance.stories.names.tagger import SURE, TaggedName
from appliance.stories.names.words import PARTICLES
from appliance.timeline import Entity, EntityType

_LEGAL_FORM = re.compile(r"^((fc|sl|sc) |株式会社)|( (inc|corp|ltd|plc|llc|sa|lda|sad|fc)|株式会社)$")


@dataclass(eq=False)
class Spelling:
    """All the mentions that have one spelling and one type."""

    text: str
    key: str
    type: EntityType
    confidence: float = 0
    within: tuple[str, ...] = ()


def join(mentions: list[TaggedName], language: str) -> tuple[Entity, ...]:
    names = _names(evidence.retyped(mentions, language))
    located = [name for name in names if name.type == "place"]
    for name, within in zip(located, places.resolve([name.text for name in located], language), strict=True):
        name.within = within
    fullest: dict[Spelling, Spelling] = {}
    owners: dict[tuple[str, str], set[Spelling]] = defaultdict(set)  # a short form, and the names that it may stand for
    for name in sorted(names, key=lambda name: -len(name.key)):
        candidates = set().union(*(owners.get(form, ()) for form in _may_be(name)))
        fullest[name] = candidates.pop() if len(candidates) == 1 else name
        for form in _short_forms(name):
            owners[form].add(fullest[name])
    groups: dict[Spelling, list[str]] = defaultdict(list)
    for name in names:
        groups[fullest[name]] += [name.text] if name.key != fullest[name].key else []
    return tuple(
        Entity(name.text, name.type, name.within, tuple(dict.fromkeys(texts))) for name, texts in groups.items()
    )


def _names(mentions: list[TaggedName]) -> list[Spelling]:
    votes: dict[str, dict[EntityType, float]] = defaultdict(lambda: defaultdict(float))
    keys = [places.fold(mention.text) for mention in mentions]
    for key, mention in zip(keys, mentions, strict=True):
        votes[key][mention.type] += mention.confidence
    names: dict[tuple[str, EntityType], Spelling] = {}
    for key, (text, type, confidence) in zip(keys, mentions, strict=True):
        if key:
            type = type if confidence >= SURE else max(votes[key], key=votes[key].__getitem__)
            name = names.setdefault((key, type), Spelling(text, key, type))
            name.confidence = max(name.confidence, confidence)
    return list(names.values())


def _may_be(name: Spelling) -> Iterator[tuple[str, str]]:
    yield name.type, name.key
    if name.within:
        yield "id", name.within[0]
    if name.type == "organisation" and name.text.isupper():
        yield "initials", name.key
    if name.confidence < SURE:
        yield "surname", name.key


def _short_forms(name: Spelling) -> Iterator[tuple[str, str]]:
    words = name.key.split()
    main = [word for word in words if word not in PARTICLES]
    if name.within:
        yield "id", name.within[0]
    elif name.type == "organisation":
        yield name.type, _LEGAL_FORM.sub("", name.key)
        if len(main) > 1:
            yield from (("initials", "".join(word[0] for word in some)) for some in (main, words))
    elif name.type == "person" and len(words) > 1:
        yield "surname", words[-1]
        yield from ((name.type, word) for word in main)
        # "António Costa Silva" may be "Costa Silva" or "António Silva", but "António Costa" is someone else.
        for n in range(1, len(words)):
            yield from ((name.type, " ".join(form)) for form in (words[n:], words[:1] + words[n:]))
    elif name.type == "person" and re.fullmatch("[々一-鿿]{3,5}", name.key):
        yield from ((name.type, name.key[:length]) for length in (1, 2, 3))  # the family name comes first
