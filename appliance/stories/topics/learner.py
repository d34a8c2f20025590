"""Learning weights from labelled texts, for the shipped model and for a site's alike.

Vectors and words each learn the task alone, and are only added up afterwards. Learning together, the words
would memorise the examples and leave the vectors, which carry over to other publishers, with little to learn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.stories.topics import exemplars
from appliance.stories.topics.embeddings import VIEWS, unit
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.stories.topics.model import NAME_SCALE, softmax, tally, votes
from appliance.stories.topics.terms import Terms
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats

_EPOCHS = 4
_VECTOR_RATE, _WORD_RATE, _BIAS_RATE = 0.7, 20.0, 0.01
_DROPOUT = 0.25
_LEAST_SHARE = 0.05  # of a term's texts, for it to be evidence for a class
_FINER_THAN_SUBTOPIC = 0.03  # whoever wrote "football" would have written "futsal" had it been that
_LEAST_STRENGTH = 0.1
_EXEMPLAR_TERMS = 12  # at least: a keyword or a label resembles no story


class Sample(NamedTuple):
    features: TextFeatures
    classes: tuple[int, ...]
    weight: float = 1.0


def learn(start: Weights, samples: Sequence[Sample]) -> Weights:
    """`start`, moved by stochastic gradient descent. The same samples always give the same weights."""
    tree = Hierarchy(start.ids, start.parents)
    random = np.random.default_rng(0)
    wholes = [sample.features.whole() for sample in samples]
    vectors = unit(np.stack([vector for vector, _ in wholes]) - start.centre)
    texts = [terms for _, terms in wholes]
    importance = np.array([sample.weight for sample in samples], np.float32)
    terms, classes, strengths, rates = _table(start, tree, texts, samples)
    names, shifts = NAME_SCALE * start.names, start.shifts.copy()
    biases, word_biases = start.biases.copy(), start.biases.copy()
    # Steps add up over a batch, so one must not hold many texts of a kind.
    size = int(np.clip(min(len(samples) // 50, len({sample.classes for sample in samples})), 8, 128))
    batches = [
        order[at : at + size]
        for order in (random.permutation(len(samples)) for _ in range(_EPOCHS))
        for at in range(0, len(order), size)
    ]
    for step, batch in enumerate(batches):
        pace = importance[batch] * np.float32(1 - step / len(batches))
        labels = [samples[n].classes for n in batch]

        shown = random.random((len(batch), VIEWS)) >= _DROPOUT  # so that neither view leans on the other
        gains = (shown / (1 - _DROPOUT)).astype(np.float32)
        x = vectors[batch] * gains.repeat(vectors.shape[1] // VIEWS, axis=1)
        error = _error(tree, names @ x.T + tree.downwards(shifts @ x.T + biases[:, None]), labels) * pace
        shifts -= (_VECTOR_RATE * error) @ x
        biases -= _BIAS_RATE * error.sum(axis=1)

        cast = votes(terms, [texts[n] for n in batch])
        logits = tree.downwards(tally(cast, classes, strengths, (len(tree), len(batch))) + word_biases[:, None])
        error = _error(tree, logits, labels) * pace
        steps = rates[cast.entries] * error[classes[cast.entries], cast.texts] * cast.sizes
        np.subtract.at(strengths, cast.entries, steps)
        word_biases -= _BIAS_RATE * error.sum(axis=1)
    kept = np.abs(strengths) >= _LEAST_STRENGTH
    return replace(
        start, shifts=shifts, biases=biases, terms=terms[kept], classes=classes[kept], strengths=strengths[kept]
    )


def with_exemplars(weights: Weights, samples: Sequence[Sample]) -> Weights:
    """The weightiest of the samples take the place of any earlier exemplars; of equals, the later ones."""
    texts = [sample for sample in samples if sum(len(hashes) for hashes, _ in sample.features.terms) >= _EXEMPLAR_TERMS]
    texts = sorted(texts, key=lambda sample: sample.weight)[-exemplars.MOST :]
    if not texts:
        return weights
    vectors = unit(np.stack([sample.features.whole()[0] for sample in texts]) - weights.centre)
    importance = np.array([sample.weight for sample in texts], np.float32)
    tree = Hierarchy(weights.ids, weights.parents)
    opinions = exemplars.fit(tree, vectors, [sample.classes for sample in texts], importance)
    return replace(weights, exemplars=vectors, opinions=opinions)


def _error(tree: Hierarchy, logits: Floats, labels: Sequence[tuple[int, ...]]) -> Floats:
    """The gradient of the loss. A label is met by its class or by any beneath it, so broad labels teach too."""
    error = softmax(logits)
    believed = error.copy()
    for text, classes in enumerate(labels):
        for n in classes:
            within = believed[n : tree.ends[n], text].copy()
            if tree.depths[n]:
                within[1:] *= _FINER_THAN_SUBTOPIC
            error[n : tree.ends[n], text] -= within / (within.sum() * len(classes))
    return tree.upwards(error)


def _table(
    start: Weights, tree: Hierarchy, texts: Sequence[Terms], samples: Sequence[Sample]
) -> tuple[NDArray[np.uint32], NDArray[np.int32], Floats, Floats]:
    """The pairs of term and class worth a weight, their weights so far, and rates that slow common terms down."""

    def key(terms: NDArray[np.uint32], classes: NDArray[np.int32]) -> NDArray[np.int64]:
        return terms.astype(np.int64) * len(tree) + classes

    paths = (np.array([*{above for n in sample.classes for above in tree.path(n)}], np.int32) for sample in samples)
    met = [key(hashes[:, None], path).ravel() for (hashes, _), path in zip(texts, paths, strict=True)]
    pairs, together = np.unique(np.concatenate(met), return_counts=True)
    used = np.sort(np.concatenate([hashes for hashes, _ in texts]))

    def uses(keys: NDArray[np.int64]) -> NDArray[np.intp]:
        terms = (keys // len(tree)).astype(np.uint32)
        return np.searchsorted(used, terms, "right") - np.searchsorted(used, terms)

    known = key(start.terms, start.classes)
    keys = np.sort(np.concatenate([known, pairs[together >= _LEAST_SHARE * uses(pairs)]]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    strengths = np.zeros(len(keys), np.float32)
    np.add.at(strengths, np.searchsorted(keys, known), start.strengths)
    rates = (_WORD_RATE / np.sqrt(1 + uses(keys) / 10)).astype(np.float32)
    return (keys // len(tree)).astype(np.uint32), (keys % len(tree)).astype(np.int32), strengths, rates
