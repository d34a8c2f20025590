"""Channels are versioned in the database. The file, the web page and the API each add a version."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import filelock

from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.config.loader import read_channels, read_stored, write_channels
from appliance.service.channels.models import Version


class InForce(NamedTuple):
    number: int
    channels: dict[str, Channel]
    refused: dict[str, str]  # channels that the host no longer allows, and why


def in_force(host: Settings) -> InForce:
    number, channels = _latest()
    return InForce(number, *_allowed(channels, host))


def propose(text: str, host: Settings, origin: Version.Origin, author: str, note: str = "") -> Version:
    """A change from afar, or an earlier version's text to roll back to. Faults are raised with their lines."""
    return _add(read_channels(text, host), origin, author, note)


def adopt(host: Settings) -> None:
    """The file adds a version only when its own channels have changed, so a restart undoes nobody's work."""
    if host.file and host.channels != _filed():
        with alone(host):
            _add(_merged(host), Version.Origin.FILE, str(host.file), filed=write_channels(host.channels))


def alone(host: Settings) -> filelock.BaseFileLock:
    """Held from reading the latest version to adding the next."""
    return filelock.FileLock(host.data / ".lineup.lock")


def upcoming(host: Settings) -> dict[str, Channel]:
    """What will be in force once the file has been adopted."""
    channels = _merged(host) if host.file else _latest()[1]
    return _allowed(channels, host)[0]


def _latest() -> tuple[int, dict[str, Channel]]:
    number, text = Version.objects.values_list("id", "text").last() or (0, "")
    return number, _read(text)


def _allowed(channels: Mapping[str, Channel], host: Settings) -> tuple[dict[str, Channel], dict[str, str]]:
    refused = {name: f"{key}: {why}" for name, key, why in host.refusals(channels)}
    return {name: channel for name, channel in channels.items() if name not in refused}, refused


def _filed() -> dict[str, Channel]:
    return _read(Version.objects.filter(origin=Version.Origin.FILE).values_list("filed", flat=True).last() or "")


def _merged(host: Settings) -> dict[str, Channel]:
    """The latest channels, but for those that have been added, edited or removed in the file."""
    before = _filed()
    removed = before.keys() - host.channels.keys()
    edited = {name: channel for name, channel in host.channels.items() if channel != before.get(name)}
    return {name: channel for name, channel in _latest()[1].items() if name not in removed} | edited


def _add(
    channels: Mapping[str, Channel], origin: Version.Origin, author: str, note: str = "", filed: str = ""
) -> Version:
    _read(text := write_channels(channels))  # the file's channels and the others may together be too many
    return Version.objects.create(text=text, filed=filed, origin=origin, author=author[:300], note=note[:300])


_read = functools.lru_cache(4)(read_stored)
