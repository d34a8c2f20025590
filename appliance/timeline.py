"""The records that every stage shares.

Times are whole milliseconds, and an interval includes its start but not its end. The origin is the
start of the input for a file, and the Unix epoch for a channel.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.intervals import Span as Span
from appliance.intervals import Timed
from appliance.languages import UNSPACED

RATE = 16_000
SAMPLES_A_MS = RATE // 1000

Floats = NDArray[np.float32]
SoundKind = Literal["speech", "music", "noise", "silence", "jingle"]
JingleKind = Literal["opening", "closing", "filler", "break"]
Background = Literal["clean", "music", "noise"]
Gender = Literal["female", "male"]
Role = Literal["anchor", "reporter", "other"]
StoryKind = Literal["story", "filler", "advert"]
EntityType = Literal["person", "place", "organisation"]
ScreenKind = Literal["headline", "name", "ticker", "other"]


class Audio(Struct, frozen=True):
    """Mono sound at 16 kHz, a whole number of milliseconds long."""

    start: int
    samples: Floats

    @property
    def end(self) -> int:
        return self.start + len(self.samples) // SAMPLES_A_MS

    def between(self, start: int, end: int) -> Floats:
        """The samples of an interval, as far as they are here."""
        first, last = (max(time - self.start, 0) * SAMPLES_A_MS for time in (start, end))
        return self.samples[first:last]


class Piece(Audio, frozen=True):
    """Sound cut at pauses and voice changes. Pieces tile the timeline, and each is heard on its own."""

    speech: tuple[Span, ...] = ()
    # Where a cut falls in running speech, the sound beyond it, so that a word on the seam is heard whole.
    before: Floats | None = None
    after: Floats | None = None


class Spot(Struct, frozen=True):
    """A term that someone is listening for, which the sound would bear in place of the words that were written."""

    text: str
    duration: int  # from the start of the word that carries it
    likelihood: float


class Word(Struct, frozen=True):
    text: str
    start: int
    end: int
    confidence: float = 1.0
    spots: tuple[Spot, ...] = ()  # for search and alerts; exports leave them out


class Segment(Struct, frozen=True):
    start: int
    end: int
    kind: SoundKind
    jingle: JingleKind | None = None


class Repeat(Struct, frozen=True):
    """An interval whose sound was aired before, from `first` on."""

    start: int
    end: int
    first: int


class Shot(Struct, frozen=True):
    """A cut in the picture. `returns` says that it goes back to a view seen before, such as the studio."""

    start: int
    returns: bool = False


class ScreenText(Struct, frozen=True):
    """Text in the picture. A name strap has a line for the name, and one for the role if it gives any."""

    start: int
    end: int
    kind: ScreenKind
    text: str

    @property
    def is_news(self) -> bool:
        """Logos, flags, standing banners and the odd word of scenery are not."""
        return self.kind != "other" or (len(self.text) >= 20 and self.end - self.start < 60_000)

    @property
    def name_and_role(self) -> tuple[str, str]:
        name, _, role = self.text.partition("\n")
        return name, role


class Caption(Struct, frozen=True):
    """One of the broadcaster's subtitles, at the time of the words that it stands for."""

    start: int
    end: int
    text: str


class Speaker(Struct, frozen=True):
    id: str
    name: str | None = None
    gender: Gender | None = None
    role: Role = "other"
    voiceprint: tuple[float, ...] = ()  # biometric: the archive keeps it for enrolment, exports leave it out
    on_screen: bool = False  # the name was read from a strap, and nobody has confirmed it
    description: str | None = None  # the role that the strap gives


class Turn(Struct, frozen=True):
    start: int
    end: int
    speaker: str | None
    language: str
    words: tuple[Word, ...]
    background: Background = "clean"

    @property
    def text(self) -> str:
        return spell(self.words, self.language)


class Revision(Struct, frozen=True):
    """Second thoughts: the turn that starts at `start` belongs to `speaker`."""

    start: int
    speaker: str


class Topic(Struct, frozen=True):
    id: str
    label: str
    score: float


class Entity(Struct, frozen=True):
    text: str
    type: EntityType
    within: tuple[str, ...] = ()  # for a known place: its gazetteer id, then those of the places around it
    variants: tuple[str, ...] = ()  # the shorter forms that the story also uses


class Story(Struct, frozen=True):
    start: int
    end: int
    kind: StoryKind = "story"
    title: str = ""
    summary: str = ""
    topics: tuple[Topic, ...] = ()
    entities: tuple[Entity, ...] = ()
    vector: tuple[float, ...] = ()  # its meaning, for search and events; exports leave it out
    respellings: tuple[Word, ...] = ()  # names as the screen spells them: each replaces the words within its interval


class Timeline(Struct, frozen=True):
    """What is known of a recording, or what one step adds to that.

    No later part holds a segment, turn, shot or repeat that starts before `end`. A speaker replaces
    an earlier one with the same id, a screen text one with the same start and text, and a story those that it overlaps.
    """

    end: int = 0
    segments: tuple[Segment, ...] = ()
    speakers: tuple[Speaker, ...] = ()
    turns: tuple[Turn, ...] = ()
    stories: tuple[Story, ...] = ()
    shots: tuple[Shot, ...] = ()
    repeats: tuple[Repeat, ...] = ()
    revisions: tuple[Revision, ...] = ()
    unheard: tuple[Span, ...] = ()  # speech in which no words could be found
    screen: tuple[ScreenText, ...] = ()
    captions: tuple[Caption, ...] = ()

    @property
    def written(self) -> list[ScreenText | Caption]:
        return [*self.screen, *self.captions]

    @property
    def words(self) -> list[Word]:
        return [word for turn in self.turns for word in turn.words]


def validate(timeline: Timeline) -> None:
    """Raises ValueError unless a whole timeline keeps the invariants that its readers rely on."""
    tracks: dict[str, Sequence[Timed]] = {
        "segment": timeline.segments,
        "turn": timeline.turns,
        "word": timeline.words,
        "story": timeline.stories,
    }
    for name, records in tracks.items():
        for record in records:
            _require(record.start <= record.end, f"a {name} ends before it starts", record)
            _require(record.end <= timeline.end, f"a {name} ends after the timeline", record)
        for earlier, later in pairwise(records):
            _require(earlier.end <= later.start, f"a {name} starts before the last one ends", later)
    speakers = {None, *(speaker.id for speaker in timeline.speakers)}
    for turn in timeline.turns:
        _require(turn.speaker in speakers, "a turn's speaker is not listed", turn)
        for word in turn.words:
            _require(word.start <= turn.end and turn.start <= word.end, "a word lies outside its turn", word)
            _require(0 <= word.confidence <= 1, "a word's confidence is not from 0 to 1", word)
    for repeat in timeline.repeats:
        _require(repeat.first < repeat.start, "a repeat comes before its first airing", repeat)


def _require(holds: bool, fault: str, record: Timed) -> None:
    if not holds:
        raise ValueError(f"{fault}, at {record.start} ms")


def spell(words: Iterable[Word], language: str) -> str:
    """Words as running text."""
    return ("" if language in UNSPACED else " ").join(word.text for word in words)


def shifted(timeline: Timeline, by: int) -> Timeline:
    """A timeline on another clock, without its shots, revisions and unheard speech."""

    def move(records: Iterable) -> tuple:
        return tuple(replace(record, start=record.start + by, end=record.end + by) for record in records)

    return Timeline(
        end=timeline.end + by,
        segments=move(timeline.segments),
        speakers=timeline.speakers,
        turns=tuple(replace(turn, words=move(turn.words)) for turn in move(timeline.turns)),
        stories=move(timeline.stories),
        screen=move(timeline.screen),
        captions=move(timeline.captions),
        repeats=tuple(replace(repeat, first=repeat.first + by) for repeat in move(timeline.repeats)),
    )


def concatenate(parts: Sequence[Timeline]) -> Timeline:
    """Consecutive parts as one larger part. Unlike `join`, it merges and revises nothing."""
    names = [name for name in Timeline.__struct_fields__ if name != "end"]
    records = {name: tuple(record for part in parts for record in getattr(part, name)) for name in names}
    records["speakers"] = tuple({speaker.id: speaker for speaker in records["speakers"]}.values())
    return Timeline(parts[-1].end, **records)


def join(parts: Iterable[Timeline]) -> Timeline:
    """Consecutive parts as one timeline, with revisions applied, like neighbours merged and each ticker item once."""
    parts = list(parts)
    revised = {revision.start: revision.speaker for part in parts for revision in part.revisions}
    turns = _merge_turns(
        replace(turn, speaker=revised.get(turn.start, turn.speaker)) for part in parts for turn in part.turns
    )
    stories = _last_versions(story for part in parts for story in part.stories)
    respellings = [word for story in stories for word in story.respellings]
    turns = tuple(replace(turn, words=respelt(turn.words, respellings)) for turn in turns)
    speakers = {speaker.id: speaker for part in parts for speaker in part.speakers}
    return Timeline(
        end=max((part.end for part in parts), default=0),
        segments=_merge_segments(segment for part in parts for segment in part.segments),
        speakers=tuple(speakers[id] for id in dict.fromkeys(turn.speaker for turn in turns) if id in speakers),
        turns=turns,
        stories=stories,
        shots=tuple(shot for part in parts for shot in part.shots),
        repeats=tuple(repeat for part in parts for repeat in part.repeats),
        unheard=tuple(span for part in parts for span in part.unheard),
        screen=_first_laps(latest(text for part in parts for text in part.screen)),
        captions=tuple(sorted((one for part in parts for one in part.captions), key=lambda one: one.start)),
    )


def latest(screen: Iterable[ScreenText]) -> tuple[ScreenText, ...]:
    """Each text as it was last told, in the order of their starts."""
    return tuple(sorted({(text.start, text.text): text for text in screen}.values(), key=lambda text: text.start))


def _first_laps(screen: Iterable[ScreenText]) -> tuple[ScreenText, ...]:
    kept: dict[object, ScreenText] = {}
    for text in screen:
        kept.setdefault(text.text if text.kind == "ticker" else text, text)
    return tuple(kept.values())


def respelt(words: tuple[Word, ...], respellings: Iterable[Word]) -> tuple[Word, ...]:
    for new in respellings:
        if words and words[0].start <= new.start and new.end <= words[-1].end:
            replaced = [n for n, word in enumerate(words) if new.start <= word.start < word.end <= new.end]
            words = (*words[: replaced[0]], new, *words[replaced[-1] + 1 :]) if replaced else words
    return words


def _last_versions(stories: Iterable[Story]) -> tuple[Story, ...]:
    """A revision tells every story again from the first that it changes."""
    kept: list[Story] = []
    for story in stories:
        while kept and kept[-1].end > story.start:
            kept.pop()
        kept.append(story)
    return tuple(kept)


def _merge_segments(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    merged: list[Segment] = []
    for segment in segments:
        if merged and (merged[-1].end, merged[-1].kind) == (segment.start, segment.kind) and segment.kind != "jingle":
            merged[-1] = replace(merged[-1], end=segment.end)
        else:
            merged.append(segment)
    return tuple(merged)


def _merge_turns(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    merged: list[Turn] = []
    for turn in turns:
        if merged and _goes_on(merged[-1], turn):
            merged[-1] = replace(merged[-1], end=turn.end, words=merged[-1].words + turn.words)
        else:
            merged.append(turn)
    return tuple(merged)


def _goes_on(last: Turn, turn: Turn) -> bool:
    """A turn goes on across a breath. A minute or a new background makes a paragraph, but not in mid-sentence."""
    if last.speaker is None or (last.speaker, last.language) != (turn.speaker, turn.language):
        return False
    pause, length = turn.start - last.end, turn.end - last.start
    if pause < 300 and length < 90_000 and last.words and last.words[-1].text[-1].isalnum():
        return True
    return pause < 1000 and length < 60_000 and last.background == turn.background
