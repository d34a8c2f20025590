"""The model-written examples of IPTC topics that come with the product, in models/topics/examples."""

from collections.abc import Iterator
from typing import NamedTuple

from appliance import hub
from appliance.stories.topics.hierarchy import NO_TOPIC

FOLDER = hub.SHIPPED / "topics" / "examples"


class Example(NamedTuple):
    text: str
    topics: tuple[str, ...]


def texts() -> list[Example]:
    return [example for example in _lines() if not example.text.startswith("=")]


def keywords() -> list[Example]:
    lists = (example for example in _lines() if example.text.startswith("="))
    return [Example(word.strip(), topics) for text, topics in lists for word in text[1:].split(",")]


def _lines() -> Iterator[Example]:
    """A line "# CODE… name" gives the topics of the lines below it, and one with no code stands for no topic."""
    topics: tuple[str, ...] = (NO_TOPIC,)
    for path in sorted(FOLDER.glob("*.txt")):
        for line in filter(None, path.read_text("utf-8").splitlines()):
            if line.startswith("#"):
                topics = tuple(f"medtop:{code}" for code in line.split() if code.isdigit()) or (NO_TOPIC,)
            else:
                yield Example(line, topics)
