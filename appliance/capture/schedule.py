"""Which programmes are due, when to record for them, and where their jingles say that they really are."""

import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec import Struct

from appliance.capture.xmltv import Listing
from appliance.config.channels import Channel, Margins, Rule
from appliance.config.values import DAYS, milliseconds
from appliance.formats.tables import plain
from appliance.timeline import Segment, Span

AFTER_CLOSING_MS = 30_000


class Slot(Struct, frozen=True, order=True):
    """A programme as planned."""

    start: int
    end: int
    title: str


def slots(channel: Channel, listings: Sequence[Listing], start: int, end: int) -> list[Slot]:
    """The channel's programmes that overlap an interval. One that several rules ask for is there once."""
    if not channel.programmes:  # all day: a guide only names what is on
        return [
            Slot(item.start, item.end, item.titles[0]) for item in listings if item.end > start and item.start < end
        ]
    zone = ZoneInfo(channel.zone or "UTC")
    found = {
        slot.start: slot
        for rule in reversed(channel.programmes)
        for slot in (_listed(rule, zone, listings) if rule.at is None else _weekly(rule, zone, start, end))
        if slot.end > start and slot.start < end
    }
    return sorted(found.values())


def unmatched(channel: Channel, listings: Sequence[Listing]) -> list[str]:
    """Why a rule finds nothing in the guide, for each rule that does not. It is most likely misspelt."""
    zone = ZoneInfo(channel.zone or "UTC")
    rules = [rule for rule in channel.programmes if rule.at is None]
    return [_why_unmatched(rule, listings) for rule in rules if not any(_listed(rule, zone, listings))]


def window(slot: Slot, margins: Margins, awaits_closing: bool = False, closed: int | None = None) -> Span:
    """When to record. A closing jingle never stops it before the planned end: it may have been a trailer's."""
    opens = slot.start - milliseconds(margins.before)
    if closed is not None:
        return opens, max(slot.end, closed + AFTER_CLOSING_MS)
    return opens, slot.end + milliseconds(max(margins.after, margins.limit) if awaits_closing else margins.after)


def has_closing(folders: Iterable[Path | None]) -> bool:
    """Whether any of these folders of jingles has a closing one to wait for."""
    return any(path.name.lower().startswith("closing") for folder in folders if folder for path in folder.glob("*"))


def edges(slot: Slot, jingles: Sequence[Segment], not_before: int) -> tuple[int | None, int | None]:
    """The true start and end, as far as they have been heard.

    An opening jingle that returns after a break changes nothing, and a closing one that comes before
    the opening belongs to the programme before.
    """
    heard = [jingle for jingle in jingles if jingle.start >= not_before]
    began = next((jingle.start for jingle in heard if jingle.jingle == "opening"), None)
    closings = [jingle.end for jingle in heard if jingle.jingle == "closing"]
    if began is None or began > slot.end:
        # The opening was missed, if a closing comes about when it is due.
        ended = next((end for end in closings if end > (slot.start + 3 * slot.end) // 4), None)
        if began is None or (ended is not None and ended <= began):
            return None, ended
    return began, next((end for end in closings if end > began), None)


def _weekly(rule: Rule, zone: ZoneInfo, start: int, end: int) -> Iterator[Slot]:
    """Once a day: a time that the clocks skip is read an hour later, and of one that they repeat, the first."""
    assert rule.at is not None and rule.title
    day = datetime.fromtimestamp(start / 1000, zone).date() - timedelta(days=2)
    while (begins := round(datetime.combine(day, rule.at, zone).timestamp() * 1000)) < end:
        if DAYS[day.weekday()][:3] in rule.days:
            yield Slot(begins, begins + milliseconds(rule.length), rule.title)
        day += timedelta(days=1)


def _listed(rule: Rule, zone: ZoneInfo, listings: Sequence[Listing]) -> Iterator[Slot]:
    for listing in listings:
        if has_words(listing.titles, rule.title) and has_words(listing.categories, rule.category):
            weekday = datetime.fromtimestamp(listing.start / 1000, UTC).astimezone(zone).weekday()
            if DAYS[weekday][:3] in rule.days:
                yield Slot(listing.start, listing.end, listing.titles[0])


def _why_unmatched(rule: Rule, listings: Sequence[Listing]) -> str:
    titles = sorted({title for listing in listings for title in listing.titles})
    categories = sorted({category for listing in listings for category in listing.categories})
    for kind, words, known in (("title", rule.title, titles), ("category", rule.category, categories)):
        if words and not has_words(known, words):
            hint = f"; the nearest is {_nearest(words, known)!r}" if known else ""
            return f"no {kind} in the guide matches {words!r}{hint}"
    return f"the guide lists {rule.title or rule.category!r}, but not with the rule's days or category"


def _nearest(words: str, texts: Sequence[str]) -> str:
    """A rule may give only some of a title's words, so each run of as many words is compared too."""
    wanted = _fold(words)
    count = len(wanted.split())

    def likeness(text: str) -> tuple[float, int]:
        own = _fold(text).split()
        runs = {" ".join(own), *(" ".join(own[first : first + count]) for first in range(len(own)))}
        return max(difflib.SequenceMatcher(None, wanted, run).ratio() for run in runs), -len(text)

    return max(texts, key=likeness)


def has_words(texts: Sequence[str], words: str | None) -> bool:
    """As whole words, so that Jornal is not Telejornal. Japanese has no spaces to tell."""
    if words is None:
        return True
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(_fold(words))}(?![a-z0-9])")
    return any(pattern.search(_fold(text)) for text in texts)


@functools.lru_cache(maxsize=20_000)
def _fold(text: str) -> str:
    """Without case, accents or punctuation, so that a rule need not have the guide's own dash or apostrophe."""
    return plain(text) or text
