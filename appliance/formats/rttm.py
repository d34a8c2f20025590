"""NIST RTTM: who spoke when, for diarization scorers."""

from pathlib import PurePath

from appliance.timeline import Timeline


def write(timeline: Timeline, source_name: str) -> str:
    file = "_".join(PurePath(source_name).stem.split()) or "recording"  # fields are separated by spaces
    return "".join(
        f"SPEAKER {file} 1 {turn.start / 1000:.3f} {(turn.end - turn.start) / 1000:.3f} "
        f"<NA> <NA> {'_'.join(turn.speaker.split())} <NA> <NA>\n"
        for turn in timeline.turns
        if turn.speaker
    )
