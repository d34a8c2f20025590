"""Speaker identification: voiceprints, and finding the voices that a site has named."""

from collections.abc import Sequence

import numpy as np

from appliance.audio import compensation, scoring
from appliance.timeline import Floats, Speaker

SURE_ODDS = 3.4  # log odds at which a voice is given a name, when twenty are known: thirty to one
ODDS_A_COSINE = 20.0  # about what scoring gives
LEAST_SECONDS = 2.0


def voiceprint(stats: Floats) -> tuple[float, ...]:
    return (float(scoring.load().mark), *stats.tolist())


class Gallery:
    """The known voices. A voiceprint that another model made cannot be compared, and is left out."""

    def __init__(self, known: Sequence[Speaker]) -> None:
        mark = scoring.load().mark
        self.speakers = [s for s in known if len(s.voiceprint) == 1 + scoring.SIZE and s.voiceprint[0] == mark]
        stats = np.array([speaker.voiceprint[1:] for speaker in self.speakers], np.float32).reshape(-1, scoring.SIZE)
        self.stats = compensation.without(stats, compensation.offset(stats))

    def find(self, stats: Floats, offset: Floats) -> Speaker | None:
        """Who this voice is, on a channel whose voices share the offset."""
        if stats[scoring.SECONDS] < LEAST_SECONDS:
            return None
        (odds,) = scoring.odds(compensation.without(stats, offset)[None], self.stats)
        crowd = np.log(max(len(odds) / 20, 1))  # in a bigger one, a stranger has a closer double
        channel = ODDS_A_COSINE * np.square(offset[scoring.ENCODED]).sum()  # compensation leaves about as much again
        return self.speakers[odds.argmax()] if odds.max() > SURE_ODDS + crowd + channel else None
