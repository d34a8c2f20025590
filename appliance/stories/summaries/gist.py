"""What a title should hold: the words and names that a story comes back to, and its meaning."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from appliance import dictionary, phrases
from appliance.stories import styles, terms, vectors
from appliance.stories.names.words import is_common
from appliance.stories.summaries import repairs
from appliance.stories.summaries.candidates import Candidate, cues_in, faults
from appliance.stories.summaries.clauses import Clause
from appliance.timeline import Entity, Floats

_STATION = re.compile(r"CNN|M?S?NBC|BBC|ABC|CBS|Fox\b|RTP|SIC\b|TVI\b|R?TVE\b|TVG\b|NHK")


class Gist:
    def __init__(self, candidates: Sequence[Candidate], weights: Floats, entities: Sequence[Entity]) -> None:
        self.told = [candidate for candidate in candidates if not candidate.ceremony and candidate.words > 3]
        self.stems = Counter(stem for candidate in self.told for stem in candidate.stems)
        self.people = {name for entity in entities if entity.type == "person" for name in _forms(entity)}
        self.names = _mentions(entities, self.told, candidates)
        self._words = repairs.uses(candidate.text for candidate in candidates)
        self._words.update(2 * list(repairs.uses(entity.text for entity in entities if entity.within)))  # not in doubt
        meaning = weights @ np.array([candidate.subject for candidate in candidates])
        self._meaning = meaning / np.linalg.norm(meaning)

    def keywords(self, text: str, language: str) -> float:
        """The weight of a text's telling words. Those that recur in the story weigh more."""
        return sum(weight * min(self.stems[stem], 4) ** 0.7 for stem, weight in terms.weighted(text, language).items())

    def prominence(self, text: str) -> float:
        """Of the main name in a text: 1 for the story's own main name, and 0 for none."""
        most = max(self.names.values(), default=1)
        return next((mentions / most for entity, mentions in self.names.items() if holds(text, entity)), 0)

    def is_also_person(self, place: Entity) -> bool:
        """Beside "Chad Myers", "Chad" is no country."""
        return any(place.text in name.split() for name in self.people)

    def with_full_names(self, text: str) -> str:
        """A surname or a first name alone does not say who."""
        for person in (entity for entity in self.names if entity.type == "person"):
            for part in set(person.text.split()).intersection(person.variants):
                text = re.sub(
                    rf"^{re.escape(part)}(?= (?!d[eoa]s? |van )[a-zà-ÿ])", person.text.replace("\\", ""), text
                )
        return text

    def likeness(self, texts: Sequence[str]) -> list[float]:
        """The cosine of each text's meaning and the story's."""
        return [float(styles.shipped().subject(vector) @ self._meaning) for vector in vectors.embed(texts)]

    def risk(self, clause: Clause, source: Candidate) -> float:
        """With the signs that it is studio talk, or was misheard."""
        text, language = clause.text, source.language
        cues = cues_in(text, language)
        talk = faults(text, language, cues) + phrases.is_ceremony(text, cues)
        unsure = sum(self._words[word] < 2 for word in source.unsure.intersection(repairs.uses([text])))
        return clause.risk + talk + repairs.doubts(text, language, self._words) + 0.3 * unsure


def holds(text: str, entity: Entity) -> bool:
    forms = (re.escape(form) for form in _forms(entity) if form in text)
    return any(re.search(rf"(?<![a-zà-ÿ]){form}(?![a-zà-ÿ])", text) for form in forms)


def _mentions(entities: Sequence[Entity], told: list[Candidate], said: Sequence[Candidate]) -> dict[Entity, float]:
    """How much of the story each name has, most first. An early mention counts double."""
    ceremony = " ".join(candidate.text for candidate in said if candidate.ceremony)
    found = {}
    for entity in entities:
        mentions = sum(1 + 2 / (2 + own.position) for own in told if holds(own.text, entity))
        # Whoever is greeted or handed over to is probably there to tell the news.
        least = 4 if entity.type == "person" and holds(ceremony, entity) else 0
        if mentions > least and _is_telling(entity, said[0].language):
            found[entity] = mentions
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def _is_telling(entity: Entity, language: str) -> bool:
    """The station's own name, a first name alone, or "Governo" says little."""
    word = entity.text.lower()
    is_word = entity.type == "person" or (is_common(word) and dictionary.is_ordinary(dictionary.fold(word), language))
    return not _STATION.match(entity.text) and (" " in word or entity.type == "place" or not is_word)


def _forms(entity: Entity) -> tuple[str, ...]:
    return entity.text, *entity.variants
