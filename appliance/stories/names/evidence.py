"""What the gazetteer, our lists and the rest of a story say of a name's type. The tagger sees only one sentence."""

import functools
from collections.abc import Sequence

from appliance import dictionary
from appliance.stories import places
from appliance.stories.names.features import names_in
from appliance.stories.names.tagger import TaggedName
from appliance.timeline import EntityType


def retyped(mentions: Sequence[TaggedName], language: str) -> list[TaggedName]:
    people = [places.fold(mention.text).split() for mention in mentions if mention.type == "person"]
    surnames = {words[-1] for words in people if len(words) > 1}
    return [mention._replace(type=_type(mention, surnames, language)) for mention in mentions]


def _type(mention: TaggedName, surnames: set[str], language: str) -> EntityType:
    key, ids = places.fold(mention.text), places.lookup(mention.text)
    if mention.type == "person":
        return "person"
    if ids:
        # A country that acts, as a government or a team, is still that country. A town that does is its club.
        return "place" if places.is_country(ids[0]) else mention.type
    if key in _listed("organisations") or key in _listed("features"):
        return mention.type
    if key in _listed("people") or (key in _famous_surnames() and not dictionary.is_ordinary(key, language)):
        return "person"
    # A firm may bear its founder's name, but a place that no map has is more likely the person.
    return "person" if mention.type == "place" and key in surnames else mention.type


@functools.cache
def _listed(kind: str) -> frozenset[str]:
    return frozenset(places.fold(name) for name, _ in names_in(kind))


@functools.cache
def _famous_surnames() -> frozenset[str]:
    return frozenset(name.split()[-1] for name in _listed("people"))
