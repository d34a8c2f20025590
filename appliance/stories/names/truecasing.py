"""Text without case, as it would be printed: "Bank of England", "FBI", "John McCain"."""

import functools
import re
import string
from collections import Counter
from collections.abc import Sequence

from appliance import dictionary
from appliance.languages import UNSPACED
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
    r"\b((president|governor|senator|mayor|pope|king|queen|princes*|prime minister|north|south)(?= [A-Z])"
    r"|[Nn]ew [Yy]ear('s (eve|day))?)"
)


def restore(texts: Sequence[str], entities: Sequence[Entity], language: str, context: Sequence[str] = ()) -> list[str]:
    """Sentences or headlines, with those in capitals or in English title case put in sentence case.

    Names are spelt as the entities are, and other words as the sentences of `context` have them.
    """
    if language in UNSPACED or not any(_lacks_case(text, language) for text in texts):
        return list(texts)
    forms = {form.lower(): form for entity in entities for form in (entity.text, *entity.variants)}
    longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    names = re.compile(rf"(?<!\w)(?:{longest_first or '$^'})(?!\w)", re.IGNORECASE)
    written = _written_forms([text for text in context if not _lacks_case(text, language)])

    def cased(text: str) -> str:
        is_shouted = _is_shouted(text)
        text = _WORD.sub(lambda w: _word_case(w[0].lower(), language) if is_shouted or w[0].istitle() else w[0], text)
        text = names.sub(lambda name: forms.get(name[0].lower(), name[0]), text)
        text = _WORD.sub(lambda word: _as_written(word[0], written), text)
        text = re.sub(r"(?<=\w['’])[A-Z]{1,2}\b", lambda ending: ending[0].lower(), text)
        text = _TITLE.sub(lambda title: string.capwords(title[0]), text)
        return re.sub(r"\w", lambda first: first[0].upper(), text, count=1)

    return [cased(text) if _lacks_case(text, language) else text for text in texts]


def _lacks_case(text: str, language: str) -> bool:
    """A sentence that is all names has its full stop, and a headline has none."""
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    is_headline = language == "en" and len(text.split()) > 2 and text[-1] not in ".,"
    return _is_shouted(text) or (is_headline and bool(long_words) and all(word[0].isupper() for word in long_words))


def _is_shouted(text: str) -> bool:
    """Captions leave a few letters small: "Reporter: McCAIN SAID…"."""
    words = re.findall(r"[^\W\d_]+", text)
    return sum(map(str.isupper, words)) > 0.7 * len(words)


def _written_forms(sentences: Sequence[str]) -> dict[str, str]:
    """How each word is most often written inside a sentence."""
    forms = Counter(word for sentence in sentences for word in _WORD.findall(sentence)[1:])
    return {dictionary.fold(form): form for form, _ in reversed(forms.most_common())}


def _as_written(word: str, written: dict[str, str]) -> str:
    """A name also gets the accents that capitals are often typed without. Other words keep theirs: "é" is not "e"."""
    form = written.get(dictionary.fold(word), word)
    if form.islower():
        return word.lower()
    return word.capitalize() if form.isascii() and not word.isascii() else form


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
            and odds > 0
            and word.endswith(("an", "ans", "ese", "ish", "nch", "i", "is", "lim", "lims", "lic"))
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
