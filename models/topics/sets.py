"""The labelled sets of a data folder, and which of their rows are held out."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from appliance.stories.topics.examples import Example
from appliance.stories.topics.holdout import Part, part

OPEN = ("bosque-pt", "wikipedia-events-en", *(f"sib200-{language}" for language in ("pt", "en", "es", "gl", "ja")))
# Where a set's own label says more than the top-level topic that the data folder maps it to.
_FINER = {"travel": "20000563", "nature": "20000441", "International relations": "20000638", "com": "20000763"}
_ILLNESS = re.compile("covid|virus|vaccin|outbreak|disease|ebola|pox|cholera|polio", re.IGNORECASE)


def rows(data: Path, name: str) -> list[dict]:
    with (data / "text" / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def part_of(row: dict) -> Part:
    """Translations of a sentence share its id. Running events span days, so Wikipedia's go by the month."""
    return part(row["date"][:7] if "story" in row else row["id"])


def labelled(data: Path, name: str) -> Iterator[tuple[Example, Part]]:
    for row in rows(data, f"topics-{name}"):
        topic = f"medtop:{_FINER[row['label']]}" if row["label"] in _FINER else row["iptc"]
        if row["label"] == "Health and environment":
            topic = "medtop:07000000" if _ILLNESS.search(row["text"]) else None
        if topic:
            yield Example(row["text"], (topic,)), part_of(row)


def definitions(data: Path) -> Iterator[Example]:
    for concept in rows(data, "iptc-media-topics"):
        for tag in ("en-GB", "pt-PT"):
            if not concept["retired"] and (text := concept["definitions"].get(tag)):
                yield Example(text, (concept["id"],))
