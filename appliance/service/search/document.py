"""A story as terms: what the databases index, and what a query is tried against in memory."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator

from appliance.service.archive import thesaurus
from appliance.service.archive.models import Story
from appliance.service.search import analyser
from appliance.service.search.analyser import facet
from appliance.service.search.query import EVERYTHING, All, Any, Not, Query, Terms, wanted
from appliance.timeline import Entity, Timeline

BELIEVED = 0.5  # an alert needs better than even odds that one of the mentions was really said
SIDELINE = 0.45  # a top-level topic under this share of the best score raises no alert, nor do those below it


class Document:
    def __init__(self, story: Story, transcript: Timeline) -> None:
        self.words = transcript.words
        self.terms: list[str] = []
        self._word_of: list[int] = []
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        self._story, self._speakers = story, transcript.speakers
        self._believed: dict[tuple[str, ...], bool] = {}
        for number, term in spoken(transcript):
            self._positions[term].append(len(self.terms))
            self.terms.append(term)
            self._word_of.append(number)

    @functools.cached_property
    def facets(self) -> set[str]:
        """Those that are indexed. Near spellings are for alerts alone."""
        story = self._story
        found = {*EVERYTHING.terms, facet("channel", story.channel.name), facet("kind", story.kind)}
        found |= {facet("topic", topic.id) for topic in story.record.topics}
        found |= {facet("event", story.event)} if story.event else set()
        found |= {facet("speaker", analyser.spelling(speaker.name)) for speaker in self._speakers if speaker.name}
        return found | {term for entity in story.record.entities for term, exact in _name_facets(entity) if exact}

    @functools.cached_property
    def _names(self) -> dict[str, list[Entity]]:
        names = defaultdict(list)
        for entity in self._story.record.entities:
            for term, _ in _name_facets(entity):
                names[term].append(entity)
            if entity.type == "person" and self._is_guess(entity.text):
                for key in analyser.outlines(entity.text):
                    names[facet("outline", key)].append(entity)
        return names

    @functools.cached_property
    def _sidelines(self) -> set[str]:
        scores, ancestors = {topic.id: topic.score for topic in self._story.record.topics}, thesaurus.load().ancestors
        floor = SIDELINE * max(scores.values(), default=0)
        return {facet("topic", id) for id in scores if all(scores.get(up, 0) < floor for up in (id, *ancestors(id)))}

    @property
    def keys(self) -> set[str]:
        return {*self.terms, *self.facets, *self._names}

    def matches(self, query: Query, careful: bool = False) -> bool:
        """With `careful`, doubtful words count only as far as they are likely to be right, and sidelines not at all."""
        match query:
            case Terms(terms):
                if terms[0] not in self._positions and terms[0] not in self._names:
                    return terms[0] in self.facets and not (careful and terms[0] in self._sidelines)
                return self._is_believed(terms) if careful else terms[0] in self._names or bool(self._mentions(terms))
            case All(parts):
                return all(self.matches(part, careful) for part in parts)
            case Any(parts):
                return any(self.matches(part, careful) for part in parts)
            case Not(part):
                return not self.matches(part, careful)

    def hits(self, query: Query) -> list[int]:
        """The numbers of the words that the query asks for."""
        return sorted(
            {number for leaf in wanted(query) for mention in self._mentions(leaf.terms) for number in mention}
        )

    def _mentions(self, terms: tuple[str, ...]) -> list[range]:
        if analyser.is_facet(terms[0]) and terms[0] in self._names:
            spellings = {
                analyser.terms(text, self._story.language)
                for entity in self._names[terms[0]]
                for text in (entity.text, *entity.variants)
            }
            return [mention for spelling in spellings if spelling for mention in self._mentions(spelling)]
        return [
            range(self._word_of[at], self._word_of[at + len(terms) - 1] + 1)
            for at in self._positions.get(terms[0], ())
            if tuple(self.terms[at : at + len(terms)]) == terms
        ]

    def _is_guess(self, name: str) -> bool:
        """Whether the recogniser was never sure how to spell the surname."""
        terms = analyser.terms(name, self._story.language)
        mentions = self._mentions(terms) if terms else []
        return bool(mentions) and all(self.words[mention[-1]].confidence < BELIEVED for mention in mentions)

    def _is_believed(self, terms: tuple[str, ...]) -> bool:
        if terms not in self._believed:
            mentions = self._mentions(terms)
            doubt = math.prod(1 - sum(self.words[n].confidence for n in mention) / len(mention) for mention in mentions)
            # A name that is not in the words was put there by an editor.
            self._believed[terms] = 1 - doubt >= BELIEVED if mentions else terms[0] in self._names
        return self._believed[terms]


def spoken(transcript: Timeline) -> Iterator[tuple[int, str]]:
    """Each term in order, with the number of its word."""
    words = ((word, turn.language) for turn in transcript.turns for word in turn.words)
    for number, (word, language) in enumerate(words):
        for term in analyser.terms(word.text, language):
            yield number, term


def _name_facets(entity: Entity) -> Iterator[tuple[str, bool]]:
    """Each with whether it is the name itself, and not a near spelling."""
    parts = [word for word in analyser.words(entity.text) if len(word) > 2] if entity.type == "person" else []
    for text in {entity.text, *entity.variants, *parts}:
        exact = analyser.sound(text)
        yield from ((facet("name", key), key == exact) for key in analyser.near(text))
    if entity.type == "place":
        yield from ((facet("place", analyser.spelling(text)), True) for text in (entity.text, *entity.variants))
    yield from ((facet("within", id), True) for id in entity.within)
