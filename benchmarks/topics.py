"""How well stories are given topics, on texts that were neither learnt from nor tuned on.

    python -m benchmarks.topics DATA [--tuning]

--tuning measures the half of the press items that settings are chosen on, in place of the other half.
topics-labels.csv holds model-labelled subtopics for 200 stories of DATA, by id.
"""

import argparse
import csv
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from appliance.models.topics import sets

from appliance.stories import topics
from appliance.stories.thesaurus import Concept, Thesaurus
from appliance.stories.topics import examples
from appliance.stories.topics.adaptation import adapt
from appliance.stories.topics.features import TextFeatures
from appliance.timeline import Topic

CLASSIFIER = topics.load()
TREE = CLASSIFIER.thesaurus
SECTIONS = (  # in the order of IPTC's codes
    "Cultura, Justiça, Acidentes e catástrofes, Economia, Educação, Ambiente, Saúde, Famosos, Trabalho, Lazer, "
    "Política, Religião, Ciência e tecnologia, Sociedade, Desporto, Guerra, Meteorologia"
)
with Path(__file__).with_name("topics-labels.csv").open() as file:
    LABELS = list(csv.DictReader(file))


def assigned(text: str) -> tuple[Topic, ...]:
    return CLASSIFIER.topics(TextFeatures.of_text(text), "en")


def top_level(found: Iterable[Topic]) -> list[str]:
    return [topic.id for topic in found if not TREE.ancestors(topic.id)]


def percent(hits: Iterable[bool]) -> str:
    hits = list(hits)
    return f"{100 * np.mean(hits):.1f} % of {len(hits)}"


def text_of(row: dict) -> str:
    return f"{row['title']}.\n{row['text']}" if "title" in row else row["text"]


def held_out(data: Path, tuning: bool) -> dict[str, list[dict]]:
    rows = {name: sets.rows(data, f"topics-{name}") for name in sets.OPEN}
    rows = {name: [row for row in all if row["iptc"] and sets.part_of(row) == "test"] for name, all in rows.items()}
    read = {label["story"] for label in LABELS}  # these were read in order to label them
    press = sets.rows(data, "topics-press-2025-pt")
    return rows | {
        "press-2025-pt": [row for row in press if int(row["id"], 16) % 2 != tuning and row["id"] not in read]
    }


def top_level_figures(rows: dict[str, list[dict]]) -> dict:
    found = {name: [(row["iptc"], assigned(text_of(row))) for row in all] for name, all in rows.items()}
    every = [result for results in found.values() for result in results]
    draw, events = random.Random(0), rows["wikipedia-events-en"]
    pairs = [(a, b) for a, b in (draw.sample(events, 2) for _ in range(400)) if a["iptc"] != b["iptc"]]
    by_score = defaultdict(list)
    for right, listed in every:
        for topic in listed:
            if not TREE.ancestors(topic.id):
                by_score[min(int(topic.score * 5), 4) / 5].append(topic.id == right)
    return {
        **{name: percent(top_level(listed)[:1] == [right] for right, listed in found[name]) for name in found},
        "topics_a_text": round(float(np.mean([len(top_level(listed)) for _, listed in every])), 2),
        "with_subtopic": percent(len(listed) > len(top_level(listed)) for _, listed in every),
        "both_of_two": percent(
            {a["iptc"], b["iptc"]} <= set(top_level(assigned(f"{a['text']} {b['text']}"))) for a, b in pairs
        ),
        "right_by_score": {f"from {score}": percent(by_score[score]) for score in sorted(by_score)},
    }


def labelled_stories(data: Path) -> list[tuple[str, str, list[str]]]:
    texts = {
        row["id"]: text_of(row)
        for name in ("press-2025-pt", "wikipedia-events-en")
        for row in sets.rows(data, f"topics-{name}")
    }
    for programme in sets.rows(data, "broadcast-rtp-alert-pt"):
        texts |= {f"{programme['id']}/{story['n']}": story["text"] for story in programme["stories"]}
    for programme in sets.rows(data, "broadcast-us-captions-en"):
        cues = programme["cues"]
        for first, last in pairwise(n for n, cue in enumerate(cues) if cue["new_story"]):
            texts[f"{programme['id']}/{first}"] = " ".join(cue["text"] for cue in cues[first:last])
    return [(row["set"], texts[row["story"]], [f"medtop:{code}" for code in row["topics"].split()]) for row in LABELS]


def subtopic_figures(data: Path) -> dict:
    """A topic is right if it is a label or lies above one; the finest may also lie beneath one."""
    hits = defaultdict(list)
    for name, text, labels in labelled_stories(data):
        right = {id for label in labels for id in (label, *TREE.ancestors(label))}
        found = assigned(text)
        lower = [topic.id for topic in found if TREE.ancestors(topic.id)]
        finest = [id for id in lower if not set(TREE.children(id)) & set(lower)]
        hits[f"top level, {name}"].append(bool(found) and found[0].id in right)
        hits["top level, every listed"] += [id in right for id in top_level(found)]
        for key in ("best subtopic", f"best subtopic, {name}"):
            hits[key].append(bool(lower) and lower[0] in right)
        hits["finest subtopic"].append(
            bool(finest) and (finest[0] in right or bool({*TREE.ancestors(finest[0])} & {*labels}))
        )
    return {key: percent(hits[key]) for key in sorted(hits)}


def own_thesaurus_figures(press: list[dict]) -> dict:
    """A site's flat list of 17 sections, with nothing but their names."""
    sections = Thesaurus(Concept(f"{n:02}", None, {"pt": name}) for n, name in enumerate(SECTIONS.split(", "), 1))
    site = topics.Classifier(sections, adapt(CLASSIFIER.weights, sections))
    found = ((row["iptc"][7:9], site.topics(TextFeatures.of_text(text_of(row)), "pt")) for row in press)
    return {"own thesaurus, press": percent(bool(listed) and listed[0].id == right for right, listed in found)}


def speed() -> dict:
    """CPU milliseconds for a story of 30 sentences, whose vectors the caller already has."""
    features = TextFeatures.of_text(" ".join(example.text for example in examples.texts()[100:130]))
    started = time.process_time()
    for _ in range(20):
        CLASSIFIER.topics(features, "pt")
    return {"story_ms": round((time.process_time() - started) * 50, 1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse_args()
    rows = held_out(args.data, args.tuning)
    figures = top_level_figures(rows) | subtopic_figures(args.data) | own_thesaurus_figures(rows["press-2025-pt"])
    print(json.dumps(figures | speed(), indent=1))
