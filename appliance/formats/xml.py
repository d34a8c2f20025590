"""The content of the JSON result as XML. Its schema is newswatch.xsd, beside this file."""

from pathlib import Path
from typing import Any

from lxml import etree

from appliance.formats.json import document
from appliance.formats.markup import Element, child, legal, serialise
from appliance.formats.source import Source
from appliance.timeline import Timeline

SCHEMA = Path(__file__).with_name("newswatch.xsd")
NAMESPACE = "urn:newswatch:result:1"
# Any other list's items drop its final s.
ITEMS = {
    "stories": "story",
    "entities": "entity",
    "unheard": "span",
    "screen": "text",
}


def write(timeline: Timeline, source: Source) -> str:
    root = etree.Element(f"{{{NAMESPACE}}}recording", nsmap={None: NAMESPACE})
    _fill(root, document(timeline, source))
    return serialise(root)


def _fill(element: Element, record: dict[str, Any]) -> None:
    for key, value in record.items():
        if isinstance(value, list):
            items = child(element, f"{{{NAMESPACE}}}{key}")
            for item in value:
                _fill(child(items, f"{{{NAMESPACE}}}{ITEMS.get(key, key[:-1])}"), item)
        elif isinstance(value, dict):
            _fill(child(element, f"{{{NAMESPACE}}}{key}"), value)
        elif key in ("title", "summary"):
            child(element, f"{{{NAMESPACE}}}{key}", text=value)
        elif key == "text":
            element.text = legal(value)
        elif value is not None:
            element.set(key, legal(value))
