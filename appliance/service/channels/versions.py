"""The one home of the channels' settings. The host's file, the web page and the API each add a version."""

import functools
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import filelock
import yaml

from appliance.config import Settings, comments
from appliance.config.channels import Channel
from appliance.config.loader import parse, read_channels, read_stored, text_of, write_channels
from appliance.errors import NewswatchError
from appliance.service import setup
from appliance.service.archive import models as archive
from appliance.service.channels.models import Version

_read = functools.lru_cache(4)(read_stored)
_parse = functools.lru_cache(2)(parse)


class InForce(NamedTuple):
    number: int
    channels: dict[str, Channel]
    refused: dict[str, str]  # channels that the host no longer allows, and why


def in_force(host: Settings | None = None) -> InForce:
    """The latest version. An edit of the host's file counts at once, even with no capture running to adopt it."""
    host = host or setup.host()
    number, channels = _latest()
    if edited := reread(host):
        host, channels = edited, _merged(channels, edited)
    refused = {name: f"{key}: {why}" for name, key, why in host.refusals(channels)}
    return InForce(number, {name: channel for name, channel in channels.items() if name not in refused}, refused)


def settings(name: str) -> Channel | None:
    """Those of one channel. One that is gone keeps its last, so that its recordings are still read rightly."""
    if channel := in_force().channels.get(name):
        return channel
    heading = yaml.safe_dump({name: {}}).removesuffix(" {}\n")  # quoted, if it looks like a number
    texts = Version.objects.filter(text__contains=f"\n  {heading}\n").values_list("text", flat=True)
    last = _read(texts.last() or "").get(name)
    return last and last.model_copy(update={"jingles": None, "vocabulary": None})  # the host may no longer allow them


def reread(host: Settings) -> Settings | None:
    """The host's file as it now stands, if there is one and a running appliance would accept it."""
    with suppress(NewswatchError):
        if host.file and (edited := _parse(text_of(host.file), host.file)).data == host.data:
            return edited
    return None


def propose(text: str, host: Settings, origin: Version.Origin, author: str, note: str = "") -> Version:
    """A change from afar, or an earlier version's text to roll back to. Faults are raised with their lines."""
    return _add(read_channels(text, host), origin, author, note, commented=text)


def adopt(host: Settings) -> None:
    """The file adds a version only when its own channels have changed, so a restart undoes nobody's work."""
    if host.file and host.channels != _filed():
        with lock(host):
            channels = _merged(_latest()[1], host)
            latest = Version.objects.values_list("text", flat=True).last() or ""
            _add(channels, Version.Origin.FILE, str(host.file), filed=write_channels(host.channels), commented=latest)


def titles() -> dict[str, str]:
    """By name, every channel that is in the settings or in the archive."""
    return {name: name for name in _latest()[1]} | {row.name: str(row) for row in archive.Channel.objects.all()}


def lock(host: Settings) -> filelock.BaseFileLock:
    """Held from reading the latest version to adding the next."""
    return filelock.FileLock(host.data / ".lineup.lock")


def _latest() -> tuple[int, dict[str, Channel]]:
    number, text = Version.objects.values_list("id", "text").last() or (0, "")
    return number, _read(text)


def _filed() -> dict[str, Channel]:
    return _read(Version.objects.filter(origin=Version.Origin.FILE).values_list("filed", flat=True).last() or "")


def _merged(latest: Mapping[str, Channel], host: Settings) -> dict[str, Channel]:
    """The latest channels, but for those that have been added, edited or removed in the file."""
    before = _filed()
    removed = before.keys() - host.channels.keys()
    edited = {name: channel for name, channel in host.channels.items() if channel != before.get(name)}
    return {name: channel for name, channel in latest.items() if name not in removed} | edited


def _add(
    channels: Mapping[str, Channel],
    origin: Version.Origin,
    author: str,
    note: str = "",
    filed: str = "",
    commented: str = "",
) -> Version:
    """With the comments of the text `commented`."""
    text = comments.put(comments.read(commented), write_channels(channels))
    _read(text)  # the file's channels and the others may together be too many
    return Version.objects.create(text=text, filed=filed, origin=origin, author=author[:300], note=note[:300])
