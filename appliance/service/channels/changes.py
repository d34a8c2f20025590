"""Every change from afar. Secrets go out as *** and, where the address comes back unchanged, are put in again."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import yaml
from django.utils.translation import gettext as _

from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.config.document import YamlDocument
from appliance.config.loader import read_channels, read_stored, write_channels
from appliance.errors import NewswatchError
from appliance.redaction import HIDDEN, redact
from appliance.service.channels import jobs, reports, versions
from appliance.service.channels.models import Version
from appliance.service.setup import host

FILE_KEYS = ("jingles", "vocabulary")


class ChangeRefused(NewswatchError):
    """Nothing was changed. Each line of the message is a fault."""


class StaleChange(ChangeRefused):
    """Somebody else changed the channels after these were read."""


class Author(NamedTuple):
    name: str
    origin: Version.Origin


def latest() -> Version:
    return Version.objects.last() or Version(id=0, text="")


def applied() -> int | None:
    """The version that is being recorded, if capture is running."""
    report = reports.read(host().data, reports.Capture)
    return report.version if report.fresh else None


def shown(version: Version) -> dict[str, Channel]:
    return {name: _with_addresses(c, *map(redact, _addresses(c))) for name, c in read_stored(version.text).items()}


def difference(before: str, after: str) -> list[str]:
    """Between two stored texts. A new secret shows as a changed line, with neither of the two in it."""
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=4)
    return ["…" if line.startswith("@@") else redact(line) for line in list(lines)[3:]]


def preview(text: str, name: str = "settings") -> list[str]:
    with _changing(None):
        return difference(latest().text, write_channels(_read(text, name)))


def replace_all(text: str, author: Author, note: str = "", base: int | None = None, name: str = "settings") -> Version:
    with _changing(base):
        return _adopt(_read(text, name), author, note)


def change_one(
    name: str, changes: Mapping[str, Any] | None, author: Author, note: str = "", base: int | None = None
) -> Version:
    """Adds the channel or sets some of its keys, None being the default. With no changes at all, removes it."""
    with _changing(base):
        values = yaml.safe_load(write_channels(shown(latest())))["channels"]
        if changes is None:
            values.pop(name, None)
        else:
            values[name] = {**values.get(name, {}), **changes}
        try:
            channels = _read(json.dumps({"channels": values}, ensure_ascii=False))
        except NewswatchError as error:  # its lines are those of a text that nobody sees
            raise NewswatchError(re.sub(r"(?m)^settings(, line \d+)?: (channels\.)?", "", str(error))) from None
        return _adopt(channels, author, note)


def roll_back(version: Version, author: Author, note: str = "", base: int | None = None) -> Version:
    """As a new version, so the history stays whole. The host must still allow what the old one names."""
    with _changing(base):
        channels = read_channels(version.text, _host(), f"version {version.pk}")
        _check_jobs(channels, YamlDocument(version.text, f"version {version.pk}"))
        return _adopt(channels, author, note or _("Back to version %(number)d") % {"number": version.pk})


@contextmanager
def _changing(base: int | None) -> Iterator[None]:
    with versions.lock(host()):
        if base is not None and base != (last := latest()).pk:
            text = _("%(author)s has changed the channels meanwhile: version %(number)d is the latest.")
            raise StaleChange(text % {"author": last.author, "number": last.pk})
        try:
            yield
        except NewswatchError as error:
            raise ChangeRefused(redact(str(error))) from None


def _read(text: str, name: str = "settings") -> dict[str, Channel]:
    """The channels that a text would put in force. Faults are raised with their lines."""
    document = YamlDocument(text, name)
    for key in document.values if isinstance(document.values, dict) else ():
        if key != "channels" and key in Settings.model_fields:
            raise NewswatchError(document.fault((key,), _("only the host's own file can set this; leave it out")))
    channels, before = read_channels(text, _host(), name), read_stored(latest().text)
    if "channels" not in document.values:
        raise NewswatchError(document.fault(("channels",), _("this is required; to remove them all, write {}")))
    for label, channel in channels.items():
        known = _addresses(before[label]) if label in before else []
        # Each against its own predecessor: a source and a guide may look alike once their secrets are hidden.
        pairs = zip(_addresses(channel), [*known, "", ""], strict=False)
        whole = [old if redact(old) == new else new for new, old in pairs]
        for key, address in zip(("source", "guide"), whole, strict=False):
            if HIDDEN in address and address not in known:
                cause = _("the address has changed, so write it in full, with no ***")
                raise NewswatchError(document.fault(("channels", label, key), cause))
        channels[label] = _with_addresses(channel, *whole)
    _check_ports(channels, before, document)
    _check_jobs(channels, document)
    return channels


def _check_ports(channels: Mapping[str, Channel], before: Mapping[str, Channel], document: YamlDocument) -> None:
    """A unicast datagram reaches only one listener. A clash that was there already stops no other change."""
    ports = {name: port for name, channel in channels.items() if (port := _unicast_port(channel))}
    for name, port in ports.items():
        others = [other for other in ports if other != name and ports[other] == port]
        if others and (name not in before or _unicast_port(before[name]) != port):
            cause = _("%(channel)s listens on this port already; use another port, or multicast")
            raise NewswatchError(document.fault(("channels", name, "source"), cause % {"channel": others[0]}))


def _unicast_port(channel: Channel) -> tuple[int | None, list[str] | None] | None:
    """With its interface, if the channel listens on one."""
    if channel.paused or not channel.source.startswith(("udp:", "rtp:")):
        return None
    parts = urlsplit(channel.source)
    with suppress(ValueError):
        if ip_address(parts.hostname or "").is_multicast:
            return None
    return parts.port, parse_qs(parts.query).get("localaddr")


def _check_jobs(channels: Mapping[str, Channel], document: YamlDocument) -> None:
    """Only the keys that change: a file that has gone missing since must not stand in the way of other changes."""
    before = read_stored(latest().text)
    for name, channel in channels.items():
        changed = [
            key for key in FILE_KEYS if getattr(channel, key) not in (None, getattr(before.get(name), key, None))
        ]
        problems = jobs.build(name, channel).problems if changed else {}
        if faults := [document.fault(("channels", name, key), problems[key]) for key in changed if key in problems]:
            raise NewswatchError("\n".join(faults))


def _adopt(channels: Mapping[str, Channel], author: Author, note: str) -> Version:
    if channels == read_stored((last := latest()).text):
        return last
    return versions.propose(write_channels(channels), _host(), author.origin, author.name, redact(note))


def _host() -> Settings:
    """As its file now stands, so that a folder or a device that was just allowed needs no restart."""
    return versions.reread(host()) or host()


def _addresses(channel: Channel) -> list[str]:
    return [channel.source, *([channel.guide.source] if channel.guide else [])]


def _with_addresses(channel: Channel, source: str, guide: str = "") -> Channel:
    listed = channel.guide and channel.guide.model_copy(update={"source": guide})
    return channel.model_copy(update={"source": source, "guide": listed})
