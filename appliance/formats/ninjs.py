"""IPTC ninjs 3.1: the recording as a composite item, with each story associated as a text item."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from appliance.formats.words import passages, shown_with
from appliance.timeline import Caption, ScreenText, Story, Timeline, Topic, Turn

STANDARD = {"name": "ninjs", "version": "3.1", "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.1.json"}
LISTS = {"person": "people", "place": "places", "organisation": "organisations"}


def write(timeline: Timeline, source_name: str) -> str:
    uri = f"urn:newswatch:{quote(source_name, safe='')}"
    stories = [story for story in timeline.stories if story.kind == "story"]
    said = passages(timeline.turns, [(story.start, story.end) for story in stories])
    items = (_item(story, turns, timeline, uri) for story, turns in zip(stories, said, strict=True))
    document = {
        "uri": uri,
        "standard": STANDARD,
        "type": "composite",
        "title": source_name,
        "associations": [{"name": f"story{n}"} | item for n, item in enumerate(items, 1)],
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _item(story: Story, turns: list[Turn], timeline: Timeline, recording: str) -> dict[str, Any]:
    screen, captions = shown_with(timeline, story)
    bodies: dict[str, Sequence[Turn | ScreenText | Caption]] = {
        "transcript": turns,
        "screen": screen,
        "subtitles": captions,
    }
    item = {
        "uri": f"{recording}#t={story.start / 1000},{story.end / 1000}",  # a W3C media fragment
        "type": "text",
        "language": turns[0].language if turns else None,
        "headlines": [{"role": "main", "value": story.title}] if story.title else None,
        "descriptions": [{"role": "summary", "contentType": "text/plain", "value": story.summary}]
        if story.summary
        else None,
        "bodies": [
            {"role": role, "contentType": "text/plain", "value": "\n".join(part.text for part in parts)}
            for role, parts in bodies.items()
            if parts or role == "transcript"
        ],
        "subjects": [_subject(topic) for topic in story.topics],
    }
    for kind, key in LISTS.items():
        item[key] = [{"name": entity.text, "rel": "mentions"} for entity in story.entities if entity.type == kind]
    return {key: value for key, value in item.items() if value}


def _subject(topic: Topic) -> dict[str, Any]:
    scheme, _, code = topic.id.partition(":")
    if scheme == "medtop":
        identity = {"uri": f"http://cv.iptc.org/newscodes/mediatopic/{quote(code)}"}
    else:
        identity = {"uri" if scheme in ("http", "https") else "literal": topic.id}
    return {
        "name": topic.label,
        "rel": "about",
        **identity,
        "creator": "Newswatch",
        "confidence": round(100 * topic.score),
    }
