"""A story's title: the clause that best tells its news, or else its subject."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from appliance.languages import UNSPACED
from appliance.stories.summaries import clauses, headings, labels, lexicon, punctuation, repairs, syntax
from appliance.stories.summaries.candidates import Candidate, tells_event
from appliance.stories.summaries.gist import Gist
from appliance.stories.summaries.labels import MOST_CHARACTERS

GOOD_CHARACTERS = 70  # a shorter title tells less, and a longer one is slower to read
OPENING_SENTENCES = 5  # of news. Later ones give details and opinions
SEARCHED_SENTENCES = 16  # when the opening gives no good title
FINALISTS = 10  # whose meaning is compared with the story's
LEAD_GAIN, RISK_COST, LIKENESS_GAIN, EVENT_GAIN, DEPTH_COST = 1.1, 1.5, 3.0, 0.7, 0.07  # in merit
GOOD_MERIT = 5.5  # no later sentence is likely to beat this
ANNOUNCED_MERIT = 4.0  # of the phrase with which an anchor names the subject
LEAST_MERIT = 2.5  # below this, the subject makes a better title than a clause


class Title(NamedTuple):
    text: str
    source: int | None  # the sentence that it was cut from


def choose(candidates: Sequence[Candidate], gist: Gist, topic: str) -> Title:
    """Fillers and adverts have no topic, and get no label."""
    opening = _first(candidates, gist, OPENING_SENTENCES) or [0]
    merits = _finalists(candidates, opening, gist)
    if topic and max(merits.values(), default=0) < GOOD_MERIT:
        merits |= _finalists(candidates, _first(candidates, gist, SEARCHED_SENTENCES)[len(opening) :], gist)
    if topic and max(merits.values(), default=0) < ANNOUNCED_MERIT and (announced := _announced(candidates, gist)):
        return announced
    best, lead = max(merits, key=merits.__getitem__, default=None), max(opening, key=lambda n: candidates[n].leads)
    language = candidates[lead].language
    if best and (merits[best] >= LEAST_MERIT or not topic or language not in syntax.LANGUAGES):
        return best
    if not topic:
        return _opening(candidates[lead], lead)
    if label := labels.of_phrase(gist, language):
        return Title(label, None)
    return best or Title(labels.of_topic(gist, topic, language), None)


def _first(candidates: Sequence[Candidate], gist: Gist, count: int) -> list[int]:
    """The sentences up to so many of news."""
    latest = gist.told[:count][-1].position if gist.told else math.inf
    return [n for n, own in enumerate(candidates) if own.text and own.position <= latest]


def _announced(candidates: Sequence[Candidate], gist: Gist) -> Title | None:
    opening = (n for n, own in enumerate(candidates) if own.opens)
    weights = {
        Title(text, n): weight for n in opening for text, weight in labels.announced(gist, candidates[n]).items()
    }
    return max(weights, key=weights.__getitem__, default=None)


def _finalists(candidates: Sequence[Candidate], tried: Sequence[int], gist: Gist) -> dict[Title, float]:
    """The best titles that these sentences give, with their merits."""
    merits = {Title(text, n): merit for n in tried for text, merit in _clauses(gist, candidates[n])}
    finalists = sorted(merits, key=lambda title: -merits[title])[:FINALISTS]
    likeness = gist.likeness([title.text for title in finalists])
    return {title: merits[title] + LIKENESS_GAIN * cosine for title, cosine in zip(finalists, likeness, strict=True)}


def _clauses(gist: Gist, own: Candidate) -> Iterator[tuple[str, float]]:
    """Each title that a sentence gives, with its merit."""
    language = own.language
    said = repairs.with_digits(repairs.without_pointing(own.text, language), language)
    is_lead = bool(gist.told) and own is gist.told[0]
    # Further on, a sentence is likelier to be a detail, or somebody's opinion.
    worth = LEAD_GAIN * own.leads + (0.6 if is_lead else -DEPTH_COST * own.position - 0.3 * min(own.flaws, 1.5))
    for clause in clauses.of(said, language, gist.people):
        text = _fitted(gist, clause.text, language)
        if text and (risk := gist.risk(clause, own)) < clauses.MOST_RISK:
            flaws = RISK_COST * risk * (1 + 2 * risk) + 0.3 * (text != gist.with_full_names(clause.text))
            incident = headings.incident(gist, own, text)
            title = labels.headed(incident or headings.place(gist, own, text), text, language)
            # A lead is written to stand alone. A later sentence that names nobody leans on it.
            flaws += 0.6 * (not (is_lead or incident or gist.prominence(title))) + _misfit(title, language)
            yield title, worth + _news(gist, title if incident else text, language) - flaws


def _news(gist: Gist, text: str, language: str) -> float:
    keywords = gist.keywords(text, language)
    return 3 * keywords / (keywords + 6) + 0.6 * gist.prominence(text) + EVENT_GAIN * tells_event(text, language)


def _fitted(gist: Gist, clause: str, language: str) -> str | None:
    """With full names if there is room, and without its first article if that makes room, as in a newspaper."""
    first, _, rest = clause.partition(" ")
    has_article = language in syntax.LANGUAGES and first in lexicon.of(language).articles
    versions = (gist.with_full_names(clause), clause, rest if has_article else clause)
    return next((text for text in versions if len(text) <= MOST_CHARACTERS), None)


def _opening(lead: Candidate, source: int) -> Title:
    whole = punctuation.bare(lead.text) or lead.text
    if len(whole) <= MOST_CHARACTERS:
        return Title(whole, source)
    return Title(textwrap.wrap(whole, MOST_CHARACTERS - 1)[0].rstrip(",;:") + "…", None)


def _misfit(text: str, language: str) -> float:
    characters = len(text) * (2 if language in UNSPACED else 1)  # a Japanese character is twice as wide
    return 0.008 * abs(characters - GOOD_CHARACTERS) + 0.04 * max(32 - characters, characters - MOST_CHARACTERS, 0)
