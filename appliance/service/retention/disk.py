"""How much room is left for recordings."""

import shutil
from pathlib import Path

from appliance.capture.tape import Tape

RATE_WINDOW_MS = 600_000


def free_bytes(data: Path) -> int:
    return shutil.disk_usage(_recordings(data)).free


def makes_room(data: Path, folder: Path) -> bool:
    """Whether deleting from this folder leaves more room for recordings."""
    return folder.exists() and folder.stat().st_dev == _recordings(data).stat().st_dev


def hours_left(data: Path, now: int) -> float | None:
    """Of recording at the rate of the last ten minutes, if anything was recorded."""
    recent = [segment for tape in Tape.all(data) for segment in tape.scan(now - RATE_WINDOW_MS, now)]
    if not recent:
        return None
    hours = (now - min(segment.start for segment in recent)) / 3_600_000
    return free_bytes(data) * hours / max(sum(s.path.stat().st_size for s in recent if s.path.exists()), 1)


def _recordings(data: Path) -> Path:
    recordings = data / "recordings"  # which may be a disk of its own
    return recordings if recordings.exists() else data
