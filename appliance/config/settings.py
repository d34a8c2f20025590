"""The settings file as a whole."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import Field, PrivateAttr

from appliance import processor
from appliance.config.channels import Channel, Lineup
from appliance.config.host import Device, Metrics, Retention
from appliance.config.service import ServiceSettings
from appliance.config.values import LocalPath, Name


class Settings(ServiceSettings, Lineup):
    data: LocalPath = Field(default_factory=lambda: platformdirs.user_data_path("newswatch"))
    """The folder for the database, the media and unsent mail."""
    metrics: Metrics = Metrics()
    broker: str | None = Field(
        default_factory=lambda: os.environ.get("NEWSWATCH_BROKER") or None,
        validate_default=True,
        pattern=r"^rediss?://\S+$",
        repr=False,
    )
    """A redis:// or rediss:// address of Valkey or Redis. With it, processing boxes take the heavy steps.
    By default, the variable NEWSWATCH_BROKER."""
    threads: int = Field(default_factory=processor.cores, ge=1, le=1024)
    """How many cores run heavy steps on this machine. By default, all."""
    loops: int | None = Field(default=None, ge=1, le=256)
    """How many live loops share the channels. By default, one for every 20 channels, as far as there are cores."""
    vocabulary: LocalPath | None = None
    """A file of names and phrases, for channels that name none."""
    thesaurus: LocalPath | None = None
    """The site's own thesaurus, as a table or SKOS. By default, IPTC Media Topics."""
    retention: Retention = Retention()
    devices: dict[Name, Device] = {}
    """Capture boards, which channels name as device:NAME."""
    commands: dict[Name, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default={}, repr=False)
    """Programs, with their arguments, that write a transport stream. Channels name them as command:NAME."""
    folders: tuple[LocalPath, ...] = ()
    """Where channels that are set from afar may read: watched folders, guides, jingles and vocabularies."""
    drop_folders: tuple[LocalPath, ...] = ()
    """Where profiles may put clips and their EBUCore, for an asset manager."""
    certificates: LocalPath | None = None
    """A PEM file of the authorities to trust for https sources and guides, in place of Mozilla's list.
    Mail, webhooks and sign-on trust them beside the system's."""

    _file: Path | None = PrivateAttr(None)

    @property
    def file(self) -> Path | None:
        """Where these settings were read."""
        return self._file

    def refusals(self, channels: Mapping[str, Channel]) -> Iterator[tuple[str, str, str]]:
        """What this host does not allow of the channels: (channel, key, why). Its own file's paths are allowed."""
        folders = [folder.resolve() for folder in self.folders]
        own = {(key, path) for channel in self.channels.values() for key, path in channel.paths().items()}
        for name, channel in channels.items():
            kind, _, target = channel.source.partition(":")
            known = {"device": self.devices.keys(), "command": self.commands.keys()}.get(kind)
            if known is not None and target not in known:
                yield name, "source", f"the host's settings file has no such entry under {kind}s"
            for key, path in channel.paths().items():
                if (key, path) not in own and not any(path.resolve().is_relative_to(folder) for folder in folders):
                    yield name, key, "this path is outside the folders that the host's settings file allows"
