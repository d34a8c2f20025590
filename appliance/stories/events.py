"""Linking stories about the same event, across days, channels and languages.

The caller keeps the events, and offers those seen within MEMORY as candidates for each new story.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from appliance import phrases
from appliance.stories import terms
from appliance.timeline import Entity, Floats, Story

DAY_MS = 86_400_000
MEMORY = 30 * DAY_MS  # milliseconds
MOST_NAMES, MOST_TERMS = 40, 120
RECENT_STORIES = 8  # an event's vector follows about this many of its latest stories
SHORTLIST = 10
LEAST_RELATED = 0.55
# Log odds, from models/boundaries/link_events.py.
WEIGHTS = {
    "any": -4.87,
    "meaning": 5.2,
    "names": 2.22,
    "places": 1.21,
    "elsewhere": -1.33,
    "words": 3.26,
    "age": -0.92,
    "size": 0.51,
}


class Event(Struct, frozen=True):
    vector: np.ndarray
    names: dict[str, float]  # the share of its stories that have each
    terms: dict[str, float]
    first: int
    last: int
    stories: int = 1


def begin(story: Story) -> Event:
    """The event of which this is the only story."""
    names = dict.fromkeys((key for entity in story.entities for key in _keys(entity)), 1.0)
    stems = terms.weighted(f"{story.title} {story.summary}")
    vector = np.array(story.vector, np.float32)
    return Event(vector, _strongest(names, MOST_NAMES), _strongest(stems, MOST_TERMS), story.start, story.start)


def extend(event: Event, story: Story) -> Event:
    """The event with one more story, which may be older than the others."""
    new = begin(story)
    share = 1 / min(event.stories + 1, RECENT_STORIES)

    def blend(old: dict[str, float], added: dict[str, float]) -> dict[str, float]:
        return {key: (1 - share) * old.get(key, 0) + share * added.get(key, 0) for key in old | added}

    vector = (1 - share) * event.vector + share * new.vector
    return Event(
        vector / np.linalg.norm(vector),
        _strongest(blend(event.names, new.names), MOST_NAMES),
        _strongest(blend(event.terms, new.terms), MOST_TERMS),
        min(event.first, new.first),
        max(event.last, new.last),
        event.stories + 1,
    )


def link(story: Story, candidates: Sequence[Event]) -> int | None:
    """The index of the event that the story continues, or None if it starts a new one."""
    if not story.vector or not candidates:
        return None
    new = begin(story)
    odds = {
        n: sum(WEIGHTS[name] * value for name, value in compare(new, candidates[n]).items())
        for n in related(new.vector, np.array([event.vector for event in candidates]), SHORTLIST, 0)
    }
    return max((n for n in odds if odds[n] > 0), key=odds.__getitem__, default=None)


def related(
    vector: Floats | Sequence[float], vectors: Floats, limit: int = 5, least: float = LEAST_RELATED
) -> list[int]:
    """The rows that are near a story's or an event's vector, nearest first."""
    likeness = vectors @ np.asarray(vector, np.float32) if len(vectors) and len(vector) else np.zeros(0)
    return [int(n) for n in np.argsort(-likeness, kind="stable")[:limit] if likeness[n] >= least]


def compare(new: Event, event: Event) -> dict[str, float]:
    """The evidence that two events are one."""
    countries = [{key: share for key, share in e.names.items() if key.startswith("in ")} for e in (new, event)]
    names = [{key: share for key, share in e.names.items() if not key.startswith("in ")} for e in (new, event)]
    return {
        "any": 1,
        "meaning": float(new.vector @ event.vector),
        "names": _cosine(*names),
        "places": _cosine(*countries),
        "elsewhere": all(countries) and not countries[0].keys() & countries[1].keys(),
        "words": _cosine(new.terms, event.terms),
        "age": math.log1p(max(new.first - event.last, event.first - new.last, 0) / DAY_MS),
        "size": math.log(min(event.stories, RECENT_STORIES)),
    }


def _keys(entity: Entity) -> list[str]:
    """Names in a form that is the same in every language: a place's id and its country, or else the words' stems."""
    if entity.within:
        return [entity.within[0], *(f"in {id}" for id in entity.within if len(id) == 2)]
    return terms.stems(entity.text) or [phrases.fold(entity.text).lower()]


def _strongest(weights: dict[str, float], most: int) -> dict[str, float]:
    return dict(Counter(weights).most_common(most))


def _cosine(a: dict[str, float], b: dict[str, float]) -> float:
    shared = sum(weight * b.get(key, 0) for key, weight in a.items())
    return shared / (math.hypot(*a.values()) * math.hypot(*b.values())) if shared else 0
