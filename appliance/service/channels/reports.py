"""What the capture and live processes say of themselves. It is in files, so that it can tell of a lost database."""

from collections.abc import Iterable, Mapping
from itertools import count, takewhile
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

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
    loops: int = 1  # that share the channels, each with a report of its own


Kind = TypeVar("Kind", bound=Report)


def write(data: Path, report: Report, number: int = 1) -> None:
    with replacing(_path(data, type(report), number)) as draft:
        draft.write_bytes(msgspec.json.encode(report))


def read(data: Path, kind: type[Kind]) -> Kind:
    """That of the live loops speaks for them all, and is fresh only if each of theirs is."""
    first = read_one(data, kind, 1)
    if not isinstance(first, Live):
        return first
    each: list[Live] = [first, *(read_one(data, Live, number) for number in range(2, first.loops + 1))]
    # The seconds of a loop that is no longer wanted still count, or the metrics' totals would fall.
    former = takewhile(attrgetter("stages"), (read_one(data, Live, number) for number in count(first.loops + 1)))
    return replace(
        first,
        written=min(report.written for report in each),
        stalled=list(dict.fromkeys(loop for report in each for loop in report.stalled)),
        problems=list(dict.fromkeys(problem for report in each for problem in report.problems)),
        channels=by_channel(report.channels for report in each),
        queue_age_s=max(report.queue_age_s for report in each),
        passes=sum(report.passes for report in each),
        stages=summed(report.stages for report in (*each, *former)),
    )


def read_one(data: Path, kind: type[Kind], number: int) -> Kind:
    try:
        return msgspec.json.decode(_path(data, kind, number).read_bytes(), type=kind)
    except (FileNotFoundError, PermissionError, msgspec.DecodeError):
        return kind()


def by_channel(problems: Iterable[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    """Each problem once."""
    joined: dict[str, list[str]] = {}
    for some in problems:
        joined |= {name: list(dict.fromkeys(joined.get(name, []) + found)) for name, found in some.items() if found}
    return joined


def summed(stages: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for some in stages:
        total |= {stage: total.get(stage, 0) + seconds for stage, seconds in some.items()}
    return total


def _path(data: Path, kind: type[Report], number: int) -> Path:
    name = kind.__name__.lower()
    return data / (f"{name}.json" if number == 1 else f"{name}-{number}.json")
