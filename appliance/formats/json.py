"""The main result. Times are seconds. Voiceprints and story vectors stay out of it."""

from typing import Any

import msgspec

from appliance.formats.source import Source
from appliance.timeline import Segment, Shot, Speaker, Story, Timeline, Turn, Word

FORMAT = 1


def write(timeline: Timeline, source: Source) -> str:
    return msgspec.json.format(msgspec.json.encode(document(timeline, source)), indent=1).decode() + "\n"


def document(timeline: Timeline, source: Source) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "source": source.name,
        **({"broadcast": source.broadcast.fields()} if source.broadcast else {}),
        "duration": timeline.end / 1000,
        "segments": [_segment(segment) for segment in timeline.segments],
        "speakers": [_speaker(speaker) for speaker in timeline.speakers],
        "turns": [_turn(turn) for turn in timeline.turns],
        "stories": [_story(story) for story in timeline.stories],
        "shots": [_shot(shot) for shot in timeline.shots],
        "repeats": [_span(r.start, r.end) | {"first": int(r.first) / 1000} for r in timeline.repeats],
        "unheard": [_span(*span) for span in timeline.unheard],
        "screen": [_span(t.start, t.end) | {"kind": t.kind, "text": t.text} for t in timeline.screen],
        "captions": [_span(caption.start, caption.end) | {"text": caption.text} for caption in timeline.captions],
    }


def _span(start: int, end: int) -> dict[str, Any]:
    return {"start": int(start) / 1000, "end": int(end) / 1000}


def _segment(segment: Segment) -> dict[str, Any]:
    jingle = {"jingle": segment.jingle} if segment.jingle else {}
    return _span(segment.start, segment.end) | {"kind": segment.kind} | jingle


def _speaker(speaker: Speaker) -> dict[str, Any]:
    fields = {"id": speaker.id, "name": speaker.name, "gender": speaker.gender, "role": speaker.role}
    from_strap = {"on_screen": speaker.on_screen, "description": speaker.description}
    return fields | {name: value for name, value in from_strap.items() if value}


def _turn(turn: Turn) -> dict[str, Any]:
    return _span(turn.start, turn.end) | {
        "speaker": turn.speaker,
        "language": turn.language,
        "background": turn.background,
        "words": [_word(word) for word in turn.words],
    }


def _word(word: Word) -> dict[str, Any]:
    return {"text": word.text} | _span(word.start, word.end) | {"confidence": round(float(word.confidence), 3)}


def _story(story: Story) -> dict[str, Any]:
    return _span(story.start, story.end) | {
        "kind": story.kind,
        "title": story.title,
        "summary": story.summary,
        "topics": [{"id": t.id, "label": t.label, "score": round(float(t.score), 3)} for t in story.topics],
        "entities": [{"text": entity.text, "type": entity.type} for entity in story.entities],
    }


def _shot(shot: Shot) -> dict[str, Any]:
    return {"start": int(shot.start) / 1000, "returns": bool(shot.returns)}
