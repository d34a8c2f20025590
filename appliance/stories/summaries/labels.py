"""What a story is about, for when no clause tells it: "Hotel fire in Dubai"."""

import math
from collections.abc import Iterator

from appliance.languages import UNSPACED
from appliance.stories import terms
from appliance.stories.sentences import size
from appliance.stories.summaries import clauses, repairs
from appliance.stories.summaries.candidates import Candidate
from appliance.stories.summaries.clauses import Clause
from appliance.stories.summaries.gist import Gist

MOST_CHARACTERS = 90
PHRASE_CHARACTERS = 70
SENTENCES_SEARCHED, FINALISTS = 12, 12
MOST_RISK = 0.5


def of_topic(gist: Gist, topic: str, language: str) -> str:
    return headed(_main_name(gist, topic), topic, language)


def of_phrase(gist: Gist, language: str) -> str | None:
    """The key noun phrase, if any is sound. A name from another sentence is as often an advert's or a guest's."""
    merits: dict[str, float] = {}
    searched = sorted(gist.told, key=lambda own: -own.leads - gist.keywords(own.text, language) / 10)
    for own in searched[:SENTENCES_SEARCHED]:
        for phrase, risk in sound_phrases(gist, own):
            label = headed("", phrase, language)
            merit = _worth(gist, phrase, language) + 0.7 / (1 + own.position) - risk
            merits[label] = max(merit, merits.get(label, merit))
    finalists = sorted((label for label in merits if merits[label] > 0), key=lambda label: -merits[label])[:FINALISTS]
    for label, likeness in zip(finalists, gist.likeness(finalists), strict=True):
        merits[label] += 2 * likeness
    return max(finalists, key=merits.__getitem__, default=None)


def announced(gist: Gist, opening: Candidate) -> dict[str, float]:
    """The weight of each phrase that names the subject along with a main name: "terror scare in Germany"."""
    language = opening.language
    return {
        headed("", phrase, language): gist.keywords(phrase, language) * (1 - risk)
        for phrase, risk in sound_phrases(gist, opening)
        if gist.prominence(phrase) >= 0.7 and len(_subject_stems(gist, phrase, language)) >= 2
    }


def sound_phrases(gist: Gist, own: Candidate) -> Iterator[Clause]:
    for phrase in clauses.noun_phrases(repairs.with_digits(own.text, own.language), own.language):
        if len(phrase.text) <= PHRASE_CHARACTERS and (risk := gist.risk(phrase, own)) < MOST_RISK:
            yield Clause(phrase.text, risk)


def headed(heading: str, text: str, language: str) -> str:
    """With the heading before it, if there is one and there is room."""
    whole = heading + ("：" if language in UNSPACED else ": ") + text
    whole = whole if heading and len(whole) <= MOST_CHARACTERS else text
    return (whole[0].upper() + whole[1:])[:MOST_CHARACTERS]


def _worth(gist: Gist, phrase: str, language: str) -> float:
    """A phrase must hold more than names. It says more if it is longer, and if the story comes back to its words."""
    uses = [gist.stems[stem] for stem in _subject_stems(gist, phrase, language)]
    if not uses or size(phrase) == 1:
        return -math.inf
    keywords, recurring = gist.keywords(phrase, language), sum(use > 1 for use in uses) / len(uses)
    return keywords / (keywords + 3) + 0.3 * recurring + 0.2 * gist.prominence(phrase) + 0.04 * min(size(phrase), 6)


def _subject_stems(gist: Gist, phrase: str, language: str) -> list[str]:
    named = {stem for entity in gist.names for stem in terms.stems(entity.text)}
    return [stem for stem in terms.weighted(phrase, language) if stem not in named]


def _main_name(gist: Gist, text: str) -> str:
    """The name that the story has most, unless the text has a name of its own."""
    # One that is said once may be misheard, or a passer-by's, unless the gazetteer knows it.
    sure = (entity.text for entity, mentions in gist.names.items() if mentions > (1.5 if entity.within else 2))
    name = next(sure, "")
    return name if gist.prominence(name) >= 0.7 > gist.prominence(text) else ""
