"""The people, places and organisations of a story."""

import re

from appliance.stories import places
from appliance.timeline import Entity


def find(text: str, language: str) -> tuple[Entity, ...]:
    names = list(dict.fromkeys(filter(places.lookup, re.findall(r"(?<=\w )[A-ZÁÉÍÓÚ]\w+(?: [A-Z]\w+)*", text))))
    return tuple(map(Entity, names, ["place"] * len(names), places.resolve(names, language)))
