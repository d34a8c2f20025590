"""A second opinion on the top-level topic, from the labelled texts that a story resembles (kernel ridge regression).

One direction a topic cannot say that talks are politics but talks to end a war are conflict. Nearby examples can.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from appliance.stories.topics.embeddings import VIEWS
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.timeline import Floats

MOST = 5000  # fitting takes memory by the square of it
SCALE = 7.0  # from a regression on 0 and 1 to log odds
_RIDGE = 0.7


def fit(tree: Hierarchy, vectors: Floats, labels: Sequence[Sequence[int]], importance: Floats) -> Floats:
    """[top-level class, exemplar]: what each text's likeness says for each class."""
    targets = np.zeros((len(vectors), len(tree)), np.float32)
    for row, classes in zip(targets, labels, strict=True):
        np.add.at(row, [tree.path(n)[-1] for n in classes], 1 / len(classes))
    targets = targets[:, tree.depths == 0]
    # How many texts a topic has says more of their source than of the news, so the rarer ones are trusted further.
    totals = importance @ targets + 1e-9
    trust = importance * (targets @ np.sqrt(totals.mean() / totals))
    kernel = likeness(vectors @ vectors.T)
    kernel[np.diag_indices_from(kernel)] += _RIDGE / trust
    return linalg.solve(kernel, targets, assume_a="pos", overwrite_a=True).T


def likeness(products: Floats) -> Floats:
    """A Gaussian of the distance, from the dot products of vectors whose views have length one."""
    return np.exp(products - VIEWS)
