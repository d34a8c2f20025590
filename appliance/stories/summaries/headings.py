"""What goes before a clause that does not say where, or what it is about: "Grécia: uma greve parou o país"."""

import re

from appliance import numerals
from appliance.stories.sentences import size
from appliance.stories.summaries import labels, lexicon, syntax
from appliance.stories.summaries.candidates import Candidate, tells_event
from appliance.stories.summaries.gist import Gist, holds

INCIDENT_CHARACTERS = 40
MANY_MENTIONS = 3  # as `Gist.names` counts them
NEAR_SENTENCES = 4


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


def name(gist: Gist, source: Candidate, clause: str) -> str:
    """Where it happened, or else whom an event befell. A person's name in front would make it a quotation."""
    if source.language not in syntax.LANGUAGES:
        return ""
    if place := _scene(gist, source, clause):
        return place
    if gist.prominence(clause) or not tells_event(clause, source.language):
        return ""
    main = list(gist.names)[:1]
    return next((one.text for one in main if one.type != "person" and gist.names[one] >= MANY_MENTIONS), "")


def _scene(gist: Gist, source: Candidate, clause: str) -> str:
    """A place that was said with its "in", or one that the story opens with and keeps to."""
    places = [entity for entity in gist.names if entity.within and not gist.is_also_person(entity)]
    if any(holds(clause, place) for place in places):
        return ""
    prepositions = "|".join(lexicon.of(source.language).locative)
    phrase = re.compile(rf"\b(?i:{prepositions}) (?:the )?(?=((?:[A-ZÀ-Ý][\w.-]* ?(?:d[eoa]s? )?)+))")
    before = [sentence for sentence in gist.told if sentence.position <= source.position]
    for place in places:
        mentions = gist.names[place]
        if gist.prominence(clause) or gist.prominence(place.text) <= 0.7:
            sentences = [source] * (gist.prominence(clause) < 1)
        elif mentions >= MANY_MENTIONS and any(holds(lead.text, place) for lead in before[:1]):
            return place.text
        else:  # one that comes up far from the clause, and seldom, may be an example or the next story's
            sentences = gist.told if mentions >= MANY_MENTIONS + 1 else before[-NEAR_SENTENCES:]
        if any(holds(said, place) for sentence in sentences for said in phrase.findall(sentence.text)):
            return place.text
    return ""
