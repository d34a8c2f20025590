"""Speaker identification: voiceprints, and finding the voices that a site has named."""

from collections.abc import Sequence

import numpy as np

from appliance.audio import scoring
from appliance.timeline import Floats, Speaker

SURE_ODDS = 3.0  # log odds at which a voice is given a name, when twenty are known: twenty to one
LEAST_SECONDS = 2.0


def voiceprint(stats: Floats) -> tuple[float, ...]:
    return (float(scoring.load().mark), *stats.tolist())


class Gallery:
    """The known voices. A voiceprint that another model made cannot be compared, and is left out."""

    def __init__(self, known: Sequence[Speaker]) -> None:
        mark = scoring.load().mark
        self.speakers = [s for s in known if len(s.voiceprint) == 1 + scoring.SIZE and s.voiceprint[0] == mark]
        self.stats = np.array([speaker.voiceprint[1:] for speaker in self.speakers], np.float32)

    def find(self, stats: Floats) -> Speaker | None:
        if not self.speakers or stats[scoring.SECONDS] < LEAST_SECONDS:
            return None
        (odds,) = scoring.odds(stats[None], self.stats)
        needed = SURE_ODDS + np.log(max(len(odds) / 20, 1))  # in a bigger crowd, a stranger has a closer double
        return self.speakers[odds.argmax()] if odds.max() > needed else None
