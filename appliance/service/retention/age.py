"""How old things are, for retention. A clock that leaps ahead must not expire them, so a leap is not counted as age.

Across a restart, a stop looks like a leap. It counts once the clock is known to have been synchronised on both sides.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from appliance.files import replacing
from appliance.service import clock
from appliance.timeline import Span

SMALLEST_LEAP_MS = 3_600_000
MOST_LEAPS = 1000
LONGEST_STOP_MS = 366 * clock.DAY  # more is likelier to come from a time server that is wrong


class _Record(msgspec.Struct):
    seen: int  # what the clock last said
    leaps: list[Span] = []
    synchronised: bool = True  # when it said so
    stops: list[Span] = []  # the leaps that wait for the clock to be synchronised again


class AgeClock:
    def __init__(self, data: Path, now: int) -> None:
        self._file = data / "clock.json"
        self._looked = time.monotonic()
        self._restarted = True
        self._record = _Record(now)
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self._record = msgspec.json.decode(self._file.read_bytes(), type=_Record)

    def see(self, now: int) -> None:
        looked, self._looked = self._looked, time.monotonic()
        expected = self._record.seen + round((self._looked - looked) * 1000)
        leaps = [(start, min(end, now)) for start, end in self._record.leaps if start < now]  # it may have gone back
        stops = [stop for stop in self._record.stops if stop in leaps]
        if now - expected > SMALLEST_LEAP_MS:
            leaps.append((expected, now))
            if self._restarted and self._record.synchronised and now - expected <= LONGEST_STOP_MS:
                stops.append((expected, now))
        synchronised = clock.is_synchronised()
        if synchronised:
            leaps, stops = [leap for leap in leaps if leap not in stops], []
        self._record = _Record(now, leaps[-MOST_LEAPS:], synchronised, stops)
        self._restarted = False
        with suppress(OSError), replacing(self._file) as draft:  # a full disk needs retention most of all
            draft.write_bytes(msgspec.json.encode(self._record))

    def ago(self, period: int) -> int:
        """What the clock said when this much of the time that it has been watched was still to pass."""
        instant = self._record.seen - period
        for start, end in reversed(self._record.leaps):
            if end > instant:
                instant -= end - start
        return instant
