"""A thesaurus from a spreadsheet: either a row a topic with its parent, or a column a level."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.stories.thesaurus import sheet
from appliance.stories.thesaurus.tree import MOST_CONCEPTS, Concept

_LANGUAGE = r"(?: ?(?P<language>(?!id)[a-z]{2})(?: [a-z]{2})?)?"
_ID = re.compile(r"(topic |concept )?(id|code|codigo|qcode|uri|notation)")
_PARENT = re.compile(r"(id |code |codigo )?(parent|broader|broader term|bt|pai|padre|superior|tg)( ?id| code| topic)?")
_LABEL = re.compile(r"(?:label|pref ?label|name|term|topic|nome|nombre|termo|termino|tema|descritor)" + _LANGUAGE)
_SYNONYMS = re.compile(r"(?:synonyms?|alt ?labels?|keywords|sinonimos?|palavras chave|palabras clave)" + _LANGUAGE)
_LEVEL = re.compile(r"(?:level|nivel) ?(\d+)")

Row = dict[str, str]


def read(text: str) -> list[Concept]:
    rows = []
    for row in sheet.rows(text, _is_header, "a column 'label', or columns 'level 1', 'level 2'…"):
        rows.append(row)
        if len(rows) > MOST_CONCEPTS:
            raise NewswatchError(f"more than {MOST_CONCEPTS:,} topics")
    if any(_cells(row, _LEVEL) for _, row in rows):
        return _outline(rows)
    concepts = [_concept(line, row) for line, row in rows]
    if not any(concept.parent for concept in concepts):
        _refuse_unread_parents(rows, concepts)
    return list(_with_parents_found(concepts, [line for line, _ in rows]))


def _is_header(headings: list[str]) -> bool:
    return any(_LABEL.fullmatch(heading) or _LEVEL.fullmatch(heading) for heading in headings)


def _cells(row: Row, heading: re.Pattern[str]) -> list[tuple[re.Match[str], str]]:
    return [(match, " ".join(cell.split())) for name, cell in row.items() if (match := heading.fullmatch(name))]


def _first(row: Row, heading: re.Pattern[str]) -> str | None:
    return next((cell for _, cell in _cells(row, heading)), None)


def _synonyms(row: Row) -> tuple[str, ...]:
    names = (name.strip() for _, cell in _cells(row, _SYNONYMS) for name in re.split("[|;,、]", cell))
    return tuple(filter(None, names))


def _concept(line: int, row: Row) -> Concept:
    labels = {match["language"] or "": cell for match, cell in _cells(row, _LABEL)}
    if not labels:
        raise NewswatchError(f"line {line} has no label")
    return Concept(_first(row, _ID) or next(iter(labels.values())), _first(row, _PARENT), labels, _synonyms(row))


def _refuse_unread_parents(rows: list[tuple[int, Row]], concepts: list[Concept]) -> None:
    """A column of other topics' ids under a heading unknown to us would silently flatten the tree."""
    ids = {concept.id for concept in concepts}
    points_up: dict[str, bool] = {}
    for (_, row), concept in zip(rows, concepts, strict=True):
        for heading, cell in row.items():
            points_up[heading] = points_up.get(heading, True) and cell in ids and cell != concept.id
    if heading := next((heading for heading, points in points_up.items() if points), ""):
        raise NewswatchError(f"the column {heading!r} seems to hold each topic's parent: head it 'parent'")


def _with_parents_found(concepts: list[Concept], lines: list[int]) -> Iterator[Concept]:
    """A parent may be given by its label, or by a code whose leading zeros the spreadsheet dropped."""
    ids = {concept.id for concept in concepts}
    spellings = defaultdict(set)
    for concept in concepts:
        for name in (concept.id, *concept.labels.values()):
            spellings[sheet.plain(name).lstrip("0")].add(concept.id)
    for line, concept in zip(lines, concepts, strict=True):
        if concept.parent is None or concept.parent in ids:
            yield concept
            continue
        spelling = sheet.plain(concept.parent).lstrip("0")
        meant = sorted(spellings[spelling])
        if len(meant) > 1:
            raise NewswatchError(f"line {line}: the parent {concept.parent!r} could be {meant[0]!r} or {meant[1]!r}")
        if not meant and spelling not in ("", "null", "none", "n a", "na"):
            raise NewswatchError(f"line {line}: the parent {concept.parent!r} is not a topic")
        yield replace(concept, parent=meant[0] if meant else None)


def _outline(rows: list[tuple[int, Row]]) -> list[Concept]:
    """Empty cells on the left repeat the row above. A row's id and synonyms belong to its last topic."""
    top = min(int(match[1]) for _, row in rows for match, _ in _cells(row, _LEVEL))
    found: dict[tuple[str, ...], Row] = {}
    path: tuple[str, ...] = ()
    for line, row in rows:
        levels = sorted((int(match[1]) - top, cell) for match, cell in _cells(row, _LEVEL))
        if not levels:
            raise NewswatchError(f"line {line} has no label")
        for level, label in levels:
            if level > len(path):
                raise NewswatchError(f"line {line}: {label!r} has no topic in the level above it")
            path = (*path[:level], label)
            found.setdefault(path, {})
        found[path] = row
    ids = {path: _first(row, _ID) or " / ".join(path) for path, row in found.items()}
    return [Concept(ids[path], ids.get(path[:-1]), {"": path[-1]}, _synonyms(row)) for path, row in found.items()]
