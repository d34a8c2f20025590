"""Learning from a site's own stories, and judging on held-out ones whether that did any good."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from appliance.errors import NewswatchError
from appliance.formats.tables import plain
from appliance.stories.topics import examples, holdout
from appliance.stories.topics.classifier import Classifier
from appliance.stories.topics.examples import Example
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.learner import Sample
from appliance.stories.topics.weights import Weights

MOST_STORIES = 20_000
LEAST_HELD_OUT = 20
_MOST_CHARACTERS = 4000  # four minutes of speech


class TrainingResult(NamedTuple):
    weights: bytes
    learnt: int
    held_out: int
    before: holdout.Accuracy
    after: holdout.Accuracy

    @property
    def better(self) -> bool:
        return self.after.f1 > self.before.f1 and self.after.best >= self.before.best


def train(
    stories: Iterable[Example],
    shipped: Classifier,
    current: Classifier,
    progress: Callable[[Sequence[Example]], Iterable[Example]] = iter,
) -> TrainingResult:
    """Of stories with the same text the last counts. Each training starts afresh from the shipped weights."""
    latest: dict[str, Example] = {}
    for text, topics in stories:
        known = tuple(id for id in topics if id in shipped.thesaurus)
        key = plain(text[:_MOST_CHARACTERS])
        if known and key:
            latest.pop(key, None)
            latest[key] = Example(text[:_MOST_CHARACTERS], known)
    kept = list(latest.values())[-MOST_STORIES:]
    held_out = sum(holdout.part(story.text) == "test" for story in kept)
    if held_out < LEAST_HELD_OUT or held_out == len(kept):
        raise NewswatchError(
            f"{len(kept)} labelled stories are too few: a fifth of them, and at least {LEAST_HELD_OUT}, are held out "
            "to judge the result. Give an archive, or wait for more corrections."
        )
    parts: dict[holdout.Part, list[Sample]] = {"learn": [], "calibrate": [], "test": []}
    for story in progress(kept):
        parts[holdout.part(story.text)].append(_sample(story, shipped))
    rehearsed = [_sample(example, shipped) for example in _rehearsed(shipped, 2 * len(kept))]
    packed = holdout.train(shipped.weights, parts["learn"] + rehearsed, parts["calibrate"]).pack()
    trained = Classifier(shipped.thesaurus, Weights.unpack(packed))
    before, after = (holdout.measure(classifier, parts["test"]) for classifier in (current, trained))
    return TrainingResult(packed, len(kept) - held_out, held_out, before, after)


def _sample(story: Example, shipped: Classifier) -> Sample:
    implied = {above for id in story.topics for above in shipped.thesaurus.ancestors(id)}
    classes = tuple(shipped.tree.index[id] for id in story.topics if id not in implied)
    return Sample(TextFeatures.of_text(story.text), classes)


def _rehearsed(shipped: Classifier, most: int) -> list[Example]:
    """Corrections are all mistakes and an archive may lack whole topics, so our examples are gone over again."""
    usable = [example for example in examples.texts() if all(id in shipped.tree.index for id in example.topics)]
    return random.Random(0).sample(usable, min(most, len(usable)))
