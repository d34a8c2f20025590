"""A thesaurus from a spreadsheet: either a row a topic with its parent, or a column a level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.formats.flaws import Flaws
from appliance.formats.packing import Unpacked
from appliance.formats.tables import Column, Row, Table, plain
from appliance.stories.thesaurus.tree import MAX_CONCEPTS, Concept, Thesaurus

# What people head a column of topics with, from the broadest word to the narrowest. "Sub" makes each narrower still.
_TOPIC_WORDS = (
    "area|domain|dominio",
    "section|seccao|secao|seccion|editoria",
    "group|grupo",
    "category|categoria|分類",
    "theme|tema|tematica|テーマ",
    "subject|assunto|asunto|materia",
    "topic|topico|トピック",
    "term|termo|termino|descriptor|descritor|concept|conceito|concepto|用語",
    "designacao|designacion|denominacao|denominacion|etiqueta|rotulo",
    "label|pref ?label|name|nome|nombre|名称|名前",
)
_LANGUAGE = r"(?: ?(?P<language>(?!id)[a-z]{2})(?: [a-z]{2})?)?"
_LABEL = re.compile(rf"(?P<subs>(?:sub ?)*)(?P<word>{'|'.join(_TOPIC_WORDS)})(?:s|es(?<=ores))?{_LANGUAGE}")
_LEVEL = re.compile(rf"(?:level|nivel|レベル) ?(?P<number>\d+){_LANGUAGE}")
_COLUMNS = {
    "id": r"(topic |concept )?(id|code|codigo|qcode|uri|notation)|コード",
    "parent": r"(id |code |codigo |tema |topico )?(parent|broader|broader term|bt|pai|padre|superior|tg|親)"
    r"( ?id| code| topic)?",
    "synonyms": rf"(synonyms?|alt ?labels?|keywords|sinonimos?|palavras chave|palabras clave|同義語){_LANGUAGE}",
    "label": _LABEL.pattern,
    "level 1": _LEVEL.pattern,
}
_NO_PARENT = ("", "null", "none", "n a", "na")

Level = dict[str, Column]  # the columns that name the topics of one level, by language


def read(content: Unpacked) -> Thesaurus:
    table = Table(content, _COLUMNS, ["label|level 1"])
    rows = list(islice(table, MAX_CONCEPTS + 1))
    if len(rows) > MAX_CONCEPTS:
        raise NewswatchError(f"more than {MAX_CONCEPTS:,} topics")
    filled = {column for row in rows for column in row.cells}
    columns = [column for column in table.columns if column in filled]
    levels = _levels(columns)
    if len(levels) > 1 or any(column.name == "level 1" for column in columns):
        concepts = _outline(rows, levels, table.flaws)
    else:
        concepts = _listed(rows, levels[0], table.flaws) if levels else []
    used = {column for level in levels for column in level.values()}
    for column in columns:
        if column.name in ("label", "level 1") and column not in used:
            table.flaws.add(f"the column {column.heading!r} is not read: for levels, head them 'level 1', 'level 2'…")
    table.note_unread_columns()
    return Thesaurus(concepts, table.flaws)


def _levels(columns: list[Column]) -> list[Level]:
    """From the top down. Two words for a topic, such as Tema and Nome, may not be two levels: only a "Sub" tells."""
    numbered: dict[int, Level] = defaultdict(dict)
    named: dict[tuple[int, int], Level] = defaultdict(dict)
    for column in columns:
        if match := _LEVEL.fullmatch(column.heading):
            numbered[int(match["number"])][match["language"] or ""] = column
        elif column.name == "label" and (match := _LABEL.fullmatch(column.heading)):
            narrowness = next(n for n, words in enumerate(_TOPIC_WORDS) if re.fullmatch(words, match["word"]))
            named[narrowness, match["subs"].count("sub")][match["language"] or ""] = column
    if numbered:
        return [numbered[number] for number in sorted(numbered)]
    levels = [named[rank] for rank in sorted(named)]
    if any(subs for _, subs in named) and not any(column.name == "parent" for column in columns):
        return levels
    narrowest = {language: column for level in levels for language, column in level.items()}
    return [dict(sorted(narrowest.items(), key=lambda item: columns.index(item[1])))] if narrowest else []


def _labels(row: Row, level: Level) -> dict[str, str]:
    return {language: _one_line(row.cells[column]) for language, column in level.items() if column in row.cells}


def _synonyms(row: Row) -> tuple[str, ...]:
    names = (_one_line(name) for cell in row.all("synonyms").values() for name in re.split("[|;,、]", cell))
    return tuple(filter(None, names))


def _one_line(cell: str) -> str:
    return " ".join(cell.split())


def _listed(rows: list[Row], level: Level, flaws: Flaws) -> list[Concept]:
    """A row a topic."""
    found = []
    for row in rows:
        if labels := _labels(row, level):
            id = _one_line(row.get("id")) or next(iter(labels.values()))
            found.append((row, Concept(id, _one_line(row.get("parent")) or None, labels, _synonyms(row))))
        else:
            flaws.add("left out, as it has no label", row.line)
    if not any(concept.parent for _, concept in found):
        _refuse_unread_parents(found)
    return list(_with_parents_found(found, flaws))


def _refuse_unread_parents(found: list[tuple[Row, Concept]]) -> None:
    """A column of other topics' ids under a heading unknown to us would flatten the tree."""
    ids = {concept.id for _, concept in found}
    points_up: dict[str, bool] = {}
    for row, concept in found:
        for (_, heading), cell in row.cells.items():
            points_up[heading] = points_up.get(heading, True) and cell in ids and cell != concept.id
    if heading := next((heading for heading, points in points_up.items() if points), ""):
        raise NewswatchError(f"the column {heading!r} seems to hold each topic's parent: head it 'parent'")


def _with_parents_found(found: list[tuple[Row, Concept]], flaws: Flaws) -> Iterator[Concept]:
    """A parent may be given by its label, or by a code whose leading zeros the spreadsheet dropped."""
    ids = {concept.id for _, concept in found}
    spellings = defaultdict(set)
    for _, concept in found:
        for name in (concept.id, *concept.labels.values()):
            spellings[plain(name).lstrip("0")].add(concept.id)
    for row, concept in found:
        if concept.parent is None or concept.parent in ids:
            yield concept
            continue
        spelling = plain(concept.parent).lstrip("0")
        meant = sorted(spellings[spelling])
        if len(meant) > 1 or (not meant and spelling not in _NO_PARENT):
            cause = f"could be {meant[0]!r} or {meant[1]!r}" if meant else "is not a topic"
            flaws.add(f"put at the top level, as the parent {concept.parent!r} {cause}", row.line)
        yield replace(concept, parent=meant[0] if len(meant) == 1 else None)


def _outline(rows: list[Row], levels: list[Level], flaws: Flaws) -> list[Concept]:
    """A column a level. Empty cells on the left repeat the row above. A row's id and synonyms are its last topic's."""
    labels: dict[tuple[str, ...], dict[str, str]] = {}
    own_rows: dict[tuple[str, ...], Row] = {}
    spellings: dict[tuple[tuple[str, ...], str], str] = {}  # people retype a topic on each of its rows, and not alike
    path: tuple[str, ...] = ()
    for row in rows:
        named = [(depth, names) for depth, level in enumerate(levels) if (names := _labels(row, level))]
        if not named:
            flaws.add("left out, as it has no label", row.line)
            continue
        for depth, names in named:
            label = next(iter(names.values()))
            if depth > len(path):
                flaws.add(f"{label!r} is left out, as it has no topic in the level above it", row.line)
                break
            folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            label = spellings.setdefault((path[:depth], folded), label)
            path = (*path[:depth], label)
            labels[path] = names | labels.get(path, {})
        else:
            own_rows[path] = row
    ids = {path: " / ".join(path) for path in labels}
    ids |= {path: _one_line(row.get("id")) for path, row in own_rows.items() if row.get("id")}
    synonyms = {path: _synonyms(row) for path, row in own_rows.items()}
    return [Concept(ids[path], ids.get(path[:-1]), names, synonyms.get(path, ())) for path, names in labels.items()]
