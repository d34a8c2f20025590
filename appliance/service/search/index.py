"""The word index: the only place that asks SQLite and PostgreSQL different questions. The migrations build it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection, transaction
from numpy.typing import NDArray

from appliance.service.archive import scope, transcripts
from appliance.service.archive.models import ALL_IDS, CHANNELS, IdRange, Story
from appliance.service.search import document, indexer, matcher, query, terms
from appliance.service.search.document import Document
from appliance.service.search.models import Entry, Meaning, Unindexed
from appliance.service.search.query import EVERYTHING, NOTHING, Facet, Not, Query
from appliance.timeline import Timeline

Ids = NDArray[np.int64]  # of stories, latest first
BATCH = 1000
FEW = 5000  # ids: more are quicker to pick from a range than to look up
MOST_UNSURE, SAMPLE = 1000, 100  # stories: with more to be read, it pays to learn from a sample first
MOST_TERMS_AT_ONCE = 60  # in one query of PostgreSQL's index
REBUILT_AT_ONCE = 50  # stories, so that live channels never wait long for the database


class _Dialect(NamedTuple):
    id: str
    matching: str  # FROM and WHERE, for a written query and a range of ids
    listed: str  # WHERE story_id is among a list
    joined: str  # a column as one text, which is many times quicker to fetch than its rows
    both: str
    either: str
    but_not: str
    term: str
    prefix: str


_DIALECTS = {
    "sqlite": _Dialect(
        "rowid",
        "FROM search_words WHERE search_words MATCH %s AND rowid >= %s AND rowid < %s",
        "story_id IN (SELECT value FROM json_each(%s))",
        "group_concat({}, ',')",
        *(" AND ", " OR ", " NOT ", '"{}"', '"{}"*'),
    ),
    # "+ 0" leaves the GIN index as the only way. Any other would make each story's terms anew.
    "postgresql": _Dialect(
        "story_id + 0",
        """FROM search_entry WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ ANY(%s::text[]::tsquery[])
           AND story_id + 0 >= %s AND story_id + 0 < %s""",
        "story_id = ANY(translate(%s, '[]', '{}')::bigint[])",
        "string_agg(({})::text, ',')",
        *(" & ", " | ", " & !", "'{}'", "'{}':*"),
    ),
}


def add(story: Story, transcript: Timeline, vector: bytes = b"") -> None:
    made = indexer.document(story, transcript)
    Entry.objects.create(story=story, duration=story.duration, document=made.pack(), terms=" ".join(terms.of(made)))
    if vector and story.kind == Story.Kind.STORY:
        Meaning.objects.create(story=story, vector=vector)


def rebuild_some(count: int = REBUILT_AT_ONCE) -> int:
    """Index the latest few of the stories that an upgrade has left waiting. Returns how many."""
    waiting = list(Unindexed.objects.order_by("-story").values_list("story", flat=True)[:count])
    if waiting:
        with transaction.atomic():
            still = Story.objects.filter(pk__in=waiting, unindexed__isnull=False, entry__isnull=True)
            stories = list(still.select_for_update(of=["self"]).select_related("channel"))
            for story, transcript in zip(stories, transcripts.read_many(stories), strict=True):
                add(story, transcript)
            Unindexed.objects.filter(story__in=waiting).delete()
    return len(waiting)


def matching(tree: Query, ids: IdRange = ALL_IDS) -> Ids:
    """Every story that matches."""
    sure, unsure = _sure_and_unsure(terms.bounds(tree), ids)
    if len(unsure) > MOST_UNSURE and any(isinstance(leaf, query.Sound) for leaf in query.wanted(tree)):
        sample = [one for _, one in documents(unsure[:: len(unsure) // SAMPLE].tolist())]
        sure, unsure = _sure_and_unsure(terms.bounds(tree, sample), ids)
    read = [id for id, one in documents(unsure.tolist()) if matcher.matches(tree, one)]
    return np.sort(np.concatenate([sure, np.array(read, np.int64)]))[::-1]


def newest(tree: Query, ids: IdRange = ALL_IDS, limit: int = 20) -> list[int]:
    """The latest stories that match, without looking for the rest."""
    _, upper, doubt = terms.bounds(tree)
    if doubt == NOTHING and not len(_filed_under(terms.UNFILED, ids)):
        return _filed_under(upper, ids, limit).tolist()
    found: list[int] = []
    while len(found) < limit and len(batch := _filed_under(query.any_of([upper, terms.UNFILED]), ids, BATCH)):
        for id, one in documents(batch.tolist(), limit):
            if matcher.matches(tree, one):
                found.append(id)
            if len(found) == limit:
                break
        ids = ids[0], int(batch[-1]) if len(batch) == BATCH else ids[0]
    return found


def latest(ids: IdRange, limit: int) -> list[int]:
    """The latest stories of any kind."""
    sql = f"SELECT story_id FROM search_entry WHERE story_id >= %s AND story_id < %s{_in_scope('story_id')}"
    return [id for (id,) in _rows(f"{sql} ORDER BY 1 DESC LIMIT {limit:d}", *ids)]


def documents(ids: Sequence[int], at_once: int = BATCH) -> Iterator[tuple[int, Document]]:
    """In the order asked for, but for those that have gone."""
    for at in range(0, len(ids), at_once):
        batch = list(ids[at : at + at_once])
        wanted = _dialect().listed + _in_scope("story_id")
        rows = dict(_rows(f"SELECT story_id, document FROM search_entry WHERE {wanted}", str(batch)))
        yield from ((id, document.unpack(rows[id])) for id in batch if id in rows)


def durations(ids: Ids) -> Ids:
    """Each story's, in milliseconds."""
    dialect = _dialect()
    table = "search_entry INDEXED BY search_duration" if connection.vendor == "sqlite" else "search_entry"
    sql = f"SELECT {dialect.joined.format('story_id')}, {dialect.joined.format('duration')} FROM {table} WHERE "
    if len(ids) <= FEW:
        (row,) = _rows(sql + dialect.listed, str(ids.tolist()))
    else:
        (row,) = _rows(sql + "story_id BETWEEN %s AND %s", int(ids.min()), int(ids.max()))
    stories, lengths = map(_numbers, row)
    if not len(stories):
        return np.zeros_like(ids)
    order = np.argsort(stories)
    places = order[np.minimum(np.searchsorted(stories, ids, sorter=order), len(order) - 1)]
    return np.where(stories[places] == ids, lengths[places], 0)


def _sure_and_unsure(bounds: terms.Bounds, ids: IdRange) -> tuple[Ids, Ids]:
    sure = _filed_under(bounds.lower, ids)
    unsure = _filed_under(query.any_of([bounds.doubt, terms.UNFILED]), ids)
    return sure, np.setdiff1d(unsure, sure, assume_unique=True)


def _filed_under(tree: Query, ids: IdRange, limit: int | None = None) -> Ids:
    if tree == NOTHING or ids[0] >= ids[1]:
        return _numbers("")
    dialect = _dialect()
    select = f"SELECT {dialect.id} AS id {dialect.matching}{_in_scope(dialect.id)}"
    is_sqlite = connection.vendor == "sqlite"
    sql, parameters = (select, [_written(tree), *ids]) if is_sqlite else _in_parts(tree, select, ids)
    sql += f" ORDER BY 1 DESC LIMIT {limit:d}" if limit else ""
    sql = f"SELECT {dialect.joined.format('id')} FROM ({sql}) AS found"
    if is_sqlite:
        return np.sort(_numbers(_rows(sql, *parameters)[0][0]))[::-1]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")  # the planner takes a story's terms to be free
        ((found,),) = _rows(sql, *parameters)
        cursor.execute("SET LOCAL enable_seqscan = DEFAULT")  # the caller's transaction may go on
    return np.sort(_numbers(found))[::-1]


def _in_scope(id: str) -> str:
    """A further condition on a story's id, whose last bits are its channel."""
    channels = scope.channels()
    return "" if channels is None else f" AND (({id}) & {CHANNELS - 1}) IN ({', '.join(map(str, [-1, *channels]))})"


def _in_parts(tree: Query, select: str, ids: IdRange) -> tuple[str, list[Any]]:
    """GIN goes through all of a query's terms for each story that has one. So a large query is asked as small ones."""
    if not _is_large(tree):
        return select, [[_written(tree)], *ids]
    parts = tree.parts if isinstance(tree, query.All | query.Any) else (tree,)
    if isinstance(tree, query.Any):
        small = select, [[_written(part) for part in parts if not _is_large(part)], *ids]
        return _compound("UNION", [small, *(_in_parts(part, select, ids) for part in parts if _is_large(part))])
    kept = [part for part in parts if not isinstance(part, Not)] or [EVERYTHING]
    both = _compound("INTERSECT", [_in_parts(part, select, ids) for part in kept])
    return _compound("EXCEPT", [both, *(_in_parts(part.part, select, ids) for part in parts if isinstance(part, Not))])


def _is_large(tree: Query) -> bool:
    return _count_terms(tree) > MOST_TERMS_AT_ONCE


def _count_terms(tree: Query) -> int:
    if isinstance(tree, query.All | query.Any):
        return sum(map(_count_terms, tree.parts))
    return _count_terms(tree.part) if isinstance(tree, Not) else 1


def _compound(operator: str, selects: list[tuple[str, list[Any]]]) -> tuple[str, list[Any]]:
    return f" {operator} ".join(f"({sql})" for sql, _ in selects), [one for _, own in selects for one in own]


def _dialect() -> _Dialect:
    return _DIALECTS[connection.vendor]


def _rows(sql: str, *parameters: int | str) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def _numbers(text: str | None) -> Ids:
    return np.fromstring(text or "", np.int64, sep=",")


def _written(tree: Query) -> str:
    """Terms hold no quotes, so they need no escaping. FTS5's NOT has to take from something."""
    dialect = _dialect()

    def write(node: Query) -> str:
        match node:
            case Facet(term):
                return (dialect.prefix if term.endswith("*") else dialect.term).format(term.rstrip("*"))
            case query.Any(parts):
                return f"({dialect.either.join(map(write, parts))})"
        parts = node.parts if isinstance(node, query.All) else (node,)
        kept = dialect.both.join(write(part) for part in parts if not isinstance(part, Not)) or write(EVERYTHING)
        dropped = query.any_of(part.part for part in parts if isinstance(part, Not))
        return f"({kept})" if dropped == NOTHING else f"({kept}{dialect.but_not}{write(dropped)})"

    return write(tree)
