"""What goes before a clause that does not say where, or what it is about: "Grécia: uma greve parou o país"."""

import re

from appliance import numerals
from appliance.stories.sentences import size
from appliance.stories.summaries import labels, lexicon, syntax
from appliance.stories.summaries.candidates import Candidate, tells_event
from appliance.stories.summaries.gist import Gist, holds

INCIDENT_CHARACTERS = 40
MAIN = 0.7  # a name's least prominence, to be one of the story's main ones


def incident(gist: Gist, source: Candidate, clause: str) -> str:
    """What "two men were killed" happened in, if the opening has said so: "crash near Leeds"."""
    if not tells_event(clause, source.language):
        return ""
    nouns, said = lexicon.of(source.language).incident, clause.lower().split()
    is_toll = any(word.isdigit() for word in said[:4]) or bool(numerals.find(said[:4], source.language))
    if not is_toll or nouns.intersection(said):
        return ""
    found = [
        (bool(gist.prominence(phrase)), -risk, len(phrase), phrase)
        for own in gist.told
        if own.opens and own.position < source.position
        for phrase, risk in labels.sound_phrases(gist, own)
        if nouns.intersection(phrase.lower().split()[:3]) and size(phrase) > 1 and len(phrase) <= INCIDENT_CHARACTERS
    ]
    return max(found)[-1] if found else ""


def place(gist: Gist, source: Candidate, clause: str) -> str:
    """A main place that the clause's own sentence said with its "in", or that opens the story of an event."""
    if source.language not in syntax.LANGUAGES or gist.prominence(clause) >= MAIN:
        return ""
    places = [entity for entity in gist.names if entity.within and not gist.is_also_person(entity)]
    if any(holds(clause, one) for one in places):
        return ""
    words = lexicon.of(source.language)
    prepositions = "|".join(words.locative)
    said = re.findall(rf"\b(?i:{prepositions}) (?:the )?(?=((?:[A-ZÀ-Ý][\w.-]* ?(?:d[eoa]s? )?)+))", source.text)
    if tells_event(clause, source.language) or words.incident.intersection(clause.lower().split()):
        said += [own.text for own in gist.told[:2] if own.position <= source.position]
    main = (one for one in places if gist.prominence(one.text) > MAIN)
    return next((one.text for one in main if any(holds(text, one) for text in said)), "")
