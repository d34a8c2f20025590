"""The word index: the only place that knows how SQLite and PostgreSQL differ."""

from django.db import connection

from appliance.service.archive.models import CHANNELS, Story
from appliance.service.clock import HOUR
from appliance.service.search.document import Document
from appliance.service.search.models import Entry, Meaning, short_pairs
from appliance.service.search.query import EVERYTHING, All, Any, Not, Query, Terms
from appliance.timeline import Timeline

Ids = tuple[int, int]  # from one story id up to, but not including, another
ALWAYS: Ids = (-(1 << 62), 1 << 62)
RECENT = 2000


def aired(start: int | None = None, end: int | None = None) -> Ids:
    return ALWAYS[0] if start is None else start * CHANNELS, ALWAYS[1] if end is None else end * CHANNELS


def add(story: Story, transcript: Timeline, vector: bytes) -> None:
    document = Document(story, transcript)
    Entry.objects.create(story=story, duration=story.duration, terms=" ".join([*document.facets, *document.terms]))
    if vector and story.kind == Story.Kind.STORY:
        Meaning.objects.create(story=story, vector=vector)


def newest(query: Query, ids: Ids = ALWAYS, limit: int = 20) -> list[int]:
    """The ids of the latest stories that match."""
    if connection.vendor == "sqlite":
        return _column(f"SELECT rowid {_SQLITE} ORDER BY rowid DESC LIMIT %s", _fts5(query), *ids, limit)
    # The planner cannot tell how common a term is. What is common fills a page from the latest few stories,
    # and what does not is rare enough to fetch whole through the GIN index, which "+ 0" leaves as the only way.
    latest = "SELECT * FROM search_entry WHERE story_id >= %s AND story_id < %s ORDER BY story_id DESC LIMIT %s"
    sql = f"SELECT story_id FROM ({latest}) AS latest WHERE terms @@ %s::tsquery ORDER BY story_id DESC LIMIT %s"
    found = _column(sql, *ids, RECENT, _tsquery(query), limit) if limit < RECENT else []
    if len(found) == limit:
        return found
    return _column(f"SELECT story_id {_POSTGRESQL} ORDER BY story_id + 0 DESC LIMIT %s", _tsquery(query), *ids, limit)


def among(query: Query, ids: list[int]) -> list[int]:
    """Those of some stories that match. Neither planner may take the other way round, which is far slower."""
    if connection.vendor == "sqlite":
        sql = f"SELECT rowid {_SQLITE} AND +rowid IN (SELECT value FROM json_each(%s))"
        return _column(sql, _fts5(query), *ALWAYS, str(ids))
    sql = "SELECT story_id FROM search_entry WHERE story_id = ANY(%s::bigint[]) AND (terms @@ %s::tsquery) IS TRUE"
    return _column(sql, ids, _tsquery(query))


def hourly(query: Query, start: int, end: int) -> list[tuple[int, int, int]]:
    """For each hour from `start` with a match: its first instant, its stories, and their milliseconds on air."""
    if connection.vendor == "sqlite":
        matches = f"FROM search_entry INDEXED BY search_duration WHERE story_id IN (SELECT rowid {_SQLITE})"
        text = _fts5(query)
    else:
        matches, text = _POSTGRESQL, _tsquery(query)
    with connection.cursor() as cursor:
        sql = f"SELECT (story_id - %s) / %s, COUNT(*), SUM(duration) {matches} GROUP BY 1"
        cursor.execute(sql, [start * CHANNELS, HOUR * CHANNELS, text, *aired(start, end)])
        return [(start + hour * HOUR, stories, airtime) for hour, stories, airtime in cursor.fetchall()]


_SQLITE = "FROM search_words WHERE search_words MATCH %s AND rowid >= %s AND rowid < %s"
_POSTGRESQL = "FROM search_entry WHERE terms @@ %s::tsquery AND story_id >= %s AND story_id < %s"


def _column(sql: str, *parameters: int | str | list[int]) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return [row[0] for row in cursor.fetchall()]


def _fts5(query: Query) -> str:
    """Terms are letters and digits alone, so they need no escaping. FTS5's NOT takes from something."""
    match query:
        case Terms(terms):
            return f'"{" ".join(terms)}"'
        case Any(parts):
            return f"({' OR '.join(map(_fts5, parts))})"
        case Not():
            return _fts5(All((query,)))
        case All(parts):
            kept = " AND ".join(_fts5(part) for part in parts if not isinstance(part, Not)) or _fts5(EVERYTHING)
            dropped = " OR ".join(_fts5(part.part) for part in parts if isinstance(part, Not))
            return f"(({kept}) NOT ({dropped}))" if dropped else f"({kept})"


def _tsquery(query: Query) -> str:
    match query:
        case Terms(terms):
            return f"({' & '.join([' <-> '.join(terms), *sorted(short_pairs(terms))])})"
        case Any(parts):
            return f"({' | '.join(map(_tsquery, parts))})"
        case All(parts):
            return f"({' & '.join(map(_tsquery, parts))})"
        case Not(part):
            return f"(!{_tsquery(part)})"
