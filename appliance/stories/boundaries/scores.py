"""From a sentence's features to the odds that it opens a passage of each layout, or carries one on."""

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


def odds(found: BoundaryFeatures) -> Floats:
    """The odds of each state of a sentence, as [depth, layout]. Depth 0 opens a passage."""
    weights = _weights()
    scores = np.empty((DEPTHS, len(LAYOUTS)))
    scores[0] = np.fromiter(found.opening.values(), float) @ weights["opening"]
    cohesion = np.array(list(found.cohesion.values())).T @ weights["cohesion"]
    scores[1:] = cohesion[np.minimum(np.arange(DEPTHS - 1), len(cohesion) - 1)]
    scores += np.fromiter(found.manner.values(), float) @ weights["manner"]
    return np.exp(np.maximum(scores - scores.max(), -40)).astype(np.float32)


def transitions() -> np.ndarray:
    """`[a, b]` is the odds that a passage of layout b follows one of layout a."""
    return np.exp(_weights()["changes"])


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    """Each table has a row for each feature, in their order, and a column for each layout."""
    tables = tomllib.loads(WEIGHTS.read_text("utf-8"))
    return {name: np.array(list(table.values())) for name, table in tables.items()}
