"""Reading TTML, and so EBU-TT, EBU-TT-D, IMSC and DFXP. Only the words and their times are kept."""

import re
from collections.abc import Iterator

from lxml import etree

from appliance.errors import NewswatchError
from appliance.formats import markup
from appliance.formats.captions import Cue, SubtitleFile
from appliance.formats.markup import Element
from appliance.formats.words import saying_time

ROOT = re.compile(r"<(?:[\w.-]+:)?tt[\s>]")
CLOCK = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:[.,]\d{1,9})?)(?:[:;](\d{1,3})(?:\.\d+)?)?")
OFFSET = re.compile(r"(\d{1,15}(?:\.\d{1,15})?)(h|ms|m|s|f|t|)")


def is_ttml(data: bytes) -> bool:
    return bool(ROOT.search(data[:8192].replace(b"\0", b"").decode("latin-1")))


def read(data: bytes, language: str | None = None) -> SubtitleFile:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(markup.mend(markup.decode(data, language)).encode(), parser)
        clock = _Clock(root)
    except (etree.XMLSyntaxError, ValueError, ZeroDivisionError) as error:
        raise NewswatchError(f"it cannot be read as TTML: {error}") from error
    cues = [cue for body in root.iterfind("{*}body") for cue in _cues(body, clock, 0, None)]
    stated = (root.findtext(".//{*}documentStartOfProgramme") or "").strip()
    return SubtitleFile(cues, clock.time(stated, root) if stated else 0 if clock.is_timecode else None)


class _Clock:
    def __init__(self, root: Element) -> None:
        given = {etree.QName(name).localname: value for name, value in root.items()}
        self.is_timecode = given.get("timeBase") == "smpte"
        above, below = map(int, given.get("frameRateMultiplier", "1 1").split())
        rate = float(given.get("frameRate", 30)) * above / below
        ticks = float(given.get("tickRate", rate if "frameRate" in given else 1))
        self._unit_s = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001, "f": 1 / rate, "t": 1 / ticks}

    def time(self, text: str, element: Element) -> int:
        if found := CLOCK.fullmatch(text.strip()):
            seconds = int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3].replace(",", "."))
            return round(1000 * (seconds + int(found[4] or 0) * self._unit_s["f"]))
        if found := OFFSET.fullmatch(text.strip()):
            return round(1000 * float(found[1]) * self._unit_s[found[2]])
        raise NewswatchError(f"line {element.sourceline}: {text[:40]!r} is not a time")

    def span(self, element: Element, origin: int, limit: int | None) -> tuple[int, int | None]:
        """Its times count from `origin`, unless they are timecodes. With no end of its own it lasts until `limit`."""
        begin, end, length = (element.get(name) for name in ("begin", "end", "dur"))
        base = 0 if self.is_timecode else origin
        start = base + self.time(begin, element) if begin else origin
        if end or length:
            return start, base + self.time(end, element) if end else start + self.time(length or "", element)
        return start, limit


def _cues(element: Element, clock: _Clock, origin: int, limit: int | None) -> Iterator[Cue]:
    start, end = clock.span(element, origin, limit)
    if etree.QName(element).localname != "p":
        for child in element.iterchildren("{*}div", "{*}p"):
            cues = list(_cues(child, clock, start, end))
            yield from cues
            if cues and element.get("timeContainer") == "seq":
                start = cues[-1].end
        return
    timed = [clock.span(span, start, end) for span in element.iterfind("{*}span[@begin]")]
    if timed and not element.get("begin"):
        start, end = min(begin for begin, _ in timed), max(until or 0 for _, until in timed)
    lines = tuple(filter(None, (" ".join(line.split()) for line in "".join(_texts(element)).split("\0"))))
    yield Cue(start, end or start + saying_time(" ".join(lines).split()), lines)


def _texts(element: Element) -> Iterator[str]:
    """A line break is \\0. Metadata and the readings above Japanese characters are left out."""
    yield element.text or ""
    for child in element:
        name = etree.QName(child).localname if isinstance(child.tag, str) else ""
        if name == "br":
            yield "\0"
        elif name == "span" and child.get("{http://www.w3.org/ns/ttml#styling}ruby") not in ("text", "delimiter"):
            yield from _texts(child)
        yield child.tail or ""
