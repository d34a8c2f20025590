"""From a stream's time stamps to the true timeline, in milliseconds.

Stamps leap for two reasons. After a loss they are right, and the gap is kept. After a jump or reset of the
sender's clock nothing is missing, and the gap is closed. The sound decides, and the other streams follow it.
"""

from dataclasses import dataclass, field, replace

LONGEST_LOSS_MS = 60_000  # with no witness, a longer leap is taken for a jump
JITTER_MS = 250  # stamps may fall this far behind the sound that was counted
SKEW_MS = 2000  # a multiplexer may hold one stream back for this long
WRAP_MS = 2**33 / 90  # a transport stream's stamps begin again after this
PICTURE = -1  # its key among the followers


@dataclass
class Clock:
    longest_loss: float = LONGEST_LOSS_MS
    wraps: bool = False
    offset: float | None = None  # position minus stamp; by default, the first stamp is position 0
    end: float = 0.0  # where the sound has got to
    jump: float = 0.0  # by how much the last packet's stamp leapt, if that was closed
    spliced: bool = False  # the next stamp is known to be from another clock
    _followers: dict[int, tuple[float, float]] = field(default_factory=dict)  # last position, and offset

    @property
    def picture_end(self) -> float:
        return self._followers.get(PICTURE, (0, 0))[0]

    def copy(self) -> "Clock":
        return replace(self, _followers=dict(self._followers))

    def place(self, stamp: float | None, length: float) -> float:
        """The position of the next packet of sound."""
        position, self.jump = self.end, 0.0
        if stamp is not None:
            leap = self.position(stamp) - self.end
            if self.spliced or not -JITTER_MS <= leap <= self._could_have_lost():
                self.offset, self.jump, self.spliced = self.end - stamp, leap, False
            position = self.position(stamp)
        self.end = max(self.end, position) + length
        return position

    def follow(self, stream: int, stamp: float) -> float:
        """The position of another stream's next packet, given a stamp that never goes back."""
        position = self.position(stamp)
        last, offset = self._followers.get(stream, (self.end, position - stamp))
        offset = self._near(stamp + offset, last) - stamp
        if abs(position - self.end) < SKEW_MS:
            offset = position - stamp
        elif self.spliced or not -SKEW_MS < stamp + offset - last <= max(self.longest_loss, SKEW_MS):
            offset = last - stamp  # it has jumped before the sound
        self._followers[stream] = stamp + offset, offset
        return stamp + offset

    def position(self, stamp: float) -> float:
        """Where a stamp lies by the sound's clock."""
        if self.offset is None:
            self.offset = self.end - stamp
        return self._near(stamp + self.offset, self.end)

    def _near(self, position: float, other: float) -> float:
        return other + ahead(position, other) if self.wraps and abs(position - other) > WRAP_MS / 2 else position

    def _could_have_lost(self) -> float:
        """A picture that ran on without sound is a witness."""
        ran_on = self.picture_end - self.end
        return max(self.longest_loss, ran_on + SKEW_MS if ran_on > SKEW_MS else 0)


def ahead(stamp: float, other: float) -> float:
    """By how much one stamp of a transport stream is later than another."""
    return (stamp - other + WRAP_MS / 2) % WRAP_MS - WRAP_MS / 2
