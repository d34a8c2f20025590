"""A recorder's account of the time that it did not record: every gap, with its cause."""

from collections import deque

from msgspec.structs import replace

from appliance import intervals
from appliance.capture import causes
from appliance.capture.tape import LONGEST_SEGMENT_MS, Gap, Tape

SHORTEST_GAP_MS = 250
STARTING_MS = 3000  # starting and connecting take a moment, which is nobody's fault


class Ledger:
    def __init__(self, tape: Tape, since: int, recorded: int, started: float) -> None:
        """Whatever is missing from `since` on is a gap. The tape ends at `recorded`."""
        self._tape = tape
        noted = (gap.end + STARTING_MS * (gap.reason == causes.PAUSED) for gap in tape.gaps(since))
        self.accounted: float = max(since + STARTING_MS, recorded, *noted)
        self._started = started
        self._cause: str | None = None  # of the gap that is open
        self._holdups: deque[intervals.Span] = deque(maxlen=100)
        self._unnoted: deque[Gap] = deque(maxlen=1000)  # on a full disk, gaps wait here until they can be written

    def blame(self, cause: str) -> None:
        """A gap keeps its first cause."""
        self._cause = self._cause or cause

    def held_up(self, start: float, end: float) -> None:
        """The recorder itself stood still, which looks just like a source that does."""
        self._holdups.append((round(start), round(end)))

    def record(self, start: float, end: float) -> None:
        """This much is on the tape, or is to be left at that. Whatever was open before it was a gap."""
        if self.accounted < self._started:
            has_waited = self._cause or start - self._started > STARTING_MS
            self._close(min(self._started, start) if has_waited else start, causes.NOT_RUNNING)
        self._close(start, self._cause or causes.SILENT)
        self.accounted, self._cause, self._started = end, None, 0

    def write(self) -> None:
        while self._unnoted:
            self._tape.note(self._unnoted[0])
            self._unnoted.popleft()

    def _close(self, until: float, cause: str) -> None:
        if until - self.accounted > SHORTEST_GAP_MS:
            start, end = round(self.accounted), round(until)
            is_ours = 2 * intervals.length(intervals.within(list(self._holdups), start, end)) > end - start
            self._unnoted.append(Gap(start, end, causes.HELD_UP if is_ours else cause))
            self.accounted = until


def pause(tape: Tape, instant: int) -> None:
    """While no recorder runs, its status holds the cause, and from when."""
    if tape.folder.is_dir():
        tape.report(replace(tape.status(), state="stopped", reason=causes.PAUSED, written=instant, warning=""))


def resume(tape: Tape, instant: int) -> None:
    status = tape.status()
    if status.reason == causes.PAUSED:
        was_recording = abs(status.written - status.end) < LONGEST_SEGMENT_MS
        start = max([status.end if was_recording else status.written, *(gap.end for gap in tape.gaps(status.end))])
        if instant - start > SHORTEST_GAP_MS:
            tape.note(Gap(start, instant, causes.PAUSED))
        tape.report(replace(status, reason=""))
