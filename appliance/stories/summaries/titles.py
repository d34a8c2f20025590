"""A story's title: the clause that best tells its news, or else its main names and its subject."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from appliance.languages import UNSPACED
from appliance.stories.summaries import clauses, labels, lexicon, punctuation, repairs, syntax
from appliance.stories.summaries.candidates import Candidate
from appliance.stories.summaries.gist import Gist, holds
from appliance.stories.summaries.labels import MOST_CHARACTERS

GOOD_CHARACTERS = 66  # a shorter title tells less, and a longer one is slower to read
OPENING_SENTENCES = 7  # of news. Later ones give details and opinions
SENTENCES_TRIED = 5
FINALISTS = 8  # whose meaning is compared with the story's
LEAD_GAIN, RISK_COST, LIKENESS_GAIN = 1.4, 1.5, 3.0  # in merit
LEAST_MERIT = 5.6  # below this, names and a subject make a better title than a clause


class Title(NamedTuple):
    text: str
    source: int | None  # the sentence that it was cut from


def choose(candidates: Sequence[Candidate], gist: Gist, topic: str) -> Title:
    """Fillers and adverts have no topic, and get no label."""
    latest = gist.told[:OPENING_SENTENCES][-1].position if gist.told else math.inf
    early = [n for n, own in enumerate(candidates) if own.text and own.position <= latest]
    tried = sorted(early, key=lambda n: -candidates[n].leads)[:SENTENCES_TRIED] or [0]
    merits = {Title(text, n): merit for n in tried for text, merit in _clauses(gist, candidates[n])}
    finalists = sorted(merits, key=lambda title: -merits[title])[:FINALISTS]
    for title, likeness in zip(finalists, gist.likeness([title.text for title in finalists]), strict=True):
        merits[title] += LIKENESS_GAIN * likeness
    best, lead = max(finalists, key=merits.__getitem__, default=None), candidates[tried[0]]
    if best and (merits[best] >= LEAST_MERIT or not topic or lead.language not in syntax.LANGUAGES):
        return best
    if not topic:
        return _opening(lead, tried[0])
    if label := labels.of_phrases(gist, lead.language):
        return Title(label, None)
    return best or Title(labels.of_topic(gist, topic, lead.language), None)


def _clauses(gist: Gist, own: Candidate) -> Iterator[tuple[str, float]]:
    """Each title that a sentence gives, with its merit."""
    for clause in clauses.of(repairs.with_digits(own.text, own.language), own.language, gist.people):
        if len(clause.text) <= MOST_CHARACTERS and (risk := gist.risk(clause, own)) < clauses.MOST_RISK:
            text = gist.with_full_names(clause.text)
            text = text if len(text) <= MOST_CHARACTERS else clause.text
            prominence, keywords = gist.prominence(text), gist.keywords(text, own.language)
            text = labels.headed(_scene(gist, own, text), text, own.language)
            # A lead is written to stand alone. A later sentence that names nobody leans on it.
            standing = 0.6 if gist.told and own is gist.told[0] else -0.6 * (not gist.prominence(text))
            news = 3 * keywords / (keywords + 6) + 0.6 * prominence + standing
            yield text, LEAD_GAIN * own.leads + news - RISK_COST * risk * (1 + 2 * risk) - _misfit(text, own.language)


def _scene(gist: Gist, own: Candidate, clause: str) -> list[str]:
    """Where it happened, if the clause does not say: a place that was said with its "in"."""
    places = [entity for entity in gist.names if entity.within]
    if own.language not in syntax.LANGUAGES or any(holds(clause, place) for place in places):
        return []
    prepositions = "|".join(lexicon.of(own.language).locative)
    phrase = re.compile(rf"\b(?i:{prepositions}) (?:the )?(?=((?:[A-ZÀ-Ý][\w.-]* ?(?:d[eoa]s? )?)+))")
    is_nameless = clause[1:].islower()
    for place in places:
        is_main = is_nameless and gist.names[place] >= 2 and gist.prominence(place.text) > 0.7
        sentences = gist.told if is_main else [own] * (gist.prominence(clause) < 1)
        if any(holds(said, place) for sentence in sentences for said in phrase.findall(sentence.text)):
            return [place.text]
    return []


def _opening(lead: Candidate, source: int) -> Title:
    whole = punctuation.bare(lead.text) or lead.text
    if len(whole) <= MOST_CHARACTERS:
        return Title(whole, source)
    return Title(textwrap.wrap(whole, MOST_CHARACTERS - 1)[0].rstrip(",;:") + "…", None)


def _misfit(text: str, language: str) -> float:
    characters = len(text) * (2 if language in UNSPACED else 1)  # a Japanese character is twice as wide
    return 0.012 * abs(characters - GOOD_CHARACTERS) + 0.03 * max(30 - characters, characters - MOST_CHARACTERS, 0)
