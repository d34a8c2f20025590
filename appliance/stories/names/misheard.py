"""Placing the towns whose names the recogniser doubted and misspelt, such as "Averrow" for Aveiro."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from appliance import dictionary, phonetics
from appliance.phonetics import Spoken, Trust
from appliance.stories import places
from appliance.timeline import Entity, Word

DOUBTED = 0.5  # a word's confidence
WELL_KNOWN = 6.0  # a place's fame: a million people, or fewer near the audience
FEWEST_SOUNDS = 5  # a shorter name sounds like too many others


def placed(entities: Sequence[Entity], words: Iterable[Word], language: str) -> tuple[Entity, ...]:
    """A story that names other countries, and not the town's, more likely means a village that no map here has."""
    doubted = {places.fold(word.text) for word in words if word.confidence < DOUBTED}
    countries = {places.country(entity.within) for entity in entities} - {None}

    def locate(entity: Entity) -> Entity:
        key = places.fold(entity.text)
        if entity.type != "place" or entity.within or key not in doubted or not (name := town(key, language)):
            return entity
        (within,) = places.resolve([name], language)
        return replace(entity, within=within) if not countries or places.country(within) in countries else entity

    return tuple(map(locate, entities))


def town(heard: str, language: str) -> str | None:
    """The one well-known place that sounds like a word which is neither on the map nor in the dictionary."""
    if language not in phonetics.SPOKEN or places.lookup(heard) or dictionary.lookup(heard, language):
        return None
    said = Spoken(heard, phonetics.sounds(heard, language), language, Trust.GUESSED)
    towns = _towns(language)
    alike = {
        name
        for key in _keys(said.sounds)
        for name, sounds in towns.get(key, ())
        if phonetics.distance(sounds, (said,), budget := phonetics.BUDGET_A_SOUND * (len(sounds) - 1)) <= budget
    }
    return min(alike) if len({places.lookup(name)[0] for name in alike}) == 1 else None


def _keys(sounds: str) -> set[str]:
    """Two names share one if they begin with the same sound, and at most one other consonant differs."""
    bones = phonetics.skeleton(sounds[1:])
    variants = {bones, *(bones[:at] + bones[at + 1 :] for at in range(len(bones)))}
    return {sounds[0] + variant for variant in variants} if len(sounds) >= FEWEST_SOUNDS else set()


@functools.cache
def _towns(language: str) -> dict[str, list[tuple[str, str]]]:
    """A name may be read by the speaker's rules, or with each vowel at its Latin value."""
    towns = defaultdict(list)
    for name, ids in places.index().items():
        id = ids.split()[0]
        if name.isascii() and name.isalpha() and not places.is_country(id) and places.fame(id, language) >= WELL_KNOWN:
            for sounds in {phonetics.sounds(name, language), phonetics.sounds(name, "pt")}:
                for key in _keys(sounds):
                    towns[key].append((name, sounds))
    return towns
