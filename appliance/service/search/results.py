"""Answering a search: by words, by meaning, and with the stories around them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.service.archive.models import ALL_IDS, CHANNELS, IdRange, Story, unpack_vector
from appliance.service.search import cards, index, query, semantic, syntax
from appliance.service.search.cards import Card
from appliance.service.search.forms import SearchForm
from appliance.service.search.models import Meaning
from appliance.service.search.query import Query
from appliance.stories import events

PAGE = 20
BY_MEANING = 200  # the most that a search by meaning gives
CLOSE = 0.3  # the least likeness of a query and a story
SHORTLIST, FILTERED = 1500, 30_000


class Page(NamedTuple):
    cards: list[Card]
    cursor: int | None = None  # of the next page
    mode: str = "words"


def latest(tree: Query, cursor: int | None = None, ids: IdRange = ALL_IDS, size: int = PAGE) -> Page:
    found = index.newest(tree, (ids[0], min(ids[1], cursor or ids[1])), size + 1)
    return Page(cards.by_id(found[:size], tree), found[size - 1] if len(found) > size else None)


def search(form: SearchForm) -> Page:
    text, mode, cursor = (form.cleaned_data[field] for field in ("q", "mode", "cursor"))
    if mode == "meaning" and text:
        return _by_meaning(form, cursor or 0)
    page = latest(form.query, cursor, form.aired)
    if not (page.cards or mode or cursor) and text and syntax.is_plain(text) and form.words != query.NOTHING:
        return _by_meaning(form, 0)
    return page


def widen(form: SearchForm, page: Page) -> list[Card]:
    """Stories of the same events as those found, which tell them in other words or another language."""
    same = [query.facet("event", card.story.event) for card in page.cards if card.story.event]
    if page.mode != "words" or form.words == query.EVERYTHING or not same:
        return []
    return cards.by_id(
        index.newest(query.all_of([query.any_of(same), form.filters, query.Not(form.words)]), form.aired, 4)
    )


def related(story: Story, limit: int = 4) -> list[Card]:
    own = Meaning.objects.filter(story=story).first()
    if not own:
        return []
    vector = unpack_vector(own.vector)
    near = semantic.vectors.nearest(vector, limit, lambda ids: ids != story.pk)
    chosen = events.related(vector, np.array([vector for _, vector in near]), limit) if near else []
    return cards.by_id([near[number][0] for number in chosen])


def _by_meaning(form: SearchForm, offset: int) -> Page:
    from appliance.stories.vectors import embed

    first, last = form.aired
    channel = form.cleaned_data["channel"]

    def aired(ids: semantic.Ids) -> NDArray[np.bool_]:
        kept = (ids >= first) & (ids < last)
        return kept & (ids % CHANNELS == channel.pk) if channel else kept

    vector, limit = embed([form.cleaned_data["q"]])[0], min(offset + PAGE + 1, BY_MEANING)
    if form.subjects == query.EVERYTHING:
        near = semantic.vectors.nearest(vector, limit, aired)
    else:
        # A wide filter leaves enough of the nearest stories. A narrow one has few enough to list.
        passing = index.among(form.filters, semantic.vectors.shortlist(vector, SHORTLIST, aired))
        if len(passing) < limit:
            passing += index.newest(form.filters, form.aired, FILTERED)
        near = semantic.vectors.nearest(vector, limit, lambda ids: np.isin(ids, passing))
    scores = {id: score for id, other in near if (score := float(other @ vector)) >= CLOSE}
    found = cards.by_id(list(scores)[offset : offset + PAGE], form.words)
    for card in found:
        card.score = scores[card.story.pk]
    return Page(found, offset + PAGE if len(scores) > offset + PAGE else None, "meaning")
