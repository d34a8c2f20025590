"""WebVTT, with a voice tag for each speaker."""

from html import escape

from appliance.formats.cues import read
from appliance.formats.source import Source
from appliance.formats.subtitles import clock, subtitles
from appliance.timeline import Timeline

__all__ = ["read", "write"]


def write(timeline: Timeline, source: Source) -> str:
    names = {speaker.id: speaker.name for speaker in timeline.speakers if speaker.name}
    blocks = ["WEBVTT\n"]
    if source.broadcast:
        blocks.append("\n".join(["NOTE", *source.broadcast.lines(), ""]).replace("-->", "→"))  # it would start a cue
    for start, end, lines, speaker, _ in subtitles(timeline):
        voice = f"<v {_text(' '.join(names.get(speaker, speaker).split()))}>" if speaker else ""
        text = "\n".join(lines)
        blocks.append(f"{clock(start)} --> {clock(end)}\n{voice}{_text(text)}\n")
    return "\n".join(blocks)


def _text(text: str) -> str:
    return escape(text, quote=False)
