"""What a recorder is told. It reads no settings itself, which keeps it small."""

from typing import TYPE_CHECKING

from msgspec import Struct

from appliance.languages import codes

if TYPE_CHECKING:
    from appliance.config import Settings
    from appliance.config.channels import Channel


class BoardInput(Struct, frozen=True):
    """One half of a capture board."""

    driver: str
    name: str
    options: dict[str, str]
    aspect: str | None = None


class Source(Struct, frozen=True):
    address: str
    service: str | None = None
    track: str | None = None
    command: tuple[str, ...] = ()
    board: tuple[BoardInput, ...] = ()  # the sound, then any picture
    certificates: str | None = None
    languages: tuple[str, ...] = ()

    @classmethod
    def of(cls, channel: "Channel", host: "Settings") -> "Source":
        """Devices and commands are looked up in the host's settings: a channel only names them."""
        kind, _, name = channel.source.partition(":")
        board = []
        if kind == "device":
            device = host.devices[name]
            board.append(BoardInput(device.audio_driver, device.audio, device.audio_options))
            if device.video:
                board.append(BoardInput(device.video_driver, device.video, device.video_options, device.aspect))
        command = host.commands[name] if kind == "command" else ()
        certificates = str(host.certificates) if host.certificates else None
        languages = codes(channel.language)
        return cls(channel.source, channel.service, channel.track, command, tuple(board), certificates, languages)


class Order(Struct, frozen=True):
    """A channel's source, and the intervals in which to record it."""

    source: Source
    windows: tuple[tuple[int, int], ...]


class Assignment(Struct, frozen=True):
    """One recorder's job. Whatever is missing from `since` on is a gap."""

    data: str
    channel: str
    source: Source
    since: int
