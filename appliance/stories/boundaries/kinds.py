"""Whether a passage is a story, a filler or an advert."""

from collections.abc import Sequence

import numpy as np

from appliance import phrases
from appliance.stories.boundaries.decoder import Line, tells_news
from appliance.stories.boundaries.scores import LAYOUTS
from appliance.timeline import StoryKind

UNANNOUNCED_FILLER_ODDS = 20.0  # what it needs against a story, since a story taken for a filler alerts nobody


def choose(lines: Sequence[Line], layouts: np.ndarray, following: Sequence[Line]) -> StoryKind:
    """`layouts` has the probability of each."""
    if not any(tells_news(line.sentence) for line in lines):
        return "filler"
    kinds = np.array(list(LAYOUTS.values()))
    announced = any(map(_announces_filler, lines)) or any(line.stung for line in following[:1])
    odds = layouts if announced else layouts / np.where(kinds == "filler", UNANNOUNCED_FILLER_ODDS, 1)
    return max(LAYOUTS.values(), key=lambda kind: odds[kinds == kind].sum())


def _announces_filler(line: Line) -> bool:
    cues = phrases.cues(line.sentence.text, line.sentence.language)
    return line.sentence.background == "music" or not cues.isdisjoint({"headlines", "teaser"})
