"""From vectors and terms to the probability of each class.

One softmax runs over the classes of every level, and a topic's probability is the sum of its own and of all
beneath it. So a topic is never less likely than its subtopics, and a broad topic is as varied as they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.stories.topics import exemplars
from appliance.stories.topics.embeddings import unit
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.stories.topics.terms import Terms
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats

NAME_SCALE = 8.0  # from the cosine with a label to log odds
VECTOR_SHARE, WORD_SHARE = 0.6, 1.0
_CONTEXT_SHARE = 0.25  # how far a sentence is read in the light of its story
_SENTENCES_A_PASS = 64


class Votes(NamedTuple):
    """Each entry of the table of terms that some texts use: for which text, and how strongly."""

    entries: NDArray[np.intp]
    texts: NDArray[np.intp]
    sizes: Floats


class TopicModel:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.tree = Hierarchy(weights.ids, weights.parents)
        self._directions = NAME_SCALE * weights.names + self.tree.downwards(weights.shifts)

    def logits(self, vectors: Floats, texts: Sequence[Terms]) -> Floats:
        """[class, text]"""
        weights = self.weights
        words = tally(votes(weights.terms, texts), weights.classes, weights.strengths, (len(self.tree), len(texts)))
        inherited = self.tree.downwards(WORD_SHARE * words + VECTOR_SHARE * weights.biases[:, None])
        return VECTOR_SHARE * (self._directions @ unit(vectors - weights.centre).T) + inherited

    def probabilities(self, features: TextFeatures) -> Floats:
        """[class, 2]: its probability for the text as a whole, and the share of the text that is about it.

        A second subject is drowned in the whole, but keeps its share.
        """
        if len(features.terms) == 1:
            return self.tree.upwards(softmax(self._whole(*features.whole()))).repeat(2, axis=1)
        passes = [slice(at, at + _SENTENCES_A_PASS) for at in range(0, len(features.terms), _SENTENCES_A_PASS)]
        logits = [self.logits(features.vectors[part], features.terms[part]) for part in passes]
        relevance = np.concatenate([_relevance(softmax(part)) for part in logits])
        whole = self._whole(*features.whole(relevance / relevance.max()))
        weights = features.weights * relevance + 1e-9
        shares = sum(
            softmax(own + _CONTEXT_SHARE * whole) @ weights[part] for own, part in zip(logits, passes, strict=True)
        )
        probabilities = self.tree.upwards(np.column_stack([softmax(whole), shares / weights.sum()]))
        # It is about nothing only if every sentence is.
        probabilities[0] = min(softmax(part)[0].min() for part in logits)
        return probabilities

    def _whole(self, vector: Floats, terms: Terms) -> Floats:
        """The logits of a whole text, which is also compared with the exemplars."""
        weights, opinion = self.weights, np.zeros((len(self.tree), 1), np.float32)
        if len(weights.exemplars):
            likeness = exemplars.likeness(weights.exemplars @ unit(vector - weights.centre))
            opinion[self.tree.depths == 0, 0] = exemplars.SCALE * weights.opinions @ likeness
        return self.logits(vector[None], [terms]) + self.tree.downwards(opinion)


def _relevance(probabilities: Floats) -> Floats:
    """Most of a spoken story could be about anything, so the sentences that clearly name a subject count more."""
    return (1 - probabilities[0]) * (probabilities[1:] ** 2).sum(axis=0) ** 0.25 + 1e-9


def softmax(logits: Floats) -> Floats:
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -60))  # the floor keeps slow denormal numbers out
    return odds / odds.sum(axis=0)


def votes(table: NDArray[np.uint32], texts: Sequence[Terms]) -> Votes:
    hashes = np.concatenate([hashes for hashes, _ in texts])
    # By the root of the count, so that evidence grows with length but a long text is not certain of everything.
    sizes = np.concatenate([sure / np.float32(len(sure) + 10) ** 0.5 for _, sure in texts])
    owners = np.arange(len(texts)).repeat([len(hashes) for hashes, _ in texts])
    firsts = np.searchsorted(table, hashes)
    counts = np.searchsorted(table, hashes, "right") - firsts
    return Votes(ranges(firsts, counts), owners.repeat(counts), sizes.repeat(counts))


def tally(cast: Votes, classes: NDArray[np.int32], strengths: Floats, shape: tuple[int, int]) -> Floats:
    cells = classes[cast.entries] * shape[1] + cast.texts
    totals = np.bincount(cells, strengths[cast.entries] * cast.sizes, shape[0] * shape[1])
    return totals.reshape(shape).astype(np.float32)


def ranges(firsts: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Every range(first, first + count), end to end."""
    return (firsts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
