"""Fitting hindsight's dozen weights to programmes whose cuts are known, wholly or in places."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from appliance.intervals import Span
from appliance.stories import boundaries
from appliance.stories.boundaries import hindsight
from appliance.stories.boundaries.decoder import Draft
from appliance.stories.boundaries.hindsight import Verdict, Weights
from appliance.timeline import Timeline

TOLERANCE_MS = 5000
ROUNDS = 2  # the weights decide which passages a cut is judged between, so they are fitted again to their own results
FOLDS = 5
STATION_FIRMNESS = 2.0  # a few edits move the weights a little, and hundreds as far as they need


class Labelled(NamedTuple):
    """A stretch of a programme. A place that is in none of `known`, and near none of `cuts`, teaches nothing."""

    drafts: Sequence[Draft]
    cuts: Sequence[int]
    known: Sequence[Span]  # there are no other cuts in these
    importance: float = 1


class Tally(NamedTuple):
    right: int
    found: int
    wanted: int

    @property
    def mistakes(self) -> int:
        return self.found + self.wanted - 2 * self.right

    def is_better_than(self, other: "Tally") -> bool:
        """Editors who only merge would teach it never to cut, so it must also find nearly as many of the cuts."""
        return self.mistakes < other.mistakes and self.right >= 0.95 * other.right


def drafted(timeline: Timeline) -> list[Draft]:
    return boundaries.drafts(boundaries.State(), timeline, final=True)[1]


def examples(stretch: Labelled, weights: Weights) -> list[tuple[Verdict, bool, float]]:
    """The verdicts on labelled places, each with its label and importance."""
    verdicts = hindsight.revise(hindsight.State(), stretch.drafts, weights)[2]
    cuts = _nearest([verdict.start for verdict in verdicts], stretch.cuts)
    labelled = (verdict for verdict in verdicts if verdict.start in cuts or _is_known(verdict.start, stretch))
    return [(verdict, verdict.start in cuts, stretch.importance) for verdict in labelled]


def regress(found: Sequence[tuple[Verdict, bool, float]], prior: Weights, firmness: float) -> dict[str, float]:
    """A logistic regression. `firmness` is the precision of the belief in each of the prior's weights."""
    x = np.array([[verdict.evidence[name] for name in prior] for verdict, _, _ in found]).reshape(-1, len(prior))
    y, importance = np.array([example[1:] for example in found], float).reshape(-1, 2).T
    start = np.array(list(prior.values()), float)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores, moved = x @ point, point - start
        value = importance @ (np.logaddexp(0, scores) - y * scores) + firmness * moved @ moved / 2
        return value, x.T @ (importance * (expit(scores) - y)) + firmness * moved

    fitted = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return dict(zip(prior, fitted.round(3).tolist(), strict=True))


def fit(stretches: Sequence[Labelled], prior: Weights, firmness: float = STATION_FIRMNESS) -> Weights:
    weights = prior
    for _ in range(ROUNDS):
        weights = regress([one for stretch in stretches for one in examples(stretch, weights)], prior, firmness)
    return weights


def tally(stretches: Iterable[Labelled], weights: Weights) -> Tally:
    """The cuts that these weights make in labelled places."""
    right = found = wanted = 0
    for stretch in stretches:
        passages = hindsight.revise(hindsight.State(), stretch.drafts, weights)[1]
        made = [passage.sentences[0].start for passage in passages[1:]]
        hits = _nearest(made, stretch.cuts)
        right += len(hits)
        found += sum(start in hits or _is_known(start, stretch) for start in made)
        wanted += len(stretch.cuts)
    return Tally(right, found, wanted)


def cross_validate(stretches: Sequence[Labelled], prior: Weights) -> Tally:
    """Each fifth of the stretches is cut by weights that were fitted to the rest."""
    tallies = []
    for fold in range(FOLDS):
        rest = [stretch for n, stretch in enumerate(stretches) if n % FOLDS != fold]
        tallies.append(tally(stretches[fold::FOLDS], fit(rest, prior)))
    return Tally(*map(sum, zip(*tallies, strict=True)))


def as_toml(weights: Weights, comment: str) -> str:
    return f"# {comment}\n" + "".join(f'"{name}" = {weight}\n' for name, weight in weights.items())


def _nearest(places: Sequence[int], cuts: Iterable[int]) -> set[int]:
    """For each cut, the place that stands for it, if any is near enough."""
    pairs = ((cut, min(places, key=lambda place: abs(place - cut))) for cut in cuts if places)
    return {place for cut, place in pairs if abs(place - cut) <= TOLERANCE_MS}


def _is_known(place: int, stretch: Labelled) -> bool:
    return any(start <= place < end for start, end in stretch.known)
