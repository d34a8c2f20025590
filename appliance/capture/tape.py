"""A channel's recording on disk: short segments named by their channel time, and the gaps between them.

    recordings/rtp1/20270102/2010/1798920600120-1798920604152.ts
    recordings/rtp1/gaps/20270102.jsonl
    recordings/rtp1/status.json

The names are the whole index, so the recorder needs no database and nothing can disagree with the disk.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from appliance import intervals
from appliance.capture.causes import NOT_RUNNING
from appliance.files import replacing

LONGEST_SEGMENT_MS = 20_000
END_OF_TIME = 10**13 - 1


def now() -> int:
    return time.time_ns() // 1_000_000


class TapeSegment(msgspec.Struct, frozen=True):
    """A transport stream that plays alone. Its times are those of its sound."""

    path: Path
    start: int
    end: int


class Gap(msgspec.Struct, frozen=True):
    start: int
    end: int
    reason: str


class Status(msgspec.Struct, frozen=True):
    """What the recorder last said."""

    state: Literal["stopped", "connecting", "recording", "down"] = "stopped"
    reason: str = ""  # why the source was last lost
    written: int = 0  # moves with every segment and every attempt to connect, so it stands still only in a hang
    last_byte: int = 0  # when sound last arrived
    end: int = 0  # where the last whole segment ends
    warning: str = ""  # the latest doubt about a recording that goes on


class Tape:
    def __init__(self, data: Path, channel: str) -> None:
        self.channel = channel
        self.folder = data / "recordings" / channel

    @classmethod
    def all(cls, data: Path) -> list["Tape"]:
        """Removed channels too: their recordings stay until they expire."""
        return [cls(data, name) for name in _names(data / "recordings")]

    def segments(self, start: int = 0, end: int = END_OF_TIME) -> list[TapeSegment]:
        return list(self.scan(start, end))

    def scan(self, start: int = 0, end: int = END_OF_TIME) -> Iterator[TapeSegment]:
        """The segments that overlap an interval, in order. Only the folders in that interval are listed."""
        first, last = _shelf(start - LONGEST_SEGMENT_MS), _shelf(end)
        for day in _names(self.folder):
            for shelf in _names(self.folder / day) if first[0] <= day <= last[0] else ():
                for name in _names(self.folder / day / shelf) if first <= (day, shelf) <= last else ():
                    begins, _, ends = name.removesuffix(".ts").partition("-")
                    if begins.isdecimal() and ends.isdecimal() and int(ends) > start and int(begins) < end:
                        yield TapeSegment(self.folder / day / shelf / name, int(begins), int(ends))

    def add(self, draft: Path, start: int, end: int) -> None:
        target = self.folder.joinpath(*_shelf(start), f"{start:013}-{end:013}.ts")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)

    def remove(self, segment: TapeSegment) -> None:
        segment.path.unlink(missing_ok=True)
        if _shelf(segment.start) < _shelf(now() - 2 * LONGEST_SEGMENT_MS):  # the recorder is done with this folder
            with suppress(OSError):
                segment.path.parent.rmdir()
                segment.path.parent.parent.rmdir()

    def holes(self, start: int, end: int, longer_than: int = 1000) -> list[Gap]:
        """What is missing of an interval, with the recorder's reasons where it left any."""
        gaps, status = self.gaps(start, end), self.status()
        holes: list[Gap] = []
        for begins, ends in intervals.gaps(intervals.spans_of(self.scan(start, end)), start, end):
            if ends - begins > longer_than:
                noted = [gap for gap in gaps if intervals.overlap(gap, begins, ends)]
                edges = [begins, *(gap.start for gap in noted[1:]), ends]
                unexplained = status.reason if status.reason and ends > status.end else NOT_RUNNING
                reasons = [gap.reason for gap in noted] or [unexplained]
                holes += map(Gap, edges, edges[1:], reasons)
        return holes

    def gaps(self, start: int = 0, end: int = END_OF_TIME) -> list[Gap]:
        """The gaps on record. One is recorded when it ends; until then the status tells of it."""
        found = []
        for name in _names(self.folder / "gaps"):
            for line in (self.folder / "gaps" / name).read_bytes().splitlines() if name >= _shelf(start)[0] else ():
                with suppress(msgspec.DecodeError):  # a line cut short by a full disk
                    found.append(msgspec.json.decode(line, type=Gap))
        return [gap for gap in found if gap.end > start and gap.start < end]

    def note(self, gap: Gap) -> None:
        (self.folder / "gaps").mkdir(parents=True, exist_ok=True)
        with (self.folder / "gaps" / f"{_shelf(gap.end)[0]}.jsonl").open("a+b") as file:
            is_cut_short = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write(b"\n" * is_cut_short + msgspec.json.encode(gap) + b"\n")

    def forget_gaps(self, before: int) -> None:
        for name in _names(self.folder / "gaps"):
            if name < _shelf(before)[0]:
                (self.folder / "gaps" / name).unlink()

    def status(self) -> Status:
        try:
            return msgspec.json.decode((self.folder / "status.json").read_bytes(), type=Status)
        except (FileNotFoundError, msgspec.DecodeError):
            return Status()

    def report(self, status: Status) -> None:
        with replacing(self.folder / "status.json") as draft:
            draft.write_bytes(msgspec.json.encode(status))


def _shelf(instant: int) -> tuple[str, str]:
    """The folders of an instant's day and ten minutes, in UTC."""
    stamp = time.strftime("%Y%m%d%H%M", time.gmtime(max(instant, 0) // 600_000 * 600))
    return stamp[:8], stamp[8:]


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 - names alone are several times as quick
    except (FileNotFoundError, NotADirectoryError):
        return []
