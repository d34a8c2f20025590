"""Keeping each channel's guide fresh. A bad or unreachable guide never replaces the last good one."""

import difflib
import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from appliance.capture import schedule, xmltv
from appliance.capture.tape import now
from appliance.capture.web import Site
from appliance.capture.xmltv import Listing
from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.formats.flaws import Flaws
from appliance.redaction import redact

log = logging.getLogger(__name__)

REFRESH_S = 24 * 3600
RETRY_S = 15 * 60
DOWNLOAD_S = 120


class ChannelGuide(Struct, frozen=True):
    """What the guide says of one channel. `listings` is None while there has never been a good one."""

    listings: list[Listing] | None = None
    problem: str = ""


class _Lookup(NamedTuple):
    """How a channel is found in its guide."""

    names: tuple[str, ...]
    zone: str | None


class _Download(NamedTuple):
    guides: dict[_Lookup, ChannelGuide]
    due: float  # to be read again
    modified: float


class Guides:
    def __init__(self, host: Settings) -> None:
        self._host = host
        self._downloads: dict[str, _Download] = {}
        self._checked: dict[str, tuple[object, ChannelGuide]] = {}

    def listed(self, channels: Mapping[str, Channel]) -> dict[str, ChannelGuide]:
        """By channel. A guide is read once for all who share it, and again only when it is due or has changed."""
        lookups: dict[str, dict[str, _Lookup]] = defaultdict(dict)
        for name, channel in channels.items():
            if (guide := channel.guide) and not channel.paused:
                names = (guide.channel,) if guide.channel else tuple(dict.fromkeys([name, channel.title or name]))
                lookups[guide.source][name] = _Lookup(names, guide.zone)
        self._downloads = {source: self._fresh(source, set(sharers.values())) for source, sharers in lookups.items()}
        return {
            name: self._with_rules_checked(name, channels[name], self._downloads[source].guides[lookup])
            for source, sharers in lookups.items()
            for name, lookup in sharers.items()
        }

    def _with_rules_checked(self, name: str, channel: Channel, guide: ChannelGuide) -> ChannelGuide:
        """Once for each change, since this is asked every few seconds."""
        if name not in self._checked or self._checked[name][0] != (channel, guide):
            unmatched = schedule.unmatched(channel, guide.listings) if guide.listings else []
            problem = "; ".join(filter(None, [guide.problem, *unmatched]))
            self._checked[name] = (channel, guide), ChannelGuide(guide.listings, problem)
            if problem:
                log.info("%s: %s", name, problem)
        return self._checked[name][1]

    def _fresh(self, source: str, lookups: set[_Lookup]) -> _Download:
        modified = _modified(source)
        last = self._downloads.get(source)
        if last and last.due > time.time() and last.modified == modified and lookups <= last.guides.keys():
            return last
        try:
            document = xmltv.XmltvDocument(self._fetch(source))
        except (NewswatchError, OSError, ValueError) as error:
            problem = redact(f"the guide {source} could not be read: {error}")
            log.warning("%s", problem)
            guides = {lookup: ChannelGuide(self._last_good(source, lookup), problem) for lookup in lookups}
            return _Download(guides, time.time() + RETRY_S, modified)
        guides = {lookup: self._of_channel(document, source, lookup) for lookup in lookups}
        runs_out = min(_end(guide.listings or []) for guide in guides.values()) / 1000
        due = min(time.time() + REFRESH_S, max(runs_out - REFRESH_S / 2, time.time() + RETRY_S))
        return _Download(guides, due, modified)

    def _of_channel(self, document: xmltv.XmltvDocument, source: str, lookup: _Lookup) -> ChannelGuide:
        """A guide can be good for one channel and bad for another, so each has its own last good one."""
        ids, flaws, problems = document.ids(lookup.names), Flaws(), []
        listings = document.listings(ids[-1], lookup.zone, flaws) if ids else []
        if flaws:
            problems.append(f"bad entries skipped in the guide: {len(flaws)} ({flaws})")
        if len(ids) > 1:
            problems.append(f"the guide's {' and '.join(ids[-2:])} both fit, and the last is used; set guide.channel")
        if not ids:
            problems.append(_not_listed(document, lookup.names))
        elif listings and _end(listings) <= now():
            ended = datetime.fromtimestamp(_end(listings) / 1000, UTC)
            problems.append(f"the guide is out of date: it ended on {ended:%Y-%m-%d at %H:%M} UTC")
        if _end(listings) > now():
            self._keep(source, lookup, listings)
        elif _end(last_good := self._last_good(source, lookup) or []) > _end(listings):
            return ChannelGuide(last_good, "; ".join([*problems, "the last good guide stays"]))
        return ChannelGuide(listings or None, "; ".join(problems))

    def _keep(self, source: str, lookup: _Lookup, listings: list[Listing]) -> None:
        path = self._kept(repr((source, *lookup)))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(msgspec.json.encode(listings))
        except OSError as error:  # a full disk is no reason to plan from an older guide
            log.warning("no copy of the guide could be kept: %s", error)

    def _last_good(self, source: str, lookup: _Lookup) -> list[Listing] | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._kept(repr((source, *lookup))).read_bytes(), type=list[Listing])
        with suppress(OSError, NewswatchError, IndexError):  # version 0.1.0 kept the whole guide
            document = xmltv.XmltvDocument(self._kept(source).read_bytes())
            return document.listings(document.ids(lookup.names)[-1], lookup.zone, Flaws()) or None
        return None

    def _kept(self, key: str) -> Path:
        return self._host.data / "guides" / hashlib.sha256(key.encode()).hexdigest()[:16]

    def _fetch(self, source: str) -> bytes:
        if source.startswith("/"):
            with Path(source).open("rb") as file:
                return file.read(xmltv.MAX_BYTES + 1)
        site = Site(source, str(self._host.certificates or ""))
        return site.read(site.address, xmltv.MAX_BYTES, within_s=DOWNLOAD_S)[1]


def _end(listings: list[Listing]) -> int:
    return max((listing.end for listing in listings), default=0)


def _not_listed(document: xmltv.XmltvDocument, names: tuple[str, ...]) -> str:
    known = {name.casefold(): name for name in document.names}
    nearest = [known[name] for name in difflib.get_close_matches(names[-1].casefold(), known, n=1)]
    hint = f", such as {nearest[0]!r}" if nearest else ""
    return f"the guide lists nothing for {' or '.join(names)}; set guide.channel to its id or name there{hint}"


def _modified(source: str) -> float:
    return Path(source).stat().st_mtime if source.startswith("/") and Path(source).exists() else 0
