"""From probabilities to scores that mean what they say, and from scores to a story's topics."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.stories.topics.model import TopicModel
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats

UNCALIBRATED = np.array([[0, 0.3, 0.5, 0, 0]] * 3, np.float32)
_MAIN, _SECOND, _LOWER = range(3)
# Low, since labels name one topic where a story has more, and a missed story costs more than a needless one.
_THRESHOLDS = np.array([0.28, 0.35], np.float32)  # at the top level, and below it
_RECALL_WORTH = 2.0
_LEAST_FOR_BEST = 0.18  # a story's best topic needs only this
_LEAST_GIVEN_TOP = 0.5  # a subtopic's share of its top-level topic's score: it must be likelier than not
_TRUSTED_STORIES = 100  # with so many, a topic's own threshold outweighs the common one


def scores(tree: Hierarchy, probabilities: Floats, calibration: Floats) -> Floats:
    """The chance that each class is among the story's topics: its parent's, times its own given the parent."""
    ranks = _ranks(tree, probabilities)
    odds = np.einsum("kc,kc->k", _features(tree, probabilities), calibration[ranks])
    odds[ranks == _MAIN] = odds[1:][ranks[1:] != _LOWER].max() + 1e-3
    return (1 - probabilities[0, 0]) * np.exp(tree.downwards(-np.logaddexp(0, -odds)))


def chosen(tree: Hierarchy, scores: Floats, thresholds: Floats, is_named: Callable[[int], bool]) -> list[int]:
    """The classes to list, with their ancestors, best first. A subtopic must be likely, or be named in the story."""
    of_top = tree.downwards(np.where(tree.depths == 0, scores, 0))
    passed = (np.flatnonzero(scores[1:] >= thresholds[1:]) + 1).tolist()
    listed = {n for n in passed if scores[n] >= _LEAST_GIVEN_TOP * of_top[n] or is_named(n)}
    best = _best_child(tree, scores, -1)
    if best and scores[best] >= _LEAST_FOR_BEST:
        listed.add(best)
    return sorted({above for n in listed for above in tree.path(n)}, key=lambda n: (-scores[n], n))


def fit(weights: Weights, stories: Sequence[tuple[TextFeatures, Sequence[int]]]) -> Weights:
    """The weights, calibrated on stories and their classes that they were not learnt from."""
    model = TopicModel(weights)
    tree = model.tree
    probabilities = [model.probabilities(features) for features, _ in stories]
    truths = [truth(tree, classes) for _, classes in stories]
    features, right, ranks = [], [], []
    for own, true in zip(probabilities, truths, strict=True):
        asked = np.flatnonzero((true >= 0) & ((tree.parents < 0) | (true[tree.parents] == 1)))
        features.append(_features(tree, own)[asked])
        right.append(true[asked])
        ranks.append(_ranks(tree, own)[asked])
    x, y, rank = np.concatenate(features), np.concatenate(right), np.concatenate(ranks)
    calibration = np.stack([_logistic(x[rank == n], y[rank == n], row) for n, row in enumerate(weights.calibration)])
    scored = np.stack([scores(tree, own, calibration) for own in probabilities])
    return replace(
        weights, calibration=calibration, thresholds=_thresholds(common_thresholds(tree), scored, np.stack(truths))
    )


def common_thresholds(tree: Hierarchy) -> Floats:
    return _THRESHOLDS[np.minimum(tree.depths, 1)]


def truth(tree: Hierarchy, classes: Sequence[int]) -> NDArray[np.int8]:
    """1 for the classes and their ancestors, 0 for others, and -1 beneath them, where the labels do not say."""
    true = np.zeros(len(tree), np.int8)
    listed = {above for n in classes for above in tree.path(n)}
    for n in listed - {int(tree.parents[n]) for n in listed}:
        true[n : tree.ends[n]] = -1
    true[list(listed)] = 1
    return true


def _best_child(tree: Hierarchy, scores: Floats, parent: int) -> int:
    children = np.flatnonzero(tree.parents[1:] == parent) + 1
    return int(children[scores[children].argmax()]) if len(children) else 0


def _features(tree: Hierarchy, probabilities: Floats) -> Floats:
    of_parent = np.where(tree.parents[:, None] < 0, 1, probabilities[tree.parents] + 1e-20)
    given_parent = np.clip(probabilities / of_parent, 1e-7, 1 - 1e-4)
    return np.column_stack([np.ones(len(tree), np.float32), np.log(given_parent / (1 - given_parent)), given_parent])


def _ranks(tree: Hierarchy, probabilities: Floats) -> NDArray[np.intp]:
    """Each class's row of the calibration. A story's main topic is judged mostly from the story as a whole."""
    ranks = np.where(tree.depths == 0, _SECOND, _LOWER)
    ranks[_best_child(tree, probabilities[:, 0] * np.sqrt(probabilities[:, 1]), -1)] = _MAIN
    return ranks


def _logistic(x: Floats, y: NDArray[np.int8], start: Floats) -> Floats:
    """Newton's method in short steps, drawn towards `start` so that a few stories cannot move it far."""
    pull, fitted = 10.0, start.astype(float)
    for _ in range(40):
        p = np.exp(-np.logaddexp(0, -x @ fitted))
        curvature = (x.T * (p * (1 - p))) @ x + pull * np.eye(len(start))
        step = np.linalg.solve(curvature, x.T @ (p - y) + pull * (fitted - start))
        fitted -= step / max(1, 2 * np.abs(step).max())
    return fitted.astype(np.float32)


def _thresholds(common: Floats, scored: Floats, truths: NDArray[np.int8]) -> Floats:
    """For each class the threshold of best F-score, trusted in proportion to the stories that it was seen in."""
    moves = np.array([0, -0.05, 0.05, -0.1, 0.1, 0.2], np.float32)  # of equals, the first wins
    right, wrong = truths == 1, truths == 0
    hits = np.stack([((scored >= common + move) & right).sum(axis=0) for move in moves])
    false = np.stack([((scored >= common + move) & wrong).sum(axis=0) for move in moves])
    seen = right.sum(axis=0)
    best = (hits / (hits + false + _RECALL_WORTH * seen + 1e-9)).argmax(axis=0)
    return common + moves[best] * (seen / (seen + _TRUSTED_STORIES)).astype(np.float32)
