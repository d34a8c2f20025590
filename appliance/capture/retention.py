"""Which segments may go. What must stay is given as intervals: pinned stories, and what is not yet processed."""

import bisect
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from appliance.capture.schedule import merge
from appliance.capture.tape import Tape, TapeSegment
from appliance.timeline import Span

RATE_WINDOW = 600_000


class Kept:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = merge(spans)

    def touches(self, start: int, end: int) -> bool:
        after = bisect.bisect_left(self._spans, (end,))
        return after > 0 and self._spans[after - 1][1] > start


def removable(tape: Tape, start: int, end: int, kept: Kept) -> Iterator[TapeSegment]:
    """Oldest first."""
    return (s for s in tape.scan(start, end) if s.end <= end and not kept.touches(s.start, s.end))


def free_bytes(data: Path) -> int:
    return shutil.disk_usage(_recordings(data)).free


def makes_room(data: Path, folder: Path) -> bool:
    """Whether deleting from this folder leaves more room for recordings."""
    return folder.exists() and folder.stat().st_dev == _recordings(data).stat().st_dev


def hours_left(data: Path, now: int) -> float | None:
    """Of recording at the rate of the last ten minutes, if anything was recorded."""
    recent = [segment for tape in Tape.all(data) for segment in tape.scan(now - RATE_WINDOW, now)]
    if not recent:
        return None
    hours = (now - min(segment.start for segment in recent)) / 3_600_000
    return free_bytes(data) * hours / max(sum(s.path.stat().st_size for s in recent if s.path.exists()), 1)


def _recordings(data: Path) -> Path:
    recordings = data / "recordings"  # which may be a disk of its own
    return recordings if recordings.exists() else data
