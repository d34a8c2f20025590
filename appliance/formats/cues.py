"""Reading subtitles: what WebVTT and SubRip share. Each cue becomes a turn."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path

from appliance.errors import NewswatchError, naming
from appliance.formats.captions import Cue, without_repeats
from appliance.formats.flaws import Flaws
from appliance.formats.text import read_text
from appliance.formats.words import INVISIBLE, saying_time, split, spread
from appliance.timeline import Segment, Speaker, Timeline, Turn

MAX_BYTES = 16 << 20
# Programs that shift subtitles to before zero put a minus on any of the fields.
CLOCK = r"(?:(-?\d{1,3}):\s?)?(-?\d{1,2}):\s?(-?\d{1,2})(?:[.,](-?\d{1,9}))?"
TIMING = re.compile(rf"{CLOCK}\s*(?:-{{1,2}}|[–—])\s?>\s*{CLOCK}(?!\S)")
MEANT_AS_TIMING = re.compile(r"\S{0,3}\d:.{0,20}-->|-?\d+:\d\d:\d\d[.,]\d")
ASIDE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?!\S)")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
SOUND = re.compile(r"\[[^\[\]]{0,80}\]|[♪♫]+|^\([^()]{0,40}\)$")
MUSIC = re.compile(r"[♪♫]|[\[(][^\[\]()]{0,30}(?:m[uú]sic|音楽)", re.IGNORECASE)
# Captioners mark a new voice with >>, and may name it in capitals. Voice tags are rewritten as \0name\0.
CHANGE = re.compile(r"\0([^\0]*)\0|>>+\s*(?:([A-ZÀ-Þ][\w.'-]*(?: [A-ZÀ-Þ][\w.'-]*){0,3}):(?!\S))?")


def read(path: Path, language: str) -> Timeline:
    text = read_text(path, language, MAX_BYTES)
    with naming(path):
        cues = listed(text, path)
    cast, turns, segments = _Cast(), [], []
    together = [(start, list(group)) for start, group in groupby(without_repeats(cues), lambda cue: cue.start)]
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
    end = max([cue.end for cue in cues[-1:]] + [segment.end for segment in segments], default=0)
    speaking = {turn.speaker for turn in turns}
    speakers = tuple(speaker for speaker in cast.speakers if speaker.id in speaking)
    return Timeline(end, tuple(segments), speakers, tuple(turns))


def listed(text: str, path: Path) -> list[Cue]:
    """A whole file's cues, in order and each once."""
    flaws = Flaws()
    cues = sorted(dict.fromkeys(parse(text, flaws)), key=lambda cue: cue.start)
    if not cues and (flaws or not text.lstrip().startswith("WEBVTT")):
        cause = flaws or "no line such as 00:00:01,000 --> 00:00:03,000"
        raise NewswatchError(f"it holds no subtitles ({cause})")
    flaws.warn(path)
    return cues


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


def parse(text: str, flaws: Flaws) -> Iterator[Cue]:
    lines = [INVISIBLE.sub("", line).strip() for line in text.split("\n")]
    starts = [number for number, line in enumerate(lines) if TIMING.match(line) or MEANT_AS_TIMING.match(line)]
    for count, (number, following) in enumerate(pairwise([*starts, len(lines)]), 1):
        if not (timing := TIMING.match(lines[number])):
            flaws.add(f"a subtitle is left out, as its times cannot be read: {lines[number][:60]!r}", number + 1)
            continue
        body = lines[number + 1 : following]
        if following < len(lines):
            body = _without_label(body, count + 1)
        blocks = [list(block) for filled, block in groupby(body, bool) if filled]
        spoken = [line for n, block in enumerate(blocks) if not (n and ASIDE.match(block[0])) for line in block]
        if body[:1] == [""] and spoken and ASIDE.match(spoken[0]):  # a note after an empty cue
            spoken = spoken[len(blocks[0]) :]
        fields = timing.groups()
        yield Cue(milliseconds(*fields[:4]), milliseconds(*fields[4:]), tuple(filter(None, map(_plain, spoken))))


def _without_label(body: list[str], next_number: int) -> list[str]:
    """A cue's lines, less the number or name of the next cue."""
    if body and body[-1] and (body[-1].isdigit() or body[-2:-1] == [""]):
        return body[:-1]
    filled = [line for line in body if line]
    return filled[:-1] if len(filled) > 1 and filled[-1] == str(next_number) else body  # double-spaced files


def _plain(line: str) -> str:
    line = VOICE.sub(lambda voice: f"\0{voice[1]}\0", line)
    return " ".join(html.unescape(MARKUP.sub("", re.sub(r"\\[Nh]|<br ?/?>", " ", line))).split())


def milliseconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> int:
    if "-" in f"{hours}{minutes}{seconds}{fraction}":
        return 0
    return ((int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(f"{fraction or 0:0<3}"[:3])
