"""What the capture and live processes say of themselves. It is in files, so that it can tell of a lost database."""

from pathlib import Path
from typing import TypeVar

import msgspec

from appliance.capture.tape import now
from appliance.files import replacing

STALE_MS = 15_000


class Report(msgspec.Struct, frozen=True):
    written: int = 0
    stalled: list[str] = []  # loops that have stopped making progress
    problems: list[str] = []
    channels: dict[str, list[str]] = {}  # problems by channel

    @property
    def fresh(self) -> bool:
        return abs(now() - self.written) < STALE_MS


class Capture(Report, frozen=True):
    version: int = 0  # of the channels that are being recorded


class Live(Report, frozen=True):
    workers: int = 0  # boxes alive
    cores: int = 0
    queue_age_s: float = 0
    passes: int = 0
    stages: dict[str, float] = {}  # seconds spent in each


Kind = TypeVar("Kind", bound=Report)


def write(data: Path, report: Report) -> None:
    with replacing(data / f"{type(report).__name__.lower()}.json") as draft:
        draft.write_bytes(msgspec.json.encode(report))


def read(data: Path, kind: type[Kind]) -> Kind:
    try:
        return msgspec.json.decode((data / f"{kind.__name__.lower()}.json").read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return kind()
