"""The one failure policy. Failed work is tried again, ever more slowly, until a deadline.

A failure that belongs to the input has a short deadline, after which that input is given up. An outage never costs
an input: a channel waits for as long as it lasts, and a command stops at the long deadline.
"""

import logging
import time

from appliance.errors import NewswatchError, Unavailable
from appliance.redaction import redact

log = logging.getLogger(__name__)

INPUT_DEADLINE_S = 5
OUTAGE_DEADLINE_S = 300
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 1, 5
EXPECTED = NewswatchError | OSError  # their messages are written for people


def cause_of(error: BaseException) -> str:
    return redact(str(error) if isinstance(error, EXPECTED) else repr(error)) or type(error).__name__


class Retry:
    """How one piece of work has fared since it last succeeded."""

    def __init__(self, owner: str, work: str) -> None:
        self._owner = owner
        self._work = work
        self.reset()

    def reset(self) -> None:
        self.cause = ""
        self._outage = False
        self._first = self._last = 0.0

    def fail(self, error: BaseException) -> None:
        now, outage = time.monotonic(), isinstance(error, Unavailable)
        if not self.cause or outage != self._outage:
            self._first = now
        if (cause := cause_of(error)) != self.cause:
            trace = None if isinstance(error, EXPECTED) else error
            log.warning("%s: %s failed: %s", self._owner, self._work, cause, exc_info=trace)
        self.cause, self._outage, self._last = cause, outage, now

    @property
    def due(self) -> bool:
        """Whether it may be tried now."""
        pause_s = min(max(self._failing_s, SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
        return not self.cause or time.monotonic() - self._last >= pause_s

    @property
    def given_up(self) -> bool:
        return bool(self.cause) and not self._outage and self._failing_s >= INPUT_DEADLINE_S

    def check_outage(self) -> None:
        """For a command, which cannot wait for ever."""
        if self._outage and self._failing_s >= OUTAGE_DEADLINE_S:
            raise Unavailable(self.cause)

    @property
    def problems(self) -> list[str]:
        """What is stuck, for the operator."""
        return [f"{self._work} has been failing for {self._failing_s:.0f} s: {self.cause}"] if self.cause else []

    @property
    def _failing_s(self) -> float:
        return self._last - self._first
