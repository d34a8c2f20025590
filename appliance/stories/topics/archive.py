"""A site's labelled archive: texts and their topics, as a table or as JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from appliance.errors import NewswatchError, naming
from appliance.formats import packing, text
from appliance.formats.flaws import Flaws
from appliance.formats.tables import Column, Row, Table, plain, tidy
from appliance.stories.thesaurus import Thesaurus
from appliance.stories.topics.examples import Example

_COLUMNS = {
    "text": "text|transcript|story|body|texto|transcricao|transcripcion",
    "title": "title|headline|titulo",
    "topics": r"(sub ?)?(topic|topico|subject|assunto|tema|descritor|descritore|descriptor)s?( ids?| codes?| ?\d+)?",
}


class Archive(NamedTuple):
    examples: list[Example]
    unknown: dict[str, int]  # what names no single topic, and the line where it first stands
    skipped: int  # rows with no text, or with no known topic


def read(path: Path, thesaurus: Thesaurus) -> Archive:
    """Old archives hold retired topics and stories that nobody labelled, so those are counted and not refused."""
    spellings = _spellings(thesaurus)
    examples, unknown, skipped = [], dict[str, int](), 0
    with naming(path):
        rows, flaws = _rows(packing.read(path, text.MAX_BYTES))
        for row in rows:
            topics = []
            for name in _names(row, thesaurus, spellings):
                if id := _topic(name, thesaurus, spellings):
                    topics.append(id)
                else:
                    unknown.setdefault(name, row.line)
            title, body = row.get("title"), row.get("text")
            if topics and (title or body):
                story = f"{title.rstrip('.')}. {body}" if title else body
                examples.append(Example(story.strip(), tuple(dict.fromkeys(topics))))
            else:
                skipped += 1
        if not examples:
            cause = f"{next(iter(unknown))!r} is not" if unknown else flaws or "it needs 'text' and 'topics'"
            raise NewswatchError(f"no row has a text and a topic that is in the thesaurus ({cause})")
    flaws.warn(path)
    return Archive(examples, unknown, skipped)


def _rows(content: packing.Unpacked) -> tuple[Iterable[Row], Flaws]:
    if content.suffix in (".jsonl", ".ndjson", ".json"):
        flaws = Flaws()
        return _json_lines(text.decode(content.data), flaws), flaws
    table = Table(content, _COLUMNS, ["text|title", "topics"])
    return table, table.flaws


def _json_lines(source: str, flaws: Flaws) -> Iterator[Row]:
    records = source.split("\n")
    with suppress(msgspec.DecodeError, RecursionError):  # one JSON list of them, each counted as a line
        records = [bytes(record).decode() for record in msgspec.json.decode(source, type=list[msgspec.Raw])]
    for line, record in enumerate(records, 1):
        if not record.strip():
            continue
        try:
            fields = msgspec.json.decode(record, type=dict)
        except (msgspec.DecodeError, RecursionError) as error:
            flaws.add(f"left out, as it is not one JSON object: {error}", line)
            continue
        cells = {Column.headed(key, _COLUMNS): _cell(value) for key, value in fields.items() if value is not None}
        yield Row(line, {column: cell for column, cell in cells.items() if cell})


def _cell(value: object) -> str:
    """A list of ids, or of topics as our own JSON writes them, becomes what a table's cell would hold."""
    values = value if isinstance(value, list) else [value]
    return "|".join(tidy(str(one.get("id", "") if isinstance(one, dict) else one)) for one in values)


def _names(row: Row, thesaurus: Thesaurus, spellings: dict[str, set[str]]) -> Iterator[str]:
    """Labels hold commas and spaces too, so those separate topics only where the whole is not one."""

    def split(name: str, separators: list[str]) -> Iterator[str]:
        if _key(name) in spellings or name in thesaurus or not separators:
            yield name
        else:
            for part in filter(None, map(str.strip, re.split(separators[0], name))):
                yield from split(part, separators[1:])

    for cell in row.all("topics").values():
        yield from split(cell, [r"[|;\n]", ",", r"(?<=\d)\s+(?=\S*\d)"])


def _topic(name: str, thesaurus: Thesaurus, spellings: dict[str, set[str]]) -> str | None:
    if name in thesaurus:
        return name
    meant = spellings.get(_key(name), set())
    # "Economy" may name a topic and its subtopic: the broader is true either way.
    return next((id for id in meant if all(id == other or id in thesaurus.ancestors(other) for other in meant)), None)


def _spellings(thesaurus: Thesaurus) -> dict[str, set[str]]:
    spellings = defaultdict(set)
    for id in thesaurus:
        for name in (id, *thesaurus[id].names):
            spellings[_key(name)].add(id)
    return dict(spellings)


def _key(name: str) -> str:
    """A spreadsheet drops a code's leading zeros, and people drop or spell out IPTC's prefix."""
    return plain(re.sub(r"(?i)^(medtop:|https?://cv\.iptc\.org/newscodes/mediatopic/)", "", name)).lstrip("0")
