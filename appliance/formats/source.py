"""What an export says of where its timeline came from."""

from datetime import datetime
from typing import NamedTuple


class Broadcast(NamedTuple):
    """Where and when something in the archive aired."""

    channel: str  # its name in addresses and settings
    channel_title: str
    programme: str | None
    aired: datetime  # the timeline's zero, with its zone
    url: str
    house_id: str | None = None

    def fields(self) -> dict[str, str]:
        """Those that are known."""
        values = self._asdict() | {"aired": self.aired.isoformat(timespec="milliseconds")}
        return {name: value for name, value in values.items() if value}

    def lines(self) -> list[str]:
        """For a format that has room only for a comment."""
        labelled = {
            "Channel": self.channel_title,
            "Programme": self.programme,
            "Aired": self.aired.isoformat(timespec="seconds"),
            "House id": self.house_id,
            "Link": self.url,
        }
        return [f"{label}: {' '.join(value.split())}" for label, value in labelled.items() if value]


class Source(NamedTuple):
    name: str  # of the media file; empty if there is none
    broadcast: Broadcast | None = None
