"""How old things are, for retention. A clock that leaps ahead must not expire them, so a leap is not counted as age.

Nor is the time for which capture was stopped: across a restart, the one cannot be told from the other.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from appliance.files import replacing
from appliance.timeline import Span

SMALLEST_LEAP_MS = 3_600_000
MOST_LEAPS = 1000


class _Record(msgspec.Struct):
    seen: int  # what the clock last said
    leaps: list[Span] = []


class AgeClock:
    def __init__(self, data: Path, now: int) -> None:
        self._file = data / "clock.json"
        self._looked = time.monotonic()
        self._record = _Record(now)
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self._record = msgspec.json.decode(self._file.read_bytes(), type=_Record)

    def see(self, now: int) -> None:
        looked, self._looked = self._looked, time.monotonic()
        expected = self._record.seen + round((self._looked - looked) * 1000)
        leaps = [(start, min(end, now)) for start, end in self._record.leaps if start < now]  # it may have gone back
        if now - expected > SMALLEST_LEAP_MS:
            leaps.append((expected, now))
        self._record = _Record(now, leaps[-MOST_LEAPS:])
        with suppress(OSError), replacing(self._file) as draft:  # a full disk needs retention most of all
            draft.write_bytes(msgspec.json.encode(self._record))

    def ago(self, period: int) -> int:
        """What the clock said when this much of the time that it has been watched was still to pass."""
        instant = self._record.seen - period
        for start, end in reversed(self._record.leaps):
            if end > instant:
                instant -= end - start
        return instant
