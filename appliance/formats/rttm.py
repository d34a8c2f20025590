"""NIST RTTM: who spoke when, for diarization scorers."""

from pathlib import PurePath

from appliance.formats.source import Source
from appliance.timeline import Timeline


def write(timeline: Timeline, source: Source) -> str:
    file = "_".join(PurePath(source.name).stem.split()) or "recording"  # fields are separated by spaces
    comments = "".join(f";; {line}\n" for line in source.broadcast.lines()) if source.broadcast else ""
    return comments + "".join(
        f"SPEAKER {file} 1 {turn.start / 1000:.3f} {(turn.end - turn.start) / 1000:.3f} "
        f"<NA> <NA> {'_'.join(turn.speaker.split())} <NA> <NA>\n"
        for turn in timeline.turns
        if turn.speaker
    )
