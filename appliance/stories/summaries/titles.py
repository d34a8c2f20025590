"""A story's title: the clause that best tells its news, or else its main names and its subject."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from appliance import phrases
from appliance.languages import UNSPACED
from appliance.stories import terms
from appliance.stories.sentences import size
from appliance.stories.summaries import clauses
from appliance.stories.summaries.candidates import Candidate, faults
from appliance.timeline import Entity

MOST_CHARACTERS = 90
GOOD_WORDS, GOOD_CHARACTERS = 7, 65  # at least and at most
SENTENCES_TRIED = 10
RISK_COST = 2.0  # in merit
MOST_RISK = 1.0  # from here on, names and a subject make a better title
MOST_NAMES = 3


class Title(NamedTuple):
    text: str
    source: int | None  # the sentence that it was cut from


def choose(candidates: Sequence[Candidate], eligible: Sequence[int], entities: Sequence[Entity]) -> Title | None:
    uses = Counter(stem for candidate in candidates for stem in candidate.stems)
    named = {stem for entity in entities for stem in terms.stems(entity.text)}
    people = [name for entity in entities if entity.type == "person" for name in (entity.text, *entity.variants)]
    scored = []
    for n in sorted(eligible, key=lambda n: -candidates[n].leads)[:SENTENCES_TRIED]:
        own = candidates[n]
        for text, risk in clauses.of(own.text, own.language, MOST_CHARACTERS, people):
            if risk >= MOST_RISK:
                continue
            cues = phrases.cues(text, own.language)
            risk += faults(text, own.language, cues) + 0.3 * ("sequel" in cues) + phrases.is_ceremony(text, cues)
            if risk < MOST_RISK:
                merit = own.leads + _news(text, own.language, uses, named) - _misfit(text, own.language)
                scored.append((merit - RISK_COST * risk, Title(text, n)))
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def fallback(candidates: Sequence[Candidate], lead: int, entities: Sequence[Entity], subject: str) -> Title:
    """As in "Ana Lobo, Ovar: incêndio". With no subject either, the opening words of the best sentence."""
    said = " ".join(candidate.text for candidate in candidates if not candidate.ceremony).casefold()
    counts = {
        entity.text: max(said.count(form.casefold()) for form in (entity.text, *entity.variants)) for entity in entities
    }
    main = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])[:MOST_NAMES]
    main = [name for name in main if 2 * counts[name] > counts[main[0]]]
    comma, colon = ("、", "：") if candidates[lead].language in UNSPACED else (", ", ": ")
    for count in range(len(main), -1, -1) if subject else ():
        text = colon.join(filter(None, [comma.join(main[:count]), subject]))
        if len(text) <= MOST_CHARACTERS:
            return Title(text[0].upper() + text[1:], None)
    whole = clauses.bare(candidates[lead].text) or candidates[lead].text
    if len(whole) <= MOST_CHARACTERS:
        return Title(whole, lead)
    return Title(textwrap.wrap(whole, MOST_CHARACTERS - 1)[0].rstrip(",;:") + "…", None)


def _news(text: str, language: str, uses: Counter[str], named: set[str]) -> float:
    """How much of the story a clause holds: the words that it comes back to, and somebody or somewhere."""
    stems = terms.weighted(text, language)
    keywords = sum(weight * min(uses[stem] - 0.5, 3) for stem, weight in stems.items())
    return 1.6 * keywords / (keywords + 4) + 0.4 * bool(named & stems.keys())


def _misfit(text: str, language: str) -> float:
    characters = len(text) * (2 if language in UNSPACED else 1)  # a Japanese character is twice as wide
    return 0.2 * max(GOOD_WORDS - size(text), 0) + 0.015 * max(characters - GOOD_CHARACTERS, 0)
