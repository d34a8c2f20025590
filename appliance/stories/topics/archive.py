"""A site's labelled archive: texts and their topics, as a table or as JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from appliance.errors import NewswatchError
from appliance.formats.text import read_text
from appliance.stories.thesaurus import Thesaurus, sheet
from appliance.stories.topics.examples import Example

_TITLE = ("title", "headline", "titulo")
_TEXT = ("text", "transcript", "story", "body", "texto", "transcricao", "transcripcion")
_TOPICS = re.compile(r"(topic|subject|tema|descritor|descritore|descriptor)s?( ids?| codes?| ?\d+)?")
_WANTED = "'text' and 'topics'"

Row = tuple[int, dict[str, str]]


class Archive(NamedTuple):
    examples: list[Example]
    unknown: dict[str, int]  # what names no single topic, and the line where it first stands
    skipped: int  # rows with no text, or with no known topic


def read(path: Path, thesaurus: Thesaurus) -> Archive:
    """Old archives hold retired topics and stories that nobody labelled, so those are counted and not refused."""
    text, spellings = read_text(path), _spellings(thesaurus)
    examples, unknown, skipped = [], dict[str, int](), 0
    try:
        json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
        for line, row in _json_lines(text) if json else sheet.rows(text, _is_header, f"columns {_WANTED}"):
            topics = []
            for name in _names(row, thesaurus, spellings):
                if id := _topic(name, thesaurus, spellings):
                    topics.append(id)
                else:
                    unknown.setdefault(name, line)
            title, body = (next((row[key] for key in keys if row.get(key)), "") for keys in (_TITLE, _TEXT))
            if topics and (title or body):
                story = f"{title.rstrip('.')}. {body}" if title else body
                examples.append(Example(story.strip(), tuple(dict.fromkeys(topics))))
            else:
                skipped += 1
        if not examples:
            cause = f" ({next(iter(unknown))!r} is not)" if unknown else f": it needs {_WANTED}"
            raise NewswatchError(f"no row has a text and a topic that is in the thesaurus{cause}")
    except NewswatchError as error:
        raise NewswatchError(f"{path}: {error}") from error
    return Archive(examples, unknown, skipped)


def _is_header(headings: list[str]) -> bool:
    return any(map(_TOPICS.fullmatch, headings)) and any(heading in (*_TEXT, *_TITLE) for heading in headings)


def _json_lines(text: str) -> Iterator[Row]:
    for line, record in enumerate(text.split("\n"), 1):
        if record.strip():
            try:
                fields = msgspec.json.decode(record, type=dict)
            except (msgspec.DecodeError, RecursionError) as error:
                raise NewswatchError(f"line {line} is not one JSON object with {_WANTED}: {error}") from error
            yield line, {sheet.plain(key): _cell(value) for key, value in fields.items() if value is not None}


def _cell(value: object) -> str:
    """A list of ids, or of topics as our own JSON writes them, becomes what a table's cell would hold."""
    values = value if isinstance(value, list) else [value]
    return "|".join(sheet.tidy(str(one.get("id", "") if isinstance(one, dict) else one)) for one in values)


def _names(row: dict[str, str], thesaurus: Thesaurus, spellings: dict[str, set[str]]) -> Iterator[str]:
    """Labels hold commas and spaces too, so those separate topics only where the whole is not one."""

    def split(name: str, separators: list[str]) -> Iterator[str]:
        if _key(name) in spellings or name in thesaurus or not separators:
            yield name
        else:
            for part in filter(None, map(str.strip, re.split(separators[0], name))):
                yield from split(part, separators[1:])

    for heading, cell in row.items():
        if _TOPICS.fullmatch(heading) and cell:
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
    return sheet.plain(re.sub(r"(?i)^(medtop:|https?://cv\.iptc\.org/newscodes/mediatopic/)", "", name)).lstrip("0")
