"""SubRip."""

import re

from appliance.formats.cues import read
from appliance.formats.source import Source
from appliance.formats.subtitles import clock, subtitles
from appliance.timeline import Timeline

__all__ = ["read", "write"]


def write(timeline: Timeline, source: Source) -> str:
    return "\n".join(
        f"{number}\n{clock(start, ',')} --> {clock(end, ',')}\n" + "".join(f"{_inert(line)}\n" for line in lines)
        for number, (start, end, lines, *_) in enumerate(subtitles(timeline), 1)
    )


def _inert(line: str) -> str:
    """SubRip has no escapes, so what a player would take for markup is written with look-alikes."""
    return re.sub(r"<(?=[/A-Za-z])", "‹", line).replace("-->", "→").replace("{\\", "(\\")
