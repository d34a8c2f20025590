"""Reading an XMLTV programme guide.

Guides are pasted together from many sources, and few are well-formed throughout. So each entry is parsed alone: a flaw
cannot reach beyond its own entry, and other channels' entries are never parsed at all.
"""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.formats import markup, packing
from appliance.formats.flaws import Flaws
from appliance.formats.markup import Element

MAX_BYTES = 200 << 20  # unpacked
MAX_LENGTH_MS = 24 * 3_600_000
ASSUMED_LENGTH_MS = 3_600_000  # of a programme with no stop and nothing after it
# A comment, the guide's end, or an entry. An entry ends where the next begins, even if it is not closed.
PART = re.compile(
    r"<!--.*?(?:-->|\Z)|</tv\s*>"
    r"|<(?P<tag>channel|programme)\s(?:[^<]++|<(?!/(?P=tag)\b|/tv\b|channel\s|programme\s))*+(?:</(?P=tag)\s*>)?",
    re.DOTALL,
)
CHANNEL_ID = re.compile(r"""\schannel\s*=\s*(?:"([^"]*)"|'([^']*)')""")
TIME = re.compile(
    r"(?P<day>\d{4}-?\d\d-?\d\d)[T ]?(?P<hour>\d\d):?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d))?\s*"
    r"(?:(?:UTC|GMT)?\s*(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?|(?P<zone>[A-Za-z]+))?"
)
# Names that mean one thing only. IST and CST do not: a guide that uses them needs its zone overridden.
HOURS_AHEAD = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "AZOT": -1, "AZOST": 0},
    **{"CET": 1, "MET": 1, "CEST": 2, "MEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "CAT": 2, "BRT": -3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "KST": 9},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


class Listing(Struct, frozen=True):
    start: int
    end: int
    titles: tuple[str, ...]
    categories: tuple[str, ...] = ()
    people: tuple[str, ...] = ()  # those who will speak


class XmltvDocument:
    """A whole guide, with each channel's entries found and not yet parsed."""

    def __init__(self, data: bytes) -> None:
        self._text = markup.decode(packing.unpack(data, "", MAX_BYTES).data)
        self._entries: dict[str, list[tuple[int, int, int]]] = defaultdict(list)  # by id: line, start and end
        self._display_names: dict[str, list[str]] = {}
        if "<!ENTITY" in self._text[:65_536]:
            raise NewswatchError("an XMLTV guide may not define entities")
        whole, line, counted = False, 1, 0
        for part in PART.finditer(self._text):
            line += self._text.count("\n", counted, part.start())
            counted = part.start()
            if part["tag"] == "channel" and (element := _parse(part[0])) is not None:
                self._display_names.setdefault(element.get("id", "").strip(), []).extend(
                    _texts(element, "display-name")
                )
            elif part["tag"] == "programme" and (id := CHANNEL_ID.search(part[0])):
                self._entries[html.unescape(id[1] or id[2] or "").strip()].append((line, *part.span()))
            whole = part[0].startswith("</tv") or (whole and not part["tag"])
        if not whole:
            raise NewswatchError("it is cut off, or is not an XMLTV guide: it does not end with </tv>")
        if not self._entries:
            raise NewswatchError("it lists no programmes")

    @property
    def names(self) -> list[str]:
        """Every id and display name that has programmes."""
        return [name for id in self._entries for name in (id, *self._display_names.get(id, ()))]

    def ids(self, names: Collection[str]) -> list[str]:
        """The channels that one of these names stands for. An id goes before another channel's display name."""
        for name in names:
            if name in self._entries or name in self._display_names:
                return [name] if name in self._entries else []
        folded = {name.casefold() for name in names}
        ids = [id for id in self._entries | self._display_names if id.casefold() in folded]
        ids = ids or [id for id, shown in self._display_names.items() if folded.intersection(map(str.casefold, shown))]
        return [id for id in ids if id in self._entries]

    def listings(self, id: str, zone: str | None, flaws: Flaws) -> list[Listing]:
        """One channel's programmes, in order. `zone` overrides the guide's own offsets."""
        found, starts = [], [0]
        for line, first, last in self._entries[id]:
            element = _parse(self._text[first:last])
            try:
                if element is None:
                    raise ValueError("it is not XML")
                starts.append(_instant(element.get("start", ""), zone, after=starts[-1]))
                found.append(_listing(element, starts[-1], zone))
            except (ValueError, OverflowError) as error:
                flaws.add(str(error), line)
        return list(_with_ends(found, sorted(starts)))


def _parse(entry: str) -> Element | None:
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, remove_comments=True)
    return etree.fromstring(markup.mend(entry), parser)


def _texts(element: Element, path: str) -> tuple[str, ...]:
    texts = (" ".join("".join(child.itertext()).split())[:200] for child in element.iterfind(path))
    return tuple(filter(None, texts))


def _listing(element: Element, start: int, zone: str | None) -> Listing:
    """With no stop, it ends where it starts until `_with_ends` has seen what follows."""
    titles = _texts(element, ".//title")  # at any depth, since a tag before it may have been left open
    if not titles:
        raise ValueError("it has no title")
    stop = element.get("stop", "").strip()
    end = _instant(stop, zone, after=start) if stop else start
    if stop and not start < end <= start + MAX_LENGTH_MS:
        raise ValueError(f"{titles[0]!r} " + ("stops before it starts" if end <= start else "lasts over a day"))
    people = [name for role in ("presenter", "commentator", "guest") for name in _texts(element, f".//credits/{role}")]
    return Listing(start, end, titles, _texts(element, ".//category"), tuple(people))


def _instant(text: str, zone: str | None, after: int) -> int:
    """Of the two instants that a local time has when the clocks go back, the first that follows `after`."""
    match = TIME.fullmatch(text.strip())
    if not match or int(match["hour"]) > 47:  # broadcasters count a day's hours on past midnight
        raise ValueError(f"{text[:40]!r} is not a time")
    hour, minute, second = (int(match[field] or 0) for field in ("hour", "minute", "second"))
    midnight = datetime.fromisoformat(match["day"]).replace(tzinfo=ZoneInfo(zone) if zone else _stated_zone(match))
    local = midnight + timedelta(hours=hour, minutes=minute, seconds=second)
    earlier, later = (round(local.replace(fold=fold).timestamp() * 1000) for fold in (0, 1))
    return later if earlier <= after < later else earlier


def _stated_zone(time: re.Match[str]) -> tzinfo:
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        return timezone(-offset if time["sign"] == "-" else offset)
    if not time["zone"]:
        return UTC  # the standard's default
    if time["zone"].upper() not in HOURS_AHEAD:
        raise ValueError(f"{time['zone'][:10]} is not the name of one zone: set guide.zone")
    return timezone(timedelta(hours=HOURS_AHEAD[time["zone"].upper()]))


def _with_ends(listings: list[Listing], starts: Sequence[int]) -> Iterator[Listing]:
    """In order, and each once. `starts` has those of the bad entries too, which still end the programme before."""
    for listing in sorted(dict.fromkeys(listings), key=lambda listing: listing.start):
        if listing.end > listing.start:
            yield listing
            continue
        following = bisect_right(starts, listing.start)
        known = following < len(starts) and starts[following] <= listing.start + MAX_LENGTH_MS
        yield replace(listing, end=starts[following] if known else listing.start + ASSUMED_LENGTH_MS)
