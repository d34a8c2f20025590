"""Answering a search: which stories it finds, by words or by meaning, in what order, and the stories around them."""

import math
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from appliance.service import clock
from appliance.service.archive.models import ALL_IDS, CHANNELS, IdRange, Programme, Story, unpack_vector
from appliance.service.search import analyser, cards, index, matcher, query, semantic, syntax
from appliance.service.search.cards import Card
from appliance.service.search.forms import SearchForm
from appliance.service.search.index import Ids
from appliance.service.search.models import Meaning
from appliance.service.search.query import Query
from appliance.stories import events

PAGE = 20
BY_MEANING = 200  # the most that a search by meaning gives
CLOSE = 0.3  # the least likeness of a query and a story
RANKED = 1000  # the latest matches, which are read to be put in order of relevance
USUAL_TOKENS = 250  # in a story


class Page(NamedTuple):
    cards: list[Card]
    cursor: int | None = None  # of the next page


class Found(NamedTuple):
    """All that a search finds. Its list, its counts, its chart and its mentions are views of this."""

    ids: Ids
    scores: dict[int, float]  # by meaning, in order of relevance


def find(form: SearchForm) -> Found:
    if form.by_meaning:
        return _by_meaning(form)
    return Found(_when_asked(form, index.matching(form.query, form.aired)), {})


def ordered(form: SearchForm, found: Found) -> list[int]:
    if form.order == "relevance":
        return list(found.scores) or _by_relevance(form.query, found.ids.tolist())
    return (found.ids if form.order == "newest" else found.ids[::-1]).tolist()


def page(form: SearchForm, found: Found, size: int = PAGE) -> Page:
    """In order of time the cursor is a story's id, so that new stories do not shift the pages."""
    ids, cursor = found.ids, form.cleaned_data["cursor"]
    if form.order == "relevance":
        rest = ordered(form, found)[cursor or 0 :][: size + 1]
        following = (cursor or 0) + size
    else:
        ids = ids[ids < (cursor or ALL_IDS[1])] if form.order == "newest" else ids[ids > (cursor or ALL_IDS[0])][::-1]
        rest = ids[: size + 1].tolist()
        following = rest[:size][-1] if rest else 0
    shown = cards.by_id(rest[:size], form.query)
    for card in shown:
        card.score = found.scores.get(card.story.pk)
    return Page(shown, following if len(rest) > size else None)


def latest(tree: Query, cursor: int | None = None, ids: IdRange = ALL_IDS, size: int = PAGE) -> Page:
    found = index.newest(tree, (ids[0], min(ids[1], cursor or ids[1])), size + 1)
    return Page(cards.by_id(found[:size], tree), found[size - 1] if len(found) > size else None)


def offers_meaning(form: SearchForm, found: Found) -> bool:
    return not (len(found.ids) or form.by_meaning) and bool(analyser.terms(syntax.wanted_words(form.cleaned_data["q"])))


def widen(form: SearchForm, found: Found, shown: Page) -> list[Card]:
    """Stories of the same events as those shown, which tell them in other words or another language."""
    same = [query.facet("event", card.story.event) for card in shown.cards if card.story.event]
    if form.by_meaning or form.words == query.EVERYTHING or not same:
        return []
    others = index.matching(query.all_of([query.any_of(same), form.filters, query.exclusions(form.words)]), form.aired)
    return cards.by_id(_when_asked(form, others[~_is_in(others, found.ids)])[:4].tolist())


def related(story: Story, limit: int = 4) -> list[Card]:
    own = Meaning.objects.filter(story=story).first()
    if not own:
        return []
    vector = unpack_vector(own.vector)
    near = semantic.vectors.nearest(vector, limit, lambda ids: ids != story.pk)
    chosen = events.related(vector, np.array([vector for _, vector in near]), limit) if near else []
    return cards.by_id([near[number][0] for number in chosen])


def _by_meaning(form: SearchForm) -> Found:
    """The stories that say the words come first, however far their vectors are. Filters and exclusions hold."""
    from appliance.stories.vectors import embed

    vector = embed([syntax.wanted_words(form.cleaned_data["q"])])[0]
    allowed = _when_asked(form, index.matching(query.all_of([form.filters, query.exclusions(form.words)]), form.aired))
    saying = _when_asked(form, index.matching(form.query, form.aired))[: BY_MEANING // 2].tolist()
    stored = dict(Meaning.objects.filter(story__in=saying).values_list("story", "vector"))
    said = {id: float(unpack_vector(stored[id]) @ vector) if id in stored else 0.0 for id in saying}
    scores = dict(sorted(said.items(), key=lambda pair: -pair[1]))
    for id, other in semantic.vectors.nearest(vector, BY_MEANING, lambda ids: _is_in(ids, allowed)):
        if (score := float(other @ vector)) >= CLOSE and len(scores) < BY_MEANING:
            scores[id] = score
    return Found(np.array(sorted(scores, reverse=True), np.int64), scores)


def _is_in(ids: Ids, others: Ids) -> np.ndarray:
    ascending = np.append(others[::-1], ALL_IDS[1])
    return ascending[np.searchsorted(ascending, ids)] == ids


def _by_relevance(tree: Query, ids: list[int]) -> list[int]:
    """As in BM25, mentions count for less in a long story and each for less than the last. An early one helps."""
    scores = {}
    for id, document in index.documents(ids[:RANKED]):
        hits, length = matcher.hits(tree, document), len(document.marks)
        weight = sum(hit.likelihood for hit in hits)
        lead = 0.1 * math.exp(-hits[0].first / 30) if hits else 0.0
        scores[id] = weight / (weight + 0.3 + 0.9 * length / USUAL_TOKENS) + lead
    return [*sorted(scores, key=lambda id: -scores[id]), *ids[RANKED:]]


def _when_asked(form: SearchForm, ids: Ids) -> Ids:
    """The filters on time, which a story's id tells: the time of day and the programme."""
    after, before, title = (form.cleaned_data[field] for field in ("after", "before", "programme"))
    if len(ids) and (after or before):
        starts = ids // CHANNELS
        ids = ids[_is_within(starts, _daily(int(starts[-1]), int(starts[0]), after or time(), before or time()))]
    if len(ids) and title:
        middles, kept = ids // CHANNELS + index.durations(ids) // 2, np.zeros(len(ids), bool)
        for channel, spans in _programmes(title).items():
            own = ids % CHANNELS == channel
            kept[own] = _is_within(middles[own], spans)
        ids = ids[kept]
    return ids


def _daily(first: int, last: int, after: time, before: time) -> list[tuple[int, int]]:
    """That part of each of the reader's days. It may run past midnight."""
    day, zone, spans = clock.local(first).date() - timedelta(1), timezone.get_current_timezone(), []
    while (start := clock.instant(datetime.combine(day, after, zone))) <= last:
        spans.append((start, clock.instant(datetime.combine(day + timedelta(before <= after), before, zone))))
        day += timedelta(1)
    return spans


def _programmes(title: str) -> dict[int, list[tuple[int, int]]]:
    """By channel, the airings of the programme with that title, or else of those with these words in theirs."""
    wanted = f" {analyser.spelling(title)} "
    titles = {
        one: f" {analyser.spelling(one)} " for one in Programme.objects.values_list("title", flat=True).distinct()
    }
    chosen = [one for one, spelt in titles.items() if spelt == wanted]
    chosen = chosen or [one for one, spelt in titles.items() if wanted in spelt]
    spans: dict[int, list[tuple[int, int]]] = {}
    for channel, start, end in Programme.objects.filter(title__in=chosen).values_list("channel", "start", "end"):
        spans.setdefault(channel, []).append((start, end))
    return spans


def _is_within(instants: Ids, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """More of the spans have started than have ended."""
    starts, ends = np.sort(np.array(spans, np.int64).reshape(-1, 2), axis=0).T
    return np.searchsorted(starts, instants, "right") > np.searchsorted(ends, instants, "right")
