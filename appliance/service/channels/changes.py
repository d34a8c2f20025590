"""Every change from afar. Secrets go out as *** and, where the address comes back unchanged, are put in again."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml
from django.utils.translation import gettext as _

from appliance.config import Settings, comments
from appliance.config.channels import Channel, port_clashes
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


def text_of(version: Version) -> str:
    """As it is shown: with its comments, and without its secrets."""
    return _written(shown(version), version.text)


def summary(before: str, after: str) -> list[str]:
    """In a few words, what one stored text changes of another."""
    old, new = ((yaml.load(text, yaml.CBaseLoader) or {}).get("channels", {}) for text in (before, after))
    lines = []
    if added := [name for name in new if name not in old]:
        lines.append(_("Added: %(names)s") % {"names": ", ".join(added)})
    if removed := [name for name in old if name not in new]:
        lines.append(_("Removed: %(names)s") % {"names": ", ".join(removed)})
    for name in filter(old.__contains__, new):
        if keys := [key for key in old[name] | new[name] if old[name].get(key) != new[name].get(key)]:
            lines.append(f"{name}: {', '.join(keys)}")
    return lines or ([_("Comments only")] if before != after else [])


def difference(before: str, after: str) -> list[str]:
    """Between two stored texts. A new secret shows as a changed line, with neither of the two in it."""
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=4)
    return ["…" if line.startswith("@@") else redact(line) for line in list(lines)[3:]]


def preview(text: str, name: str = "settings") -> list[str]:
    with _changing(None):
        return difference(latest().text, _written(_read(text, name), text))


def replace_all(text: str, author: Author, note: str = "", base: int | None = None, name: str = "settings") -> Version:
    with _changing(base):
        return _adopt(_read(text, name), text, author, note)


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
        return _adopt(channels, latest().text, author, note)


def roll_back(version: Version, author: Author, note: str = "", base: int | None = None) -> Version:
    """As a new version, so the history stays whole. The host must still allow what the old one names."""
    with _changing(base):
        channels = read_channels(version.text, _host(), f"version {version.pk}")
        _check_jobs(channels, YamlDocument(version.text, f"version {version.pk}"))
        return _adopt(channels, version.text, author, note or _("Back to version %(number)d") % {"number": version.pk})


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
    """A clash that was there already stops no other change."""
    moved = {name: one for name, one in channels.items() if name not in before or before[name].listener != one.listener}
    in_order = {name: one for name, one in channels.items() if name not in moved} | moved
    for name, why in port_clashes(in_order):
        if name in moved:
            raise NewswatchError(document.fault(("channels", name, "source"), why))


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


def _adopt(channels: Mapping[str, Channel], commented: str, author: Author, note: str) -> Version:
    """With the comments of another text."""
    text, last = _written(channels, commented), latest()
    if channels == read_stored(last.text) and set(comments.read(text)) == set(comments.read(last.text)):
        return last
    return versions.propose(text, _host(), author.origin, author.name, redact(note))


def _written(channels: Mapping[str, Channel], commented: str) -> str:
    return comments.put(comments.read(commented), write_channels(channels))


def _host() -> Settings:
    """As its file now stands, so that a folder or a device that was just allowed needs no restart."""
    return versions.reread(host()) or host()


def _addresses(channel: Channel) -> list[str]:
    return [channel.source, *([channel.guide.source] if channel.guide else [])]


def _with_addresses(channel: Channel, source: str, guide: str = "") -> Channel:
    listed = channel.guide and channel.guide.model_copy(update={"source": guide})
    return channel.model_copy(update={"source": source, "guide": listed})
