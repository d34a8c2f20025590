"""A story's names as the directory gives them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from appliance.service.directory.models import Name, key_of
from appliance.timeline import Entity, Word

LONGEST_NAME_WORDS = 8
MOST_LOOKED_UP = 5000


def listed(entities: Sequence[Entity], words: Sequence[Word]) -> list[Entity]:
    """Each listed one goes by its listed name and stands once. Those that the tagger missed are added."""
    if not Name.objects.exists():
        return list(entities)
    said = [*(entity.text for entity in entities), *_capitalised(words)][:MOST_LOOKED_UP]
    records = {name.key: name.record for name in Name.objects.filter(key__in=map(key_of, said)).select_related()}
    tagged = " | ".join(text for entity in entities for text in (entity.text, *entity.variants))
    missed = [Entity(text, "organisation") for text in dict.fromkeys(said) if key_of(text) in records]
    found: dict[str, Entity] = {}
    for entity in (*entities, *(entity for entity in missed if entity.text not in tagged)):
        record = records.get(key_of(entity.text))
        if not record or (entity.type == "place" and entity.within):  # Porto is a city before it is a club
            found[f"{entity.type} {entity.text}"] = entity
            continue
        known = found.get(record.name, entity)
        variants = dict.fromkeys((*known.variants, entity.text, *entity.variants))
        variants.pop(record.name, None)
        found[record.name] = replace(known, text=record.name, type=record.kind, variants=tuple(variants))
    return list(found.values())


def _capitalised(words: Sequence[Word]) -> Iterator[str]:
    """Acronyms, and runs of words that start and end with a capital."""
    texts = [word.text for word in words]
    for first, opening in enumerate(texts):
        for last in range(first, min(first + LONGEST_NAME_WORDS, len(texts))) if opening[:1].isupper() else ():
            if texts[last][:1].isupper() and (last > first or opening.isupper()):
                yield " ".join(texts[first : last + 1]).strip(".,;:!?")
            if texts[last].endswith((",", ";", ":", "!", "?", ".")):
                break
