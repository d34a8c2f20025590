"""The settings that are versioned in the database: channels and their schedules."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from appliance.config.section import Section
from appliance.config.values import Days, Label, Languages, LocalPath, Name, Period, TimeOfDay, Zone, locate

STREAMS = ("udp", "rtp", "http", "https")
MAX_CHANNELS = 500


def _address(text: str, schemes: tuple[str, ...], info: ValidationInfo) -> str:
    """A network address with one of the schemes, or else a local path."""
    if re.fullmatch(r"@?(\d+(\.\d+){3}|localhost):\d+", text):
        raise ValueError(f"say what kind of address it is, as in {schemes[0]}://{text}")
    if not re.match(r"[a-zA-Z][\w+,-]*:", text):
        return str(locate(Path(text), info))
    try:
        parts = urlsplit(text)
        has_port = parts.port is not None
    except ValueError:
        raise ValueError("this is not a valid address; write a password's / ? and # as %2F %3F and %23") from None
    if parts.scheme not in schemes or not parts.netloc or re.search(r"\s", text):
        raise ValueError(f"an address has no spaces and starts with {', '.join(f'{name}://' for name in schemes)}")
    if parts.scheme in ("udp", "rtp") and not has_port:
        raise ValueError("give the port, as in udp://239.0.0.1:1234")
    return parts.scheme + text[len(parts.scheme) :]


class Guide(Section):
    source: str = Field(min_length=1, max_length=2000, repr=False)
    """An XMLTV file or an http(s) address, packed or not."""
    channel: Label | None = None
    """The channel's id or display name in the guide. By default, its name or title here."""
    zone: Zone | None = None
    """Read the guide's times in this zone, whatever offsets it gives."""

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: str, info: ValidationInfo) -> str:
        return _address(source, ("http", "https"), info)


class Rule(Section):
    """A programme to record: every week if it has `at`, otherwise whenever the guide lists it."""

    title: Label | None = None
    """The name of a weekly programme, or words of a title in the guide. Case, accents and punctuation do not count."""
    category: Label | None = None
    """Words of a category in the guide."""
    at: TimeOfDay | None = None
    """When a weekly programme starts, in the channel's zone."""
    length: Annotated[Period, Field(gt=timedelta(), le=timedelta(days=1))] = timedelta(hours=1)
    """How long a weekly programme lasts."""
    days: Days = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
    """The days on which it is recorded."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at is not None and (self.category or not self.title):
            raise ValueError("a weekly programme has a title and no category")
        if self.at is None and "length" in self.model_fields_set:
            raise ValueError("give the time at which it starts, as in at: 20:00")
        if not (self.title or self.category):
            raise ValueError("give a title or a category")
        return self


Margin = Annotated[Period, Field(le=timedelta(hours=12))]


class Margins(Section):
    before: Margin = timedelta(minutes=1)
    """Recording starts this long before a programme is due."""
    after: Margin = timedelta(minutes=20)
    """Recording goes on this long after it should end."""
    limit: Margin = timedelta(hours=1)
    """With jingles: how long after that planned end to wait for the closing one."""


class Channel(Section):
    source: str = Field(min_length=1, max_length=2000, repr=False)
    """A udp, rtp, http or https address, device:NAME, command:NAME, or a folder to watch."""
    language: Languages = "pt"
    """The code of what is spoken, such as pt or en-us; a list, such as [gl, es]; or auto."""
    title: Label | None = None
    """The name that subscribers see."""
    paused: bool = False
    """Keep the settings, but record nothing."""
    service: Label | None = None
    """The number or name of the service in a multiplex."""
    track: Label | None = None
    """The audio track's number or language, or left or right for one side. By default the channel's language."""
    shots: bool = True
    """Look for cuts in the picture, which help to find stories but cost processor time."""
    screen: bool = True
    """Read the text in the picture, and the broadcaster's subtitles."""
    zone: Zone | None = None
    """The time zone of weekly programmes, such as Europe/Lisbon."""
    guide: Guide | None = None
    """An XMLTV address or file, or the section below."""
    programmes: tuple[Rule, ...] = Field(default=(), max_length=200)
    """What to record. With none, the channel is monitored all day."""
    margins: Margins = Margins()
    jingles: LocalPath | None = None
    """A folder of samples whose names start with opening, closing, filler or break."""
    vocabulary: LocalPath | None = None
    """A file of names and phrases, one a line."""

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: str, info: ValidationInfo) -> str:
        if source.startswith(("device:", "command:")):
            return source
        if source.startswith("/dev/"):
            raise ValueError("describe the board under devices, and write device:NAME here")
        return _address(source, STREAMS, info)

    @field_validator("guide", mode="before", json_schema_input_type=Guide | str | None)
    @classmethod
    def _guide_by_address(cls, guide: object) -> object:
        return {"source": guide} if isinstance(guide, str) else guide

    @model_validator(mode="after")
    def _check_schedule(self) -> Self:
        if any(rule.at is not None for rule in self.programmes) and not self.zone:
            raise ValueError("weekly programmes need the channel's zone, such as zone: Europe/Lisbon")
        if any(rule.at is None for rule in self.programmes) and not self.guide:
            raise ValueError("a programme with no time (at) is looked up in the guide, and the channel has none")
        return self

    @property
    def folder(self) -> Path | None:
        """The watched folder, if that is the source."""
        return Path(self.source) if self.source.startswith("/") else None

    @property
    def listener(self) -> tuple[int | None, str] | None:
        """The port on which it listens for unicast, if it does, and the interface, which is empty for all."""
        if self.paused or not self.source.startswith(("udp:", "rtp:")):
            return None
        parts = urlsplit(self.source)
        with suppress(ValueError):
            if ip_address(parts.hostname or "").is_multicast:
                return None
        return parts.port, parse_qs(parts.query).get("localaddr", [""])[-1]

    def paths(self) -> dict[str, Path]:
        """Everything on this machine that the channel reads, by the key that names it."""
        guide = Path(self.guide.source) if self.guide and self.guide.source.startswith("/") else None
        named = {"source": self.folder, "guide": guide, "jingles": self.jingles, "vocabulary": self.vocabulary}
        return {key: path for key, path in named.items() if path}


def port_clashes(channels: Mapping[str, Channel]) -> Iterator[tuple[str, str]]:
    """A unicast datagram reaches only one listener. Gives each channel whose port an earlier one has, and why."""
    taken: dict[int | None, list[tuple[str, str]]] = {}
    for name, channel in channels.items():
        if listener := channel.listener:
            port, interface = listener
            earlier = taken.setdefault(port, [])
            if others := [other for other, its in earlier if its == interface or "" in (its, interface)]:
                yield name, f"{others[0]} listens on this port already; use another port, or multicast"
            earlier.append((name, interface))


class Lineup(Section):
    """The part of the settings that may be changed from afar."""

    channels: dict[Name, Channel] = Field(default={}, max_length=MAX_CHANNELS)
    """The channels, by a short name of letters, digits and . _ + -"""
