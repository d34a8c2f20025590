"""Text without case, as it would be printed: "Bank of England", "FBI", "John McCain"."""

import functools
import re
from collections.abc import Sequence

from appliance import dictionary
from appliance.stories import places
from appliance.stories.names.features import names_in
from appliance.stories.names.words import PARTICLES, usual_case
from appliance.timeline import Entity, EntityType

_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W_]+")
_ALWAYS_CAPITAL = re.compile(  # in English
    "i|mrs?|dr|(mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|april|june|july|august|(septem|octo|novem|decem)ber"
    "|christmas|republicans?|democrats?|congress|senate"
)
_TITLE = re.compile(
    r"\b((president|governor|senator|mayor|pope|king|queen|princes*|prime minister)(?= [A-Z])|[Nn]ew year)"
)


def restore(sentences: Sequence[str], entities: Sequence[Entity], language: str) -> list[str]:
    """A story's sentences, with those in capitals put in sentence case. Names are spelt as its entities are."""
    if not any(map(_is_shouted, sentences)):
        return list(sentences)
    forms = {form.lower(): form for entity in entities for form in (entity.text, *entity.variants)}
    longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    names = re.compile(rf"(?<!\w)(?:{longest_first or '$^'})(?!\w)", re.IGNORECASE)

    def cased(sentence: str) -> str:
        text = _WORD.sub(lambda word: _word_case(word[0].lower(), language), sentence)
        text = names.sub(lambda name: forms.get(name[0].lower(), name[0]), text)
        text = re.sub(r"(?<=\w['’])[A-Z]{1,2}\b", lambda ending: ending[0].lower(), text)
        text = _TITLE.sub(lambda title: title[0].title(), text)
        return re.sub(r"\w", lambda first: first[0].upper(), text, count=1)

    return [cased(sentence) if _is_shouted(sentence) else sentence for sentence in sentences]


def _is_shouted(sentence: str) -> bool:
    """Captions leave a few letters small: "Reporter: McCAIN SAID…"."""
    words = re.findall(r"[^\W\d_]+", sentence)
    return len(words) > 1 and sum(map(str.isupper, words)) > 0.7 * len(words)


def _word_case(word: str, language: str) -> str:
    if "." in word or re.fullmatch(r"[a-z]{1,3}\d+", word):  # U.S., G7
        return word.upper()
    if language == "en" and _ALWAYS_CAPITAL.fullmatch(word):
        return word.capitalize()
    usual, odds = usual_case(word)
    if not word.isalpha() or len(word) < 3:
        return word.upper() if word == "tv" else word
    forms = dictionary.lookup(dictionary.fold(word), language)
    if any(form.text.islower() for form in forms):
        # English gives a capital to "Russian", which the dictionary may also hold without one.
        is_proper = (
            language == "en"
            and odds > 2
            and word.endswith(("an", "ese", "ish", "i"))
            and any(form.text.istitle() for form in forms)
        )
        return word.capitalize() if is_proper else word
    return word.upper() if _is_acronym(word) else word.capitalize() if forms or odds > 0 else usual


def capitalise(name: str, type: EntityType) -> str:
    def printed(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in PARTICLES and match.start() > 0 and match.end() < len(name):
            return word
        if type != "person" and _is_acronym(word):
            return word.upper()
        return re.sub("(?<=^Mc).", lambda letter: letter[0].upper(), word.capitalize())

    if len(name) == 3 and any(map(places.is_country, places.lookup(name))):  # UAE, EUA
        return name.upper()
    return _listed().get(name.lower()) or re.sub(r"(?<=['’])S\b", "s", re.sub(r"[^\W_]+", printed, name))


def _is_acronym(word: str) -> bool:
    return usual_case(word)[0].isupper() or (word != "st" and not re.search("[aeiouyà-ü]", word))


@functools.cache
def _listed() -> dict[str, str]:
    names = [name for kind in ("organisations", "people") for name, _ in names_in(kind)]
    return {name.lower(): name for name in (*names, "US", "WHO")}
