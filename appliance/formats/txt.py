"""Plain text, a paragraph a turn. It is read at a newsreader's pace, and a title or other lone line is a turn too."""

from collections.abc import Iterator
from pathlib import Path

from appliance.errors import NewswatchError
from appliance.formats.source import Source
from appliance.formats.text import read_text
from appliance.formats.words import saying_time, split, spread
from appliance.timeline import Segment, Timeline, Turn

MAX_BYTES = 4 << 20


def write(timeline: Timeline, source: Source) -> str:
    heading = "\n".join(source.broadcast.lines()) if source.broadcast else ""
    paragraphs = [heading, *(" ".join(turn.text.split()) for turn in timeline.turns)]
    return "\n".join(f"{paragraph}\n" for paragraph in paragraphs if paragraph)


def read(path: Path, language: str) -> Timeline:
    turns: list[Turn] = []
    end = 0
    for paragraph in _paragraphs(read_text(path, language, MAX_BYTES)):
        if words := split(paragraph, language):
            start, end = end, end + saying_time(words)
            turns.append(Turn(start, end, None, language, spread(words, start, end)))
    if not turns:
        raise NewswatchError(f"{path}: it holds no text")
    return Timeline(end, segments=(Segment(0, end, "speech"),), turns=tuple(turns))


def _paragraphs(text: str) -> Iterator[str]:
    """A line break ends a sentence, unless the next line goes on in lower case, as wrapped text does."""
    lines: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if not line[:1].islower() and not (line and lines and _left_open(lines[-1])):
            yield " ".join(lines)
            lines = []
        lines += [line] if line else []
    yield " ".join(lines)


def _left_open(line: str) -> bool:
    """No title ends in a comma, or in a little word such as "de" or "the"."""
    last = line.rsplit(maxsplit=1)[-1]
    return last.endswith(",") or (len(line) > 50 and len(last) <= 3 and last.isalpha() and last.islower())
