"""From a stream's time stamps to the true timeline, in milliseconds.

Stamps leap for two reasons. After a loss they are right, and the gap is kept. After a jump or reset of the
sender's clock nothing is missing, and the gap is closed. The sound decides, and the picture follows it.
"""

from dataclasses import dataclass

LONGEST_LOSS = 60_000  # with no witness, a longer leap is taken for a jump
JITTER = 250  # stamps may fall this far behind the sound that was counted
SKEW = 2000  # a multiplexer or a network may hold packets back for this long


@dataclass
class Clock:
    origin: float | None = None  # the stamp of position 0; by default, the first one
    longest_loss: float = LONGEST_LOSS
    offset: float = 0.0  # position minus stamp
    end: float = 0.0  # where the sound has got to
    _started: bool = False
    _arrival: float | None = None
    _picture: float | None = None
    _picture_offset: float = 0.0

    def __post_init__(self) -> None:
        if self.origin is not None:
            self._start(self.origin)

    def place(self, stamp_ms: float | None, length_ms: float, arrival_ms: float | None = None) -> float:
        """The position of the next packet of sound. A live source also says when the packet arrived."""
        position = self.end
        if stamp_ms is not None:
            self._start(stamp_ms - self.end)
            waited = None if arrival_ms is None or self._arrival is None else arrival_ms - self._arrival
            leap = stamp_ms + self.offset - self.end
            if not -JITTER <= leap <= self._could_have_lost(waited):
                self.offset = self.end + (waited if waited and waited > SKEW else 0) - stamp_ms
            position = stamp_ms + self.offset
        self._arrival = arrival_ms
        self.end = max(self.end, position) + length_ms
        return position

    def place_picture(self, stamp_ms: float) -> float:
        """The position of the next picture, given its decoding stamp, which never goes back."""
        self._start(stamp_ms)
        last = self.end if self._picture is None else self._picture
        if abs(stamp_ms + self.offset - self.end) < SKEW:
            self._picture_offset = self.offset
        elif not -SKEW < stamp_ms + self._picture_offset - last <= self.longest_loss:
            self._picture_offset = last - stamp_ms  # it has jumped before the sound
        self._picture = stamp_ms + self._picture_offset
        return self._picture

    def _start(self, origin: float) -> None:
        if not self._started:
            self._started, self.offset, self._picture_offset = True, -origin, -origin

    def _could_have_lost(self, waited: float | None) -> float:
        if waited is not None:
            return waited + SKEW
        # A picture that ran on without sound is a witness too.
        return max(self.longest_loss, (self._picture or 0) - self.end + SKEW)
