"""What the boundary model remembers of a programme so far."""

import numpy as np
from msgspec import Struct, field

from appliance.stories.vectors import SIZE


class SpeakerHistory(Struct, frozen=True):
    first: int  # when it was heard
    last: int
    turns: int = 0
    leads: float = 0  # how like leads its turns began, in sum

    @property
    def presents(self) -> float:
        """High for any anchor, however late that one was first heard."""
        return self.leads / (self.turns + 1)


class SentenceTrace(Struct, frozen=True):
    """What is remembered of a sentence."""

    start: int
    end: int
    speaker: str | None
    subject: np.ndarray
    weight: float  # how much it says, up to 1
    terms: dict[str, float]
    names: tuple[str, ...]
    cues: tuple[str, ...]
    styles: dict[str, float]
    seniority: float
    presents: float
    music: bool
    repeated: float
    capitals: bool
    noise: bool = False


class Context(Struct, frozen=True):
    recent: tuple[SentenceTrace, ...] = ()  # the newest first
    voices: dict[str, SpeakerHistory] = {}
    theme: np.ndarray = field(default_factory=lambda: np.zeros(SIZE, np.float32))  # what the programme dwells on
    pause: float = 0  # the usual one between sentences
    stumbling: float = 0  # the share of recent sentences that stumble
    capitals: float = 0  # the share of recent text in upper case
