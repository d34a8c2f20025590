"""Trains weights.npz, with the learner that `newswatch train topics` uses.

    python -m appliance.models.topics.train DATA

It learns from the examples beside this file, from IPTC's names and definitions (CC BY 4.0), and from Bosque,
SIB-200 and Wikipedia's current events (CC BY-SA 4.0) in DATA/text. A fifth of those texts is never read here:
benchmarks/topics.py measures on it.
"""

import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from appliance.models.topics import sets
from msgspec.structs import replace

from appliance.stories import places, thesaurus, topics
from appliance.stories.topics import calibration, examples, holdout
from appliance.stories.topics.adaptation import adapt
from appliance.stories.topics.examples import Example
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.hierarchy import NO_TOPIC, Hierarchy
from appliance.stories.topics.learner import Sample, learn
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats

RUNS = 4  # are averaged, since the order of the samples alone moves a figure by a point or two
TRAVEL = "medtop:20000563"
# Bosque's labels are the sections of papers of the 1990s, and SIB-200 has each sentence five times.
WEIGHTS = {
    "written": 2.0,
    "keyword": 1.0,
    "name": 0.2,
    "definition": 0.3,
    "bosque": 0.5,
    "wikipedia": 1.5,
    "sib200": 0.6,
    "wikivoyage": 0.15,  # SIB-200's "travel" is any sentence of a travel guide, and would claim all talk about a place
    "place": 1.0,
}


def material(data: Path) -> Iterator[tuple[str, Example, holdout.Part]]:
    def always(kind: str, given: Iterable[Example]) -> Iterator[tuple[str, Example, holdout.Part]]:
        return ((kind, example, "learn") for example in given)

    iptc = thesaurus.load()
    yield from always("name", (Example(name.lower(), (id,)) for id in iptc for name in iptc[id].names))
    yield from always("definition", sets.definitions(data))
    yield from always("keyword", examples.keywords())
    # Where something happened does not say what it is about.
    towns = dict.fromkeys(id for ids in places.index().values() for id in ids.split() if id.startswith("PT-"))
    yield from always("place", (Example(places.label(id, "pt"), (NO_TOPIC,)) for id in towns))
    for example in examples.texts():
        yield "written", example, "calibrate" if holdout.part(example.text) == "calibrate" else "learn"
    for name in sets.OPEN:
        for example, part in sets.labelled(data, name):
            if example.topics != (TRAVEL,):
                yield name.partition("-")[0], example, part
            elif part != "test":
                yield "wikivoyage", example, "learn"


def blank(centre: Floats) -> Weights:
    """Weights that know of no topic."""
    row, one, none = np.zeros((1, len(centre)), np.float32), np.zeros(1, np.float32), np.zeros(0, np.float32)
    table = none.astype(np.uint32), none.astype(np.int32), none
    return Weights(
        "", [NO_TOPIC], np.array([-1], np.int32), centre, row, row, one, *table, calibration.UNCALIBRATED, one
    )


def mean(runs: Sequence[Weights]) -> Weights:
    """With the first run's calibration and exemplars."""
    pairs = np.concatenate([run.terms.astype(np.int64) << 16 | run.classes for run in runs])
    distinct, which = np.unique(pairs, return_inverse=True)
    strengths = np.bincount(which, np.concatenate([run.strengths for run in runs])) / len(runs)
    return replace(
        runs[0],
        shifts=np.mean([run.shifts for run in runs], axis=0),
        biases=np.mean([run.biases for run in runs], axis=0),
        terms=(distinct >> 16).astype(np.uint32),
        classes=(distinct & 0xFFFF).astype(np.int32),
        strengths=strengths.astype(np.float32),
    )


def main(data: Path) -> None:
    iptc = thesaurus.load()
    index = Hierarchy.of(iptc).index
    parts: dict[str, list[Sample]] = {"learn": [], "calibrate": []}
    for kind, example, part in material(data):
        if part != "test":
            classes = tuple(index[id] for id in example.topics)
            parts[part].append(Sample(TextFeatures.of_text(example.text), classes, WEIGHTS[kind]))
    centre = np.mean([sample.features.whole()[0] for sample in parts["learn"]], axis=0)
    start = adapt(blank(centre), iptc)
    samples = parts["learn"] + parts["calibrate"]
    shuffled = (random.Random(seed).sample(samples, len(samples)) for seed in range(RUNS - 1))
    runs = [holdout.train(start, parts["learn"], parts["calibrate"]), *(learn(start, some) for some in shuffled)]
    topics.SHIPPED.write_bytes(mean(runs).pack())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
