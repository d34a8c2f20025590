"""IPTC ninjs 3.1: the recording as a composite item, with each story associated as a text item."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from appliance.formats.source import Broadcast, Source
from appliance.formats.words import passages, shown_with
from appliance.timeline import Caption, ScreenText, Story, Timeline, Topic, Turn

STANDARD = {"name": "ninjs", "version": "3.1", "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.1.json"}
LISTS = {"person": "people", "place": "places", "organisation": "organisations"}


def write(timeline: Timeline, source: Source) -> str:
    uri = f"urn:newswatch:{quote(source.name, safe='')}"
    stories = [story for story in timeline.stories if story.kind == "story"]
    said = passages(timeline.turns, [(story.start, story.end) for story in stories])
    aired = _aired(source.broadcast) if source.broadcast else {}
    items = (_item(story, turns, timeline, uri) | aired for story, turns in zip(stories, said, strict=True))
    document = {
        "uri": uri,
        "standard": STANDARD,
        "type": "composite",
        "title": source.name,
        **aired,
        "associations": [{"name": f"story{n}"} | item for n, item in enumerate(items, 1)],
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _aired(broadcast: Broadcast) -> dict[str, Any]:
    sources = [{"name": broadcast.channel_title, "role": "channel", "literal": broadcast.channel}]
    sources += [{"name": broadcast.programme, "role": "programme"}] if broadcast.programme else []
    return {
        "contentCreated": broadcast.fields()["aired"],
        "infoSources": sources,
        "renditions": [{"name": "page", "href": broadcast.url, "contentType": "text/html"}],
        **({"altIds": [{"role": "house", "value": broadcast.house_id}]} if broadcast.house_id else {}),
    }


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


def topic_uri(topic: Topic) -> str | None:
    scheme, _, code = topic.id.partition(":")
    if scheme == "medtop":
        return f"http://cv.iptc.org/newscodes/mediatopic/{quote(code)}"
    return topic.id if scheme in ("http", "https") else None


def _subject(topic: Topic) -> dict[str, Any]:
    uri = topic_uri(topic)
    return {
        "name": topic.label,
        "rel": "about",
        **({"uri": uri} if uri else {"literal": topic.id}),
        "creator": "Newswatch",
        "confidence": round(100 * topic.score),
    }
