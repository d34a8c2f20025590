"""Voiceprints, and finding the voices that a site has named."""

from collections.abc import Sequence

import numpy as np

from appliance.audio import likeness
from appliance.timeline import Floats, Speaker

SURE = 3.0  # log odds at which a voice is given a name, when twenty are known: twenty to one
LEAST = 2.0  # seconds of speech


def voiceprint(tally: Floats) -> tuple[float, ...]:
    return (float(likeness.scoring().mark), *tally.tolist())


class Gallery:
    """The known voices. A voiceprint that another model made cannot be compared, and is left out."""

    def __init__(self, known: Sequence[Speaker]) -> None:
        mark = likeness.scoring().mark
        self.speakers = [s for s in known if len(s.voiceprint) == 1 + likeness.SIZE and s.voiceprint[0] == mark]
        self.tallies = np.array([speaker.voiceprint[1:] for speaker in self.speakers], np.float32)

    def find(self, tally: Floats) -> Speaker | None:
        if not self.speakers or tally[likeness.SECONDS] < LEAST:
            return None
        (odds,) = likeness.odds(tally[None], self.tallies)
        needed = SURE + np.log(max(len(odds) / 20, 1))  # in a bigger crowd, a stranger has a closer double
        return self.speakers[odds.argmax()] if odds.max() > needed else None
