"""Reading subtitles: what WebVTT and SubRip share. Each cue becomes a turn."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from appliance.errors import NewswatchError
from appliance.formats.text import read_text
from appliance.formats.words import saying_time, split, spread
from appliance.timeline import Segment, Speaker, Timeline, Turn

LARGEST = 16 << 20
CLOCK = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,9}))?"
TIMING = re.compile(rf"{CLOCK}\s*(?:-{{1,2}}|[–—])>\s*{CLOCK}(?!\S)")
ASIDE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?!\S)")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
SOUND = re.compile(r"\[[^\[\]]{0,80}\]|[♪♫]+|^\([^()]{0,40}\)$")
MUSIC = re.compile(r"[♪♫]|[\[(][^\[\]()]{0,30}(?:m[uú]sic|音楽)", re.IGNORECASE)
# Captioners mark a new voice with >>, and may name it in capitals. Voice tags are rewritten as \0name\0.
CHANGE = re.compile(r"\0([^\0]*)\0|>>+\s*(?:([A-ZÀ-Þ][\w.'-]*(?: [A-ZÀ-Þ][\w.'-]*){0,3}):(?!\S))?")


class Cue(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def read(path: Path, language: str) -> Timeline:
    text = read_text(path, language, LARGEST)
    cues = sorted(dict.fromkeys(_parse(text, path)), key=lambda cue: cue.start)
    if not cues and not text.lstrip().startswith("WEBVTT"):
        raise NewswatchError(f"{path}: it holds no subtitles (no line such as 00:00:01,000 --> 00:00:03,000)")
    cast, turns, segments = _Cast(), [], []
    together = [(start, list(group)) for start, group in groupby(_without_repeats(cues), lambda cue: cue.start)]
    for number, (start, group) in enumerate(together):
        shown = " ".join(line for cue in group for line in cue.lines)
        parts = [(speaker, split(said, language)) for speaker, said in cast.parts(shown)]
        words = [word for _, said in parts for word in said]
        end = max(cue.end for cue in group)
        end = end if end > start else start + saying_time(words)
        end = min(end, together[number + 1][0]) if number + 1 < len(together) else end
        timed = iter(spread(words, start, end))
        for speaker, said in parts:
            if own := tuple(islice(timed, len(said))):
                turns.append(Turn(own[0].start, own[-1].end, speaker, language, own))
        if words or MUSIC.search(shown):
            segments.append(Segment(start, end, "speech" if words else "music"))
    end = max([cue.end for cue in cues] + [segment.end for segment in segments], default=0)
    speaking = {turn.speaker for turn in turns}
    speakers = tuple(speaker for speaker in cast.speakers if speaker.id in speaking)
    return Timeline(end, tuple(segments), speakers, tuple(turns))


class _Cast:
    """Who is speaking. A named voice is known again; after a bare mark, all we know is that it is another."""

    def __init__(self) -> None:
        self.speakers: list[Speaker] = []
        self._named: dict[str, str] = {}
        self._current: str | None = None

    def parts(self, text: str) -> Iterator[tuple[str | None, str]]:
        position, tagged = 0, False
        for change in CHANGE.finditer(text):
            yield self._current, SOUND.sub(" ", text[position : change.start()].strip())
            self._change((change[1] or change[2] or "").strip())
            position, tagged = change.end(), change[1] is not None
        yield self._current, SOUND.sub(" ", text[position:].strip())
        if tagged:  # a voice tag ends with its cue
            self._current = None

    def _change(self, name: str) -> None:
        if not name or name not in self._named:
            self._named[name] = f"S{len(self.speakers) + 1}"
            self.speakers.append(Speaker(self._named[name], None if re.fullmatch(r"(S\d+)?", name) else name))
        self._current = self._named[name]


def _parse(text: str, path: Path) -> Iterator[Cue]:
    lines = [line.strip() for line in text.split("\n")]
    timings = {number: timing for number, line in enumerate(lines) if (timing := TIMING.match(line))}
    for number, line in enumerate(lines):
        if number not in timings and "-->" in line and re.match(r"-?\d+:\d", line):
            raise NewswatchError(f"{path}: line {number + 1}: cannot read the times in {line[:60]!r}")
    starts = [*timings, len(lines)]
    for count, (number, following) in enumerate(zip(timings, starts[1:], strict=True), 1):
        body = lines[number + 1 : following]
        if following < len(lines):
            body = _without_label(body, count + 1)
        blocks = [list(block) for filled, block in groupby(body, bool) if filled]
        spoken = [line for n, block in enumerate(blocks) if not (n and ASIDE.match(block[0])) for line in block]
        if body[:1] == [""] and spoken and ASIDE.match(spoken[0]):  # a note after an empty cue
            spoken = spoken[len(blocks[0]) :]
        fields = timings[number].groups()
        yield Cue(_ms(*fields[:4]), _ms(*fields[4:]), tuple(filter(None, map(_plain, spoken))))


def _without_label(body: list[str], next_number: int) -> list[str]:
    """A cue's lines, less the number or name of the next cue."""
    if body and body[-1] and (body[-1].isdigit() or body[-2:-1] == [""]):
        return body[:-1]
    filled = [line for line in body if line]
    return filled[:-1] if len(filled) > 1 and filled[-1] == str(next_number) else body  # double-spaced files


def _plain(line: str) -> str:
    line = VOICE.sub(lambda voice: f"\0{voice[1]}\0", line)
    return " ".join(html.unescape(MARKUP.sub("", re.sub(r"\\[Nh]|<br ?/?>", " ", line))).split())


def _ms(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> int:
    return ((int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(f"{fraction or 0:0<3}"[:3])


def _without_repeats(cues: list[Cue]) -> Iterator[Cue]:
    """Roll-up captions show each line again in the next cues, and live ones build a line word by word."""
    before = Cue(0, 0, ())
    for cue in cues:
        if lines := _new_lines(before, cue) if cue.start - before.end < 500 else cue.lines:
            yield cue._replace(lines=lines)
        before = cue


def _new_lines(before: Cue, cue: Cue) -> tuple[str, ...]:
    if len(cue.lines) == 1 and cue.lines == before.lines and cue.end - cue.start > 100:
        return cue.lines  # said twice
    for kept in range(min(len(before.lines), len(cue.lines), 8), 0, -1):
        old, new = before.lines[-kept:], cue.lines[:kept]
        if old == new:
            return cue.lines[kept:]
        if old[:-1] == new[:-1] and new[-1].startswith(f"{old[-1]} ") and (kept > 1 or old[-1][-1].isalnum()):
            return (new[-1][len(old[-1]) + 1 :], *cue.lines[kept:])
    return cue.lines
