"""Putting a service's packets on channel time: the source's own pace, tied to the wall clock.

The demuxer closes every long leap of the stamps. What was really missed shows in the lag, which is how much later
than before the sound now comes. Packets come in bursts, out of buffers, so after a leap or a stall they are held
until the lag has stopped falling.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from appliance.capture import causes
from appliance.media.demuxer import TimedPacket
from appliance.media.transport import Arrival

NOISE_MS = 500  # in the least lag of a second or two
STALL_MS = 2000
SETTLING_MS = 1500
STALL_SETTLING_MS = 5000  # a network may take a while to catch up
PROGRESS_MS = 100
LONGEST_BURST_MS = 60_000
WINDOW_MS = 20_000  # drift is judged by the promptest packet in this long
SLEW_MS = 4  # a window: 200 parts in a million, far more than a broadcaster's clock is out
DRIFT_MS = 2000  # what cannot be slewed becomes a gap at this
PLAYLIST_DRIFT_MS = 15_000  # a playlist tells the time only to within a segment


class Stamped(NamedTuple):
    placed: TimedPacket
    start: float
    end: float
    cause: str = ""  # of any gap before it


@dataclass
class _Doubt:
    """Packets that wait for the lag to settle."""

    first: TimedPacket
    waited: float  # for the first
    lag: float = math.inf
    origin: float = math.inf  # which would put the promptest at the time when it came
    improved: float = 0
    held: list[TimedPacket] = field(default_factory=list)


class Timestamper:
    def __init__(self, not_before: float, resumed: Callable[[], bool] = lambda: False) -> None:
        """Channel time never goes back, whatever the wall clock does: nothing is stamped before `not_before`."""
        self.ahead_ms = 0.0  # of the wall clock, where that is more than can be put right
        self._not_before, self._resumed = not_before, resumed
        self._origin: float | None = None  # the channel time of position 0
        self._lag = -math.inf  # the usual one
        self._doubt: _Doubt | None = None
        self._arrival = Arrival()
        self._cause = ""
        self._end = 0.0
        self._window = 0.0  # when it began
        self._least_lag = self._least_drift = math.inf  # in it
        self._skew = 0.0  # of the wall clock from the steady one, which changes only when it is set

    def stamp(self, packets: Iterable[TimedPacket]) -> Iterator[Stamped]:
        """Whatever stopped the packets is raised after all of them."""
        early: list[TimedPacket] = []
        try:
            for placed in packets:
                if placed.is_sound:
                    yield from self._hear(placed, early)
                elif self._doubt or self._origin is None:
                    (self._doubt.held if self._doubt else early).append(placed)
                else:
                    yield self._stamp(placed)
        except Exception:
            yield from self._decide()
            raise
        yield from self._decide()

    def _hear(self, placed: TimedPacket, early: list[TimedPacket]) -> Iterator[Stamped]:
        elapsed, end = placed.arrival.elapsed, placed.position + placed.length
        doubt = self._doubt
        if doubt and (self._origin is None or doubt.first.jump) and elapsed - doubt.improved > SETTLING_MS:
            yield from self._decide()
        elif doubt and self._origin is not None and placed.jump:
            yield from self._decide(interrupted=True)
        if not self._doubt and (placed.jump or elapsed - end - self._lag > STALL_MS):
            self._doubt = _Doubt(placed, elapsed - self._arrival.elapsed, held=early[:])
            early.clear()
        self._arrival = placed.arrival
        if not (doubt := self._doubt):
            self._follow_the_wall_clock(placed.arrival, end)
            yield self._stamp(placed)
            return
        doubt.held.append(placed)
        if elapsed - end < doubt.lag - PROGRESS_MS:
            doubt.improved = elapsed
        doubt.lag, doubt.origin = min(doubt.lag, elapsed - end), min(doubt.origin, placed.arrival.wall - end)
        has_caught_up = doubt.lag - self._lag < (NOISE_MS if doubt.first.jump else STALL_MS / 2)
        is_settled = elapsed - doubt.improved > STALL_SETTLING_MS
        if has_caught_up or is_settled or end - doubt.first.position > LONGEST_BURST_MS:
            yield from self._decide()

    def _decide(self, interrupted: bool = False) -> Iterator[Stamped]:
        doubt, self._doubt = self._doubt, None
        if doubt is None:
            return
        if self._origin is None:
            self._origin = self._anchor(doubt)
            self._skew = self._arrival.wall - self._arrival.steady
            self._open_window(doubt.lag)
        elif missed := self._missed(doubt, interrupted):
            self._origin += missed
            self._open_window(min(doubt.lag, self._lag + missed + NOISE_MS) if interrupted else doubt.lag)
        for placed in doubt.held:
            # What a server replays on connecting may be on the tape already; that part is dropped.
            if self._origin + placed.position >= self._not_before - (1 if placed.is_sound else STALL_MS):
                yield self._stamp(placed)

    def _anchor(self, doubt: _Doubt) -> float:
        first = doubt.first.position
        last = max(placed.position for placed in doubt.held if placed.is_sound)
        if self._resumed() or doubt.origin + last < self._not_before - self._tolerance():  # the tape is ahead
            return self._not_before - first
        return doubt.origin

    def _missed(self, doubt: _Doubt, interrupted: bool) -> float:
        """How long a gap goes before the packets. They are `interrupted` by another leap, which may be the gap."""
        assert self._origin is not None
        late, leap, is_playlist = doubt.lag - self._lag, doubt.first.jump, self._arrival.playlist is not None
        if late < NOISE_MS or (not leap and (interrupted or late < STALL_MS - NOISE_MS)):
            return 0
        self._cause = causes.SEGMENTS_MISSING if is_playlist else causes.PACKETS_LOST
        if 0 < leap < late + NOISE_MS and (interrupted or late - leap < NOISE_MS):
            return leap
        if not is_playlist and doubt.waited > late / 2:
            self._cause = causes.SILENT if leap else causes.SOURCE_PAUSED
        elif not is_playlist and not leap:
            self._cause = causes.SOURCE_SLOW
        late = min(late, doubt.waited) if interrupted else late
        # The stamps do not say how long it was, so a tape that is ahead of the wall clock takes that up here.
        return late if is_playlist else min(late, max(doubt.origin - self._origin, NOISE_MS))

    def _follow_the_wall_clock(self, arrival: Arrival, end: float) -> None:
        assert self._origin is not None
        if arrival.elapsed - self._window > WINDOW_MS and self._least_drift < math.inf:
            drift, tolerance = self._least_drift, self._tolerance()
            if drift > tolerance:
                is_stepped = arrival.wall - arrival.steady - self._skew > drift / 2
                self._cause = causes.CLOCK_STEPPED if is_stepped else causes.SOURCE_SLOW
                self._origin, self._skew = self._origin + drift, arrival.wall - arrival.steady
            elif abs(drift) > tolerance / 2:
                self._origin += math.copysign(SLEW_MS, drift)
            self.ahead_ms = -drift if -drift > 2 * tolerance else 0
            self._open_window(self._least_lag)
        self._least_lag = min(self._least_lag, arrival.elapsed - end)
        self._least_drift = min(self._least_drift, arrival.wall - self._origin - end)
        self._lag = min(self._lag, self._least_lag)

    def _open_window(self, lag: float) -> None:
        self._lag, self._window = lag, self._arrival.elapsed
        self._least_lag = self._least_drift = math.inf

    def _tolerance(self) -> float:
        return DRIFT_MS if self._arrival.playlist is None else PLAYLIST_DRIFT_MS

    def _stamp(self, placed: TimedPacket) -> Stamped:
        assert self._origin is not None
        if not placed.is_sound:
            return Stamped(placed, self._origin + placed.position, self._origin + placed.position + placed.length)
        start = max(placed.position, self._end)  # stamps jitter, and sound does not
        cause = self._cause or (causes.NO_SOUND if start - self._end > STALL_MS else causes.PACKETS_LOST)
        self._cause, self._end = "", start + placed.length
        return Stamped(placed, self._origin + start, self._origin + self._end, cause)
