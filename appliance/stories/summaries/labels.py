"""What a story is about, for when no clause tells it: "Dubai: hotel fire and building codes"."""

import math
from collections.abc import Sequence

from appliance.languages import UNSPACED
from appliance.stories import terms
from appliance.stories.sentences import size
from appliance.stories.summaries import clauses, lexicon, repairs, syntax
from appliance.stories.summaries.gist import Gist, holds

MOST_CHARACTERS = 90
PHRASE_CHARACTERS = 62
SENTENCES_SEARCHED, FINALISTS = 12, 12
MOST_RISK = 0.5
MOST_NAMES = 2
LEAST_GAIN = 0.1  # in likeness to the story, for a second phrase
NAMELESS = 0.15  # and for leaving the names out


def of_topic(gist: Gist, topic: str, language: str) -> str:
    return headed(_main_names(gist, topic), topic, language)


def of_phrases(gist: Gist, language: str) -> str | None:
    """The main names and one or two key noun phrases, if any is sound."""
    found = _key_phrases(gist, language)
    if not found:
        return None
    first, stems = found[0], set(terms.stems(found[0]))
    others = [phrase for phrase in found[1:] if stems.isdisjoint(terms.weighted(phrase, language))][:2]
    conjunction = f" {lexicon.of(language).conjunction} "
    texts = [first, *(first + conjunction + other for other in others if conjunction not in first + other)]
    handicaps = {
        headed(names, text, language): LEAST_GAIN * (text != first) + NAMELESS * (not names)
        for text in texts
        if len(text) <= PHRASE_CHARACTERS
        for names in (_main_names(gist, text), [])
    }
    likeness = dict(zip(handicaps, gist.likeness(list(handicaps)), strict=True))
    return max(handicaps, key=lambda text: likeness[text] - handicaps[text])


def headed(names: Sequence[str], text: str, language: str) -> str:
    """With as many of the names before it as there is room for."""
    comma, colon = ("、", "：") if language in UNSPACED else (", ", ": ")
    whole = comma.join(names) + colon + text if names else text
    if names and len(whole) > MOST_CHARACTERS:
        return headed(names[:-1], text, language)
    return (whole[0].upper() + whole[1:])[:MOST_CHARACTERS]


def _key_phrases(gist: Gist, language: str) -> list[str]:
    """Best first."""
    if language not in syntax.LANGUAGES:
        return []
    merits: dict[str, float] = {}
    searched = sorted(gist.told, key=lambda own: -own.leads - gist.keywords(own.text, language) / 10)
    for own in searched[:SENTENCES_SEARCHED]:
        for phrase in clauses.noun_phrases(repairs.with_digits(own.text, own.language), own.language):
            if len(phrase.text) <= PHRASE_CHARACTERS and (risk := gist.risk(phrase, own)) < MOST_RISK:
                merit = _worth(gist, phrase.text, language) + 0.7 / (1 + own.position) - risk
                merits[phrase.text] = max(merit, merits.get(phrase.text, merit))
    finalists = sorted((text for text in merits if merits[text] > 0), key=lambda text: -merits[text])[:FINALISTS]
    labels = [headed(_main_names(gist, text), text, language) for text in finalists]
    for text, likeness in zip(finalists, gist.likeness(labels), strict=True):
        merits[text] += 2 * likeness
    return sorted(finalists, key=lambda text: -merits[text])


def _worth(gist: Gist, phrase: str, language: str) -> float:
    """A phrase must hold more than names. It says more if it is longer, and if the story comes back to its words."""
    named = {stem for entity in gist.names for stem in terms.stems(entity.text)}
    uses = [gist.stems[stem] for stem in terms.weighted(phrase, language) if stem not in named]
    if not uses or size(phrase) == 1:
        return -math.inf
    keywords, recurring = gist.keywords(phrase, language), sum(use > 1 for use in uses) / len(uses)
    return keywords / (keywords + 3) + 0.3 * recurring + 0.2 * gist.prominence(phrase) + 0.04 * min(size(phrase), 6)


def _main_names(gist: Gist, text: str) -> list[str]:
    """Those that stand out, unless the text has one of them."""
    most = max(gist.names.values(), default=0)
    # A name that is said once may be misheard, or a passer-by's, unless the gazetteer knows it.
    sure = [entity for entity, mentions in gist.names.items() if mentions > (1.5 if entity.within else 2)]
    main = [entity for entity in sure if gist.names[entity] >= 0.7 * most]
    main = [entity for entity in main[:MOST_NAMES] if entity is main[0] or gist.names[entity] >= 3]
    return [] if any(holds(text, entity) for entity in main) else [entity.text for entity in main]
