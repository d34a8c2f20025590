"""The filters that need the thesaurus or the gazetteer."""

import functools
from typing import TYPE_CHECKING

from django.conf import settings

from appliance.service.archive import thesaurus
from appliance.service.search import analyser, query
from appliance.service.search.query import Query
from appliance.stories import places

if TYPE_CHECKING:
    from appliance.stories.thesaurus import Thesaurus


def place(text: str) -> Query:
    """Anywhere within the likeliest place of that name."""
    return query.place(text, places.lookup(text)[:1])


def topic(text: str) -> Query:
    return query.any_of(query.facet("topic", id) for id in topic_ids(text))


def topic_ids(text: str) -> list[str]:
    """By its id, or by its label in a language of the site."""
    terms = thesaurus.load()
    return [text] if text in terms else _by_label(terms).get(analyser.spelling(text), [])


@functools.lru_cache(maxsize=1)
def _by_label(terms: "Thesaurus") -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for id in terms:
        for label in {analyser.spelling(terms.label(id, code)) for code, _ in settings.LANGUAGES} - {""}:
            ids.setdefault(label, []).append(id)
    return ids
