"""How the channels are shared among live loops. Each loop is a process, since Python gives one about a core."""

import math
from typing import NamedTuple

CHANNELS_A_LOOP = 20  # a slow core is about half busy with so many television channels


class Share(NamedTuple):
    """One loop's. It follows from these two numbers alone, so loops have nothing to agree on or to hand over."""

    number: int = 1
    loops: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.loops}"

    @classmethod
    def parse(cls, text: str) -> "Share":
        number, loops = map(int, text.split("/"))
        if not 1 <= number <= loops:
            raise ValueError(text)
        return cls(number, loops)

    @property
    def is_first(self) -> bool:
        """That one also does what is done once for all the channels."""
        return self.number == 1

    def holds(self, channel_id: int) -> bool:
        return (channel_id - 1) % self.loops + 1 == self.number

    def cores(self, total: int) -> int:
        return max(len(range(self.number - 1, total, self.loops)), 1)


def loops_for(channels: int, cores: int, has_broker: bool) -> int:
    """With no broker, at least half of the cores are busy hearing."""
    return max(min(math.ceil(channels / CHANNELS_A_LOOP), cores if has_broker else cores // 2), 1)
