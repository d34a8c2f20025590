"""Holding texts out of training, and measuring on them."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from appliance.stories.thesaurus.sheet import plain
from appliance.stories.topics import calibration
from appliance.stories.topics.classifier import Classifier
from appliance.stories.topics.learning import Lesson, learn
from appliance.stories.topics.reading import Reading
from appliance.stories.topics.weights import Weights

Part = Literal["learn", "calibrate", "test"]
_LEAST_TO_CALIBRATE = 100
_MOST_TO_CALIBRATE = 10_000_000  # stories times classes


class Figures(NamedTuple):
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


def train(start: Weights, lessons: Sequence[Lesson], spare: Sequence[Lesson]) -> Weights:
    """Calibrates on the spare lessons with weights that have not met them, and then learns from all."""
    if len(spare) >= _LEAST_TO_CALIBRATE:
        stories = list(_stories(spare))
        fitted = calibration.fit(learn(start, lessons), stories[: _MOST_TO_CALIBRATE // len(start.ids)])
        start = replace(start, calibration=fitted.calibration, thresholds=fitted.thresholds)
    return learn(start, [*lessons, *spare])


def measure(classifier: Classifier, lessons: Sequence[Lesson]) -> Figures:
    """A listed topic that is finer than the labels go counts neither way."""
    tree = classifier.tree
    best = hits = false = wanted = 0
    for lesson in lessons:
        truth = calibration.truth(tree, lesson.classes)
        verdicts = [int(truth[tree.index[topic.id]]) for topic in classifier.topics(lesson.reading, "")]
        best += verdicts[:1] == [1]
        hits, false, wanted = hits + verdicts.count(1), false + verdicts.count(0), wanted + int((truth == 1).sum())
    return Figures(best / len(lessons), hits / (hits + false or 1), hits / wanted)


def _stories(lessons: Sequence[Lesson]) -> Iterator[tuple[Reading, tuple[int, ...]]]:
    """Labelled texts are often short and have one topic, and two in five stories on air have more than one.

    So the short ones are also joined, with others of their topic or with any other.
    """
    draw, alike = random.Random(0), defaultdict(list)
    short = [lesson for lesson in lessons if len(lesson.reading.terms) <= 5]
    for lesson in short:
        alike[lesson.classes].append(lesson)
    for lesson in draw.sample(lessons, len(lessons)):
        yield lesson.reading, lesson.classes
        if len(lesson.reading.terms) <= 5:
            same = alike[lesson.classes]
            parts = [lesson, draw.choice(short)] if draw.random() < 0.6 else draw.sample(same, min(len(same), 3))
            yield Reading.joined([part.reading for part in parts]), sum((part.classes for part in parts), ())
