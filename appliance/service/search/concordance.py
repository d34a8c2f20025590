"""A search as one row a mention."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.http import StreamingHttpResponse
from django.utils import timezone

from appliance.service import spreadsheets
from appliance.service.search import cards, index, matcher, results, schemas
from appliance.service.search.cards import Card
from appliance.service.search.forms import SearchForm
from appliance.service.search.indexer import UNSAID
from appliance.service.search.mentions import Mention
from appliance.service.search.query import EVERYTHING, Mark

PAGE = 30
STORIES_AT_ONCE = 30

Row = tuple[Card, Mention]


class Page(NamedTuple):
    rows: list[Row]
    total: int
    cursor: int | None  # how many rows come before the next page


def counts(form: SearchForm, ids: list[int]) -> dict[int, int]:
    """How many mentions each story has, in the order given."""
    if form.query == EVERYTHING:
        return {}
    left_out = Mark.UNSAID.value if form.cleaned_data["only_said"] else 0
    return {
        id: sum(not document.marks[hit.first] & left_out for hit in matcher.hits(form.query, document))
        for id, document in index.documents(ids)
    }


def page(form: SearchForm) -> Page:
    """Every story that is found has to be read, for the total."""
    found = counts(form, results.ordered(form, results.find(form)))
    ids = [id for id, count in found.items() if count]
    before = np.cumsum([0, *(found[id] for id in ids)])
    offset, total = form.cleaned_data["cursor"] or 0, int(before[-1])
    if offset >= total:
        return Page([], total, None)
    first, last = np.searchsorted(before, [offset, offset + PAGE - 1], "right")
    skipped = offset - int(before[first - 1])
    rows = list(islice(_rows(form, ids[first - 1 : last]), skipped, skipped + PAGE))
    return Page(rows, total, offset + PAGE if offset + PAGE < total else None)


def download(form: SearchForm) -> StreamingHttpResponse:
    """All the rows as CSV, which is written after the view has returned, and so has to be told the reader's zone."""
    ids, zone = results.ordered(form, results.find(form)), timezone.get_current_timezone()

    def cells() -> Iterator[Iterable[object]]:
        for row in _rows(form, ids):
            with timezone.override(zone):
                described = schemas.describe_mention(*row)
            yield described.model_dump(mode="json").values()

    return spreadsheets.stream("mentions", list(schemas.Mention.model_fields), cells())


def _rows(form: SearchForm, ids: list[int]) -> Iterator[Row]:
    left_out = UNSAID if form.cleaned_data["only_said"] else ()
    for at in range(0, len(ids), STORIES_AT_ONCE):
        for card in cards.by_id(ids[at : at + STORIES_AT_ONCE], form.query):
            yield from ((card, mention) for mention in card.mentions if mention.source not in left_out)
