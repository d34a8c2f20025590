"""The filters that need the thesaurus, the gazetteer or the directory."""

import functools
from typing import TYPE_CHECKING

from django.conf import settings

from appliance.service.archive import thesaurus
from appliance.service.archive.models import MediaFile
from appliance.service.directory.models import Record
from appliance.service.search import analyser, expansion, query
from appliance.service.search.query import Query
from appliance.stories import places

if TYPE_CHECKING:
    from appliance.stories.thesaurus import Thesaurus


def place(text: str) -> Query:
    """Anywhere within the likeliest place of that name."""
    return query.any_of([expansion.place(text), *(query.facet("within", id) for id in places.lookup(text)[:1])])


def name(text: str) -> Query:
    return query.any_of([expansion.name(text), _all_names(Record.named(text))])


def listed(text: str) -> Query:
    """Whoever the directory lists under some words, unless they are one plain word: "livre" is not the party."""
    record = Record.named(text) if not text.endswith("*") else None
    is_plain = record and text.islower() and " " not in text and not expansion.is_name_like(text) and len(text) > 3
    return query.NOTHING if is_plain else _all_names(record)


def speaker(text: str) -> Query:
    record = Record.named(text)
    return query.any_of(query.facet("speaker", analyser.spelling(one)) for one in (record.names if record else [text]))


def house_id(text: str) -> Query:
    """The stories of the recordings with this id, if there are any."""
    typed = text.strip(' "')
    is_known = typed and MediaFile.objects.filter(house_id__iexact=typed).exists()
    return query.facet("house", typed.upper()) if is_known else query.NOTHING


def _all_names(record: Record | None) -> Query:
    if not record:
        return query.NOTHING
    return query.any_of([*map(expansion.name, record.names), *map(expansion.misheard, record.spoken)])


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
