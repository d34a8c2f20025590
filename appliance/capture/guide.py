"""Keeping each channel's guide fresh. A bad or unreachable guide never replaces the last good one."""

import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path

from msgspec import Struct

from appliance.capture import xmltv
from appliance.capture.web import Site
from appliance.config import Settings
from appliance.config.channels import Channel, Guide
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.redaction import redact

log = logging.getLogger(__name__)

REFRESH_S = 24 * 3600
RETRY_S = 15 * 60
DOWNLOAD_S = 120


class Listed(Struct, frozen=True):
    """What the guide says of one channel. `listings` is None while there has never been a good one."""

    listings: list[xmltv.Listing] | None = None
    problem: str = ""


class _Reading(Struct, frozen=True):
    listings: xmltv.Listings | None
    problem: str
    due: float
    modified: float


class Guides:
    def __init__(self, host: Settings) -> None:
        self._host = host
        self._readings: dict[tuple[str, str | None, frozenset[str]], _Reading] = {}

    def listed(self, channels: Mapping[str, Channel]) -> dict[str, Listed]:
        """By channel. A guide is read once for all who share it, and again only when it is due or has changed."""
        aliases: dict[tuple[str, str | None], dict[str, list[str]]] = defaultdict(dict)
        for name, channel in channels.items():
            if (guide := channel.guide) and not channel.paused:
                aliases[guide.source, guide.zone][name] = _aliases(name, channel, guide)
        readings = {}
        listed: dict[str, Listed] = {}
        for (source, zone), sharers in aliases.items():
            key = (source, zone, frozenset(alias for names in sharers.values() for alias in names))
            reading = self._readings.get(key)
            if not reading or reading.due < time.time() or reading.modified != _modified(source):
                reading = self._read(*key)
            readings[key] = reading
            listed |= {name: _of_channel(reading, names) for name, names in sharers.items()}
        self._readings = readings
        return listed

    def _read(self, source: str, zone: str | None, names: frozenset[str]) -> _Reading:
        kept = self._host.data / "guides" / hashlib.sha256(source.encode()).hexdigest()[:16]
        modified = _modified(source)
        try:
            data = self._fetch(source)
            listings = xmltv.read(data, names, zone)
            if not listings.channels and (earlier := _last_good(kept, names, zone)) and earlier.channels:
                raise NewswatchError("it no longer lists any of our channels")
            kept.parent.mkdir(parents=True, exist_ok=True)
            with replacing(kept) as draft:
                draft.write_bytes(data)
        except (NewswatchError, OSError, HTTPException, ValueError) as error:
            problem = redact(f"the guide {source} could not be read: {error}")
            log.warning("%s", problem)
            return _Reading(_last_good(kept, names, zone), problem, time.time() + RETRY_S, modified)
        problem = f"bad entries skipped in the guide: {listings.skipped}" if listings.skipped else ""
        return _Reading(listings, problem, time.time() + REFRESH_S, modified)

    def _fetch(self, source: str) -> bytes:
        if source.startswith("/"):
            with Path(source).open("rb") as file:
                return file.read(xmltv.MAX_BYTES + 1)
        site = Site(source, str(self._host.certificates or ""))
        data, deadline = bytearray(), time.monotonic() + DOWNLOAD_S
        with site.get(site.address) as response:
            while len(data) <= xmltv.MAX_BYTES and (chunk := response.read1(1 << 20)):
                data += chunk
                if time.monotonic() > deadline:
                    raise NewswatchError(f"the download took more than {DOWNLOAD_S} s")
        return bytes(data)


def _aliases(name: str, channel: Channel, guide: Guide) -> list[str]:
    return [guide.channel] if guide.channel else list(dict.fromkeys([name, channel.title or name]))


def _of_channel(reading: _Reading, names: list[str]) -> Listed:
    if reading.listings is None:
        return Listed(None, reading.problem)
    for name in names:
        if name in reading.listings.channels:
            return Listed(reading.listings.channels[name], reading.problem)
    return Listed(None, f"the guide lists nothing for {' or '.join(names)}; set guide.channel to its id there")


def _last_good(kept: Path, names: frozenset[str], zone: str | None) -> xmltv.Listings | None:
    try:
        return xmltv.read(kept.read_bytes(), names, zone)
    except (NewswatchError, OSError):
        return None


def _modified(source: str) -> float:
    return Path(source).stat().st_mtime if source.startswith("/") and Path(source).exists() else 0
