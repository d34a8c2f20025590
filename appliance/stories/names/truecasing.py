"""Names from text without case, as they would be printed: "Bank of England", "FBI", "John McCain"."""

import functools
import re

from appliance.stories.names.features import names_in
from appliance.stories.names.words import PARTICLES, usual_case
from appliance.timeline import EntityType


def capitalise(name: str, type: EntityType) -> str:
    def printed(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in PARTICLES and match.start() > 0 and match.end() < len(name):
            return word
        if type != "person" and _is_acronym(word):
            return word.upper()
        return re.sub("(?<=^Mc).", lambda letter: letter[0].upper(), word.capitalize())

    return _listed().get(name.lower()) or re.sub(r"(?<=['’])S\b", "s", re.sub(r"[^\W_]+", printed, name))


def _is_acronym(word: str) -> bool:
    return usual_case(word)[0].isupper() or (word != "st" and not re.search("[aeiouyà-ü]", word))


@functools.cache
def _listed() -> dict[str, str]:
    names = [name for kind in ("organisations", "people") for name, _ in names_in(kind)]
    return {name.lower(): name for name in (*names, "US", "WHO")}
