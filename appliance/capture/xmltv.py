"""Reading an XMLTV programme guide."""

import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from xml.etree.ElementTree import Element, ParseError
from zoneinfo import ZoneInfo

from defusedxml import DefusedXmlException, ElementTree
from msgspec import Struct
from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.formats.text import decode

MAX_BYTES = 200_000_000  # unpacked
LONGEST = 24 * 3_600_000
TIME = re.compile(r"(\d{12}(?:\d\d)?)\s*(?:([+-])(\d\d):?(\d\d)?|([A-Za-z]+))?")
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


class Listings(Struct, frozen=True):
    channels: dict[str, list[Listing]]  # by the names that were asked for, where the guide has them
    skipped: int = 0  # bad entries


def read(data: bytes, names: Collection[str], zone: str | None = None) -> Listings:
    """The programmes of the channels with these ids or display names. `zone` overrides the guide's own offsets."""
    wanted = {name.casefold() for name in names}
    ids = {name: name for name in wanted}
    found: dict[str, list[Listing]] = defaultdict(list)
    entries = skipped = 0
    try:
        for _, element in ElementTree.iterparse(io.StringIO(decode(_unpack(data)).lstrip())):
            if element.tag == "channel":
                for name in wanted.intersection(text.casefold() for text in _texts(element, "display-name")):
                    ids[name] = element.get("id", "").casefold()
            elif element.tag == "programme":
                entries += 1
                if (channel := element.get("channel", "").strip().casefold()) in ids.values():
                    try:
                        found[channel].append(_listing(element, zone, found[channel]))
                    except (ValueError, KeyError, OverflowError):
                        skipped += 1
                element.clear()
    except (ParseError, DefusedXmlException) as error:
        raise NewswatchError(f"not a whole XMLTV guide: {error}") from error
    closed = {channel: _close(listings) for channel, listings in found.items()}
    skipped += sum(len(found[channel]) - len(closed[channel]) for channel in found)
    if not entries or (skipped and not any(closed.values())):
        raise NewswatchError(f"the guide lists no usable programmes ({skipped} bad entries)")
    return Listings({name: closed[ids[name.casefold()]] for name in names if ids[name.casefold()] in closed}, skipped)


def _unpack(data: bytes) -> bytes:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (EOFError, OSError, zlib.error) as error:
        raise NewswatchError(f"not a whole gzip file: {error}") from error
    if len(data) > MAX_BYTES:
        raise NewswatchError(f"a guide is limited to {MAX_BYTES // 10**6} MB")
    return data


def _texts(element: Element, tag: str) -> tuple[str, ...]:
    return tuple(text for child in element.iterfind(tag) if (text := " ".join((child.text or "").split())[:200]))


def _listing(element: Element, zone: str | None, earlier: list[Listing]) -> Listing:
    """With no stop, it ends where it starts until `_close` has seen what follows."""
    start = _instant(element.attrib["start"], zone, after=earlier[-1].start if earlier else 0)
    stop = element.get("stop", "").strip()
    end = _instant(stop, zone, after=start) if stop else start
    titles = _texts(element, "title")
    if not titles or (stop and not start < end <= start + LONGEST):
        raise ValueError("no title, or an impossible length")
    people = [name for role in ("presenter", "commentator", "guest") for name in _texts(element, f"credits/{role}")]
    return Listing(start, end, titles, _texts(element, "category"), tuple(people))


def _instant(text: str, zone: str | None, after: int) -> int:
    """Of the two instants that a local time has when the clocks go back, the first that follows `after`."""
    match = TIME.fullmatch(text.strip())
    if not match:
        raise ValueError(f"not a time: {text}")
    digits, sign, hours, minutes, name = match.groups()
    where: tzinfo = UTC  # the standard's default
    if zone:
        where = ZoneInfo(zone)
    elif sign:
        where = timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
    elif name:
        where = timezone(timedelta(hours=HOURS_AHEAD[name.upper()]))
    local = datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").replace(tzinfo=where)
    first, second = (round(local.replace(fold=fold).timestamp() * 1000) for fold in (0, 1))
    return second if first <= after < second else first


def _close(listings: list[Listing]) -> list[Listing]:
    """In order, and each with an end."""
    ordered = sorted(dict.fromkeys(listings), key=lambda listing: listing.start)
    closed = [
        listing if listing.end > listing.start else replace(listing, end=following.start)
        for listing, following in zip(ordered, ordered[1:] + ordered[-1:], strict=True)
    ]
    return [listing for listing in closed if listing.start < listing.end <= listing.start + LONGEST]
