"""The filters that need the thesaurus or the gazetteer."""

from django.conf import settings

from appliance.service.archive import jobs
from appliance.service.search import analyser, query
from appliance.service.search.query import Query
from appliance.stories import places


def place(text: str) -> Query:
    """Anywhere within the likeliest place of that name."""
    return query.place(text, places.lookup(text)[:1])


def topic(text: str) -> Query:
    return query.any_of(query.facet("topic", id) for id in topic_ids(text))


def topic_ids(text: str) -> list[str]:
    """By its id, or by its label in a language of the site."""
    terms, wanted = jobs.thesaurus(), analyser.spelling(text)
    if text in terms or not wanted:
        return [text] if wanted else []
    languages = [code for code, _ in settings.LANGUAGES]
    return [id for id in terms if any(analyser.spelling(terms.label(id, code)) == wanted for code in languages)]
