"""Channels are versioned in the database. The file, the web page and the API each add a version."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.config.reading import read_channels, read_stored, write_channels
from appliance.service.channels.models import Version


class InForce(NamedTuple):
    number: int
    channels: dict[str, Channel]
    refused: dict[str, str]  # channels that the host no longer allows, and why


def in_force(host: Settings) -> InForce:
    number, text = Version.objects.values_list("id", "text").last() or (0, "")
    channels = _read(text)
    refused = {name: f"{key}: {why}" for name, key, why in host.refusals(channels)}
    return InForce(number, {name: channel for name, channel in channels.items() if name not in refused}, refused)


def propose(text: str, host: Settings, origin: Version.Origin, author: str, note: str = "") -> Version:
    """A change from afar, or an earlier version's text to roll back to. Faults are raised with their lines."""
    return _add(read_channels(text, host), origin, author, note)


def adopt(host: Settings) -> None:
    """The file adds a version only when its own channels have changed, so a restart undoes nobody's work."""
    if _file_has_changed(host):
        _add(host.channels, Version.Origin.FILE, str(host.file))


def upcoming(host: Settings) -> dict[str, Channel]:
    """What will be in force once the file has been adopted."""
    return host.channels if _file_has_changed(host) else in_force(host).channels


def _file_has_changed(host: Settings) -> bool:
    last = Version.objects.filter(origin=Version.Origin.FILE).last()
    return bool(host.file) and host.channels != _read(last.text if last else "")


def _add(channels: Mapping[str, Channel], origin: Version.Origin, author: str, note: str = "") -> Version:
    return Version.objects.create(text=write_channels(channels), origin=origin, author=author[:300], note=note[:300])


_read = functools.lru_cache(4)(read_stored)
