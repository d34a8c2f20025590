"""The word index: the only place that asks SQLite and PostgreSQL different questions. The migrations build it."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from django.db import connection, transaction

from appliance.service.archive.models import ALL_IDS, CHANNELS, IdRange, Story, id_range
from appliance.service.clock import HOUR
from appliance.service.search import analyser
from appliance.service.search.document import Document
from appliance.service.search.models import Entry, Meaning
from appliance.service.search.query import EVERYTHING, All, Any, Not, Query, Terms
from appliance.timeline import Timeline

RECENT = 1000

_SQLITE = "FROM search_words WHERE search_words MATCH %s AND rowid >= %s AND rowid < %s"
_POSTGRESQL = "FROM search_entry WHERE keys @@ %s::tsquery AND story_id + 0 >= %s AND story_id + 0 < %s"


def add(story: Story, transcript: Timeline, vector: bytes) -> None:
    document = Document(story, transcript)
    terms = [*document.facets, *document.terms]
    written = [
        term for word in f"{story.title} {story.summary}".split() for term in analyser.terms(word, story.language)
    ]
    if not set(written) <= set(terms):  # an editor's own words; the facet keeps a phrase from running into them
        terms += [*EVERYTHING.terms, *written]
    Entry.objects.create(story=story, duration=story.duration, terms=" ".join(terms))
    if vector and story.kind == Story.Kind.STORY:
        Meaning.objects.create(story=story, vector=vector)


def newest(query: Query, ids: IdRange = ALL_IDS, limit: int = 20) -> list[int]:
    """The ids of the latest stories that match."""
    text = _written(query)
    if connection.vendor == "sqlite":
        return _column(_rows(f"SELECT rowid {_SQLITE} ORDER BY rowid DESC LIMIT %s", text, *ids, limit))
    # The planner cannot tell how common a term is. What is common fills a page from the latest few stories,
    # and what does not is rare enough to fetch whole through the GIN index, which "+ 0" leaves as the only way.
    latest = "SELECT * FROM search_entry WHERE story_id >= %s AND story_id < %s ORDER BY story_id DESC LIMIT %s"
    sql = f"SELECT story_id FROM ({latest}) AS latest WHERE keys @@ %s::tsquery ORDER BY story_id DESC LIMIT %s"
    found = _rows(sql, *ids, RECENT, text, limit) if limit < RECENT else []
    if len(found) < limit:
        found = _by_index(f"SELECT story_id {_POSTGRESQL} ORDER BY story_id + 0 DESC LIMIT %s", text, *ids, limit)
    return _column(found)


def among(query: Query, ids: list[int]) -> list[int]:
    """Those of some stories that match. Neither planner may take the other way round, which is far slower."""
    if connection.vendor == "sqlite":
        sql = f"SELECT rowid {_SQLITE} AND +rowid IN (SELECT value FROM json_each(%s))"
        return _column(_rows(sql, _written(query), *ALL_IDS, str(ids)))
    sql = "SELECT story_id FROM search_entry WHERE story_id = ANY(%s::bigint[]) AND (keys @@ %s::tsquery) IS TRUE"
    return _column(_by_index(sql, ids, _written(query)))


def hourly(query: Query, start: int, end: int) -> list[tuple[int, int, int]]:
    """For each hour from `start` with a match: its first instant, its stories, and their milliseconds on air."""
    if connection.vendor == "sqlite":
        ask, matches = _rows, f"FROM search_entry INDEXED BY search_duration WHERE story_id IN (SELECT rowid {_SQLITE})"
    else:
        ask, matches = _by_index, _POSTGRESQL
    sql = f"SELECT (story_id - %s) / %s, COUNT(*), SUM(duration) {matches} GROUP BY 1"
    hours = ask(sql, start * CHANNELS, HOUR * CHANNELS, _written(query), *id_range(start, end))
    return [(start + hour * HOUR, stories, airtime) for hour, stories, airtime in hours]


def _rows(sql: str, *parameters: int | str | list[int]) -> list[tuple[int, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def _by_index(sql: str, *parameters: int | str | list[int]) -> list[tuple[int, ...]]:
    """A scan would fetch every story's keys from outside its row, which PostgreSQL's planner takes to be free."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        rows = _rows(sql, *parameters)
        cursor.execute("SET LOCAL enable_seqscan = DEFAULT")  # the caller's transaction may go on
        return rows


def _column(rows: list[tuple[int, ...]]) -> list[int]:
    return [row[0] for row in rows]


class _Dialect(NamedTuple):
    both: str
    either: str
    but_not: str
    phrase: Callable[[tuple[str, ...]], str]


def _tsquery_phrase(terms: tuple[str, ...]) -> str:
    """Each two neighbours are a key, so only longer phrases need positions. A story marked `_long` has lost some."""
    pairs = " & ".join(map("_".join, pairwise(terms))) or terms[0]
    return f"({pairs} & ({' <-> '.join(terms)} | _long))" if len(terms) > 2 else pairs


_DIALECTS = {
    "sqlite": _Dialect(" AND ", " OR ", " NOT ", lambda terms: f'"{" ".join(terms)}"'),
    "postgresql": _Dialect(" & ", " | ", " & !", _tsquery_phrase),
}


def _written(query: Query) -> str:
    """Terms are letters and digits alone, so they need no escaping. FTS5's NOT has to take from something."""
    dialect = _DIALECTS[connection.vendor]

    def write(node: Query) -> str:
        match node:
            case Terms(terms):
                return dialect.phrase(terms)
            case Any(parts):
                return f"({dialect.either.join(map(write, parts))})"
            case Not():
                return write(All((node,)))
            case All(parts):
                kept = dialect.both.join(write(p) for p in parts if not isinstance(p, Not)) or write(EVERYTHING)
                dropped = dialect.either.join(write(p.part) for p in parts if isinstance(p, Not))
                return f"(({kept}){dialect.but_not}({dropped}))" if dropped else f"({kept})"

    return write(query)
