"""Holding texts out of training, and measuring on them."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from appliance.formats.tables import plain
from appliance.stories.topics import calibration
from appliance.stories.topics.classifier import Classifier
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.learner import Sample, learn, with_exemplars
from appliance.stories.topics.weights import Weights

Part = Literal["learn", "calibrate", "test"]
_LEAST_TO_CALIBRATE = 100
_MOST_TO_CALIBRATE = 10_000_000  # stories times classes


class Accuracy(NamedTuple):
    best: float  # how often the best top-level topic is right
    precision: float  # this and the next over topics of every level
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def part(key: str) -> Part:
    """By content alone, so that a text stays held out however the archive around it grows."""
    draw = zlib.crc32(plain(key).encode()) % 100
    return "test" if draw < 20 else "calibrate" if draw < 35 else "learn"


def train(start: Weights, samples: Sequence[Sample], spare: Sequence[Sample]) -> Weights:
    """Calibrates on the spare samples with weights that have not met them, and then learns from all."""
    if len(spare) >= _LEAST_TO_CALIBRATE:
        stories = list(_stories(spare))
        unspoilt = with_exemplars(learn(start, samples), samples)
        fitted = calibration.fit(unspoilt, stories[: _MOST_TO_CALIBRATE // len(start.ids)])
        start = replace(start, calibration=fitted.calibration, thresholds=fitted.thresholds)
    every = [*samples, *spare]
    return with_exemplars(learn(start, every), every)


def measure(classifier: Classifier, samples: Sequence[Sample]) -> Accuracy:
    """A listed topic that is finer than the labels go counts neither way."""
    tree = classifier.tree
    best = hits = false = wanted = 0
    for sample in samples:
        truth = calibration.truth(tree, sample.classes)
        verdicts = [int(truth[tree.index[topic.id]]) for topic in classifier.topics(sample.features, "")]
        best += verdicts[:1] == [1]
        hits += verdicts.count(1)
        false += verdicts.count(0)
        wanted += int((truth == 1).sum())
    return Accuracy(best / len(samples), hits / (hits + false or 1), hits / wanted)


def _stories(samples: Sequence[Sample]) -> Iterator[tuple[TextFeatures, tuple[int, ...]]]:
    """Labelled texts are often short and have one topic, and two in five stories on air have more than one.

    So the short ones are also joined, with others of their topic or with any other.
    """
    draw = random.Random(0)
    alike = defaultdict(list)
    short = [sample for sample in samples if len(sample.features.terms) <= 5]
    for sample in short:
        alike[sample.classes].append(sample)
    for sample in draw.sample(samples, len(samples)):
        yield sample.features, sample.classes
        if len(sample.features.terms) <= 5:
            same = alike[sample.classes]
            parts = [sample, draw.choice(short)] if draw.random() < 0.6 else draw.sample(same, min(len(same), 3))
            yield TextFeatures.joined([part.features for part in parts]), sum((part.classes for part in parts), ())
