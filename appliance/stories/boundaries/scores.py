"""From a sentence's features to the odds that it opens a passage of each layout, or carries one on.

The weights are trained on synthetic programmes. The constants below, in log odds, set what those teach poorly.
"""

import functools
import tomllib

import numpy as np

from appliance import hub
from appliance.stories.boundaries.features import DEPTHS, BoundaryFeatures
from appliance.timeline import Floats, StoryKind

WEIGHTS = hub.SHIPPED / "boundaries" / "weights.toml"
# A brief is short and keeps to its subject, where a report or an interview roams: each has its own weights.
LAYOUTS: dict[str, StoryKind] = {
    "report": "story",
    "brief": "story",
    "headlines": "filler",
    "teaser": "filler",
    "advert": "advert",
}
IS_STORY = np.array([kind == "story" for kind in LAYOUTS.values()])

TEMPERATURE = 1.2  # in real programmes all evidence is less sure
UNTIDY_PENALTY = 2.0  # against a cut in chat or misheard speech
# For a cut where voices are known, as two stories joined lose alerts. Text alone cuts too often, and is held back.
VOICES_BONUS = 0.5
# In training these come with a long pause or a plain change of subject, which takes the credit that they deserve.
JINGLE_BONUS, SIGN_OFF_BONUS = 3.0, 3.5
# The training programmes have no straps. A report may change its headline, so a change alone makes no cut.
NEW_HEADLINE_BONUS, SAME_HEADLINE_PENALTY = 3.5, 2.0
REPETITION_WEIGHT = 0.3  # real reports repeat their own words far more than the synthetic ones
# A greeting to a reporter or a guest belongs to the lead before it. After a whole report, it begins a new story.
LEAD_SENTENCES, INTRODUCTION_SENTENCES = 3, 5
EARLY_HANDOVER_BONUS, LATE_HANDOVER_PENALTY = 3.0, 6.0


def odds(found: BoundaryFeatures) -> Floats:
    """The odds of each state of a sentence, as [depth, layout]. Depth 0 opens a passage."""
    weights, opening = _weights(), found.opening
    scores = np.empty((DEPTHS, len(LAYOUTS)))

    voices_known = opening["voice.same"] or opening["voice.changes"]
    signed_off = opening["phrase.after_signoff"] and not opening["phrase.thanks"]
    scores[0] = np.fromiter(opening.values(), float) @ weights["opening"]
    scores[0] += JINGLE_BONUS * opening["jingle.between"] - UNTIDY_PENALTY * found.untidiness
    scores[0] += VOICES_BONUS if voices_known else -VOICES_BONUS * IS_STORY
    scores[0] += SIGN_OFF_BONUS * signed_off
    scores[0] += found.headline * (NEW_HEADLINE_BONUS if found.headline > 0 else SAME_HEADLINE_PENALTY)

    cohesion = np.array(list(found.cohesion.values())).T @ weights["cohesion"]
    cohesion += REPETITION_WEIGHT * np.outer(found.repetition, IS_STORY)
    scores[1:] = cohesion[np.minimum(np.arange(DEPTHS - 1), len(cohesion) - 1)]
    if opening["phrase.handover"] and opening["phrase.greeting"]:
        scores[1 : LEAD_SENTENCES + 1] += EARLY_HANDOVER_BONUS
        scores[INTRODUCTION_SENTENCES + 1 :] -= LATE_HANDOVER_PENALTY

    scores += np.fromiter(found.manner.values(), float) @ weights["manner"]
    return np.exp(np.maximum((scores - scores.max()) / TEMPERATURE, -40)).astype(np.float32)


def transitions() -> np.ndarray:
    """`[a, b]` is the odds that a passage of layout b follows one of layout a."""
    return np.exp(_weights()["changes"] / TEMPERATURE)


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    """Each table has a row for each feature, in their order, and a column for each layout."""
    tables = tomllib.loads(WEIGHTS.read_text("utf-8"))
    return {name: np.array(list(table.values())) for name, table in tables.items()}
