"""The steps for what television writes down: reading it, which is heavy, and making sense of what was read."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from appliance.media.subtitles.display import Display
from appliance.screen import captions, ocr, speakers, tracker
from appliance.screen.footage import Footage
from appliance.stories.headlines import TOLD_MS
from appliance.timeline import Timeline

RECENT_MS = 90_000  # of words and shots, which subtitles and name straps are compared with
NO_PICTURE_MS = 120_000


class Read(Struct, frozen=True):
    readings: tuple[ocr.Reading, ...] = ()
    displays: tuple[Display, ...] = ()  # all as text


class State(Struct, frozen=True):
    texts: tracker.State = field(default_factory=tracker.State)
    subtitles: captions.State = field(default_factory=captions.State)
    names: speakers.State = field(default_factory=speakers.State)
    recent: Timeline = field(default_factory=Timeline)
    seen: int | None = None  # the time of the last look
    settled: int = 0  # every strap that starts before this has been told


def read(footage: Footage) -> Read:
    """The text in the crops and in subtitles that are images."""
    displays = [
        display if display.image is None else replace(display, lines=ocr.read_subtitle(display.image), image=None)
        for display in footage.displays
    ]
    return Read(tuple(map(ocr.read, footage.looks)), tuple(displays))


def without_pixels(footage: Footage) -> Read:
    """In place of footage that could not be read."""
    looks = tuple(replace(look, crops=(), strips=()) for look in footage.looks)
    return read(Footage(looks=looks, displays=tuple(display for display in footage.displays if display.image is None)))


def annotate(state: State, part: Timeline, reads: Sequence[Read], language: str, final: bool) -> tuple[State, Timeline]:
    """A part with the texts and captions that are known by now, and its speakers named from their straps."""
    readings = [reading for one in reads for reading in one.readings]
    displays = [display for one in reads for display in one.displays]
    seen = readings[-1].look.time if readings else state.seen
    if seen is None and not displays and not state.subtitles.displays:
        return replace(state, settled=part.end), part
    recent = _recent(state.recent, part)
    texts, screen = tracker.step(state.texts, readings, language)
    subtitles, told = captions.step(state.subtitles, displays, recent.words, part.end, final)
    is_waited_for = not final and seen is not None and seen > part.end - NO_PICTURE_MS
    settled = max(state.settled, min(part.end, seen - TOLD_MS) if seen is not None and is_waited_for else part.end)
    part = replace(part, screen=screen, captions=told)
    names, named = speakers.step(state.names, replace(part, end=settled), recent, final)
    return State(texts, subtitles, names, recent, seen, settled), replace(part, speakers=named)


def _recent(before: Timeline, part: Timeline) -> Timeline:
    since = before.end - RECENT_MS
    revised = {revision.start: revision.speaker for revision in part.revisions}
    turns = [replace(turn, speaker=revised.get(turn.start, turn.speaker)) for turn in before.turns + part.turns]
    shots = [shot for shot in before.shots + part.shots if shot.start > since]
    return Timeline(part.end, turns=tuple(turn for turn in turns if turn.end > since), shots=tuple(shots))
