"""What was said in an interval and by whom, with editors' corrections laid over it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, starmap

from msgspec import convert, msgpack
from msgspec.structs import astuple, replace

from appliance import timeline
from appliance.formats.words import spread
from appliance.service.archive import screen
from appliance.service.archive.attributions import Attributions, Said
from appliance.service.archive.models import Channel, Correction, Interval, ScreenText, Speaker, Turn
from appliance.service.setup import host
from appliance.timeline import Spot, Timeline, Word

AT_ONCE = 100  # intervals in one query: SQLite limits the depth of an expression


def pack(words: Iterable[Word], origin: int) -> bytes:
    """A row ends with its word's spots, which few have."""
    rows = [
        (w.text, w.start - origin, w.end - w.start, round(w.confidence * 100), *map(astuple, w.spots)) for w in words
    ]
    return msgpack.encode(rows)


def unpack(data: bytes | memoryview, origin: int) -> tuple[Word, ...]:
    return tuple(
        Word(text, origin + at, origin + at + length, sure / 100, tuple(starmap(Spot, spots)) if spots else ())
        for text, at, length, sure, *spots in msgpack.decode(data)
    )


def read(channel: Channel, start: int, end: int) -> Timeline:
    """The words whose middle is in the interval. A speaker's id is the key of its row, if it has one."""
    return read_many([Turn(channel=channel, start=start, end=end)])[0]


def read_many(intervals: Sequence[Interval]) -> list[Timeline]:
    return [part for at in range(0, len(intervals), AT_ONCE) for part in _read(intervals[at : at + AT_ONCE])]


def with_screen(said: Timeline, story: Interval) -> Timeline:
    """A story's words with what was on screen, which `between` leaves out."""
    written = screen.within(ScreenText.during(story.channel_id, story.start, story.end), story.start, story.end)
    return timeline.join([said, written])


def between(transcript: Timeline, start: int, end: int) -> Timeline:
    turns = []
    for turn in transcript.turns:
        if turn.start < end and turn.end > start:
            words = tuple(word for word in turn.words if start <= _middle(word) < end)
            if words:
                turns.append(replace(turn, start=max(turn.start, start), end=min(turn.end, end), words=words))
    speaking = {turn.speaker for turn in turns}
    return Timeline(end, speakers=tuple(s for s in transcript.speakers if s.id in speaking), turns=tuple(turns))


def text(transcript: Timeline) -> str:
    return " ".join(turn.text for turn in transcript.turns)


def longest_turn(transcript: Timeline) -> tuple[timeline.Turn, timeline.Speaker | None]:
    turn = max(transcript.turns, key=lambda turn: turn.end - turn.start)
    return turn, next((speaker for speaker in transcript.speakers if speaker.id == turn.speaker), None)


def _read(intervals: Sequence[Interval]) -> Iterator[Timeline]:
    spans = [(interval.channel_id, interval.start, interval.end) for interval in intervals]
    rows = sorted(Turn.during_any(spans), key=lambda row: row.start)
    kinds = [Correction.Kind.WORDS, Correction.Kind.TURN]
    corrections = Correction.during_any(spans).filter(kind__in=kinds, undone=None).order_by("id")
    speakers = {
        (speaker.channel_id, speaker.run, speaker.label): speaker
        for speaker in Speaker.objects.defer("voiceprint").filter(
            channel__in={row.channel_id for row in rows},
            run__in={row.run for row in rows},
            label__in={row.speaker for row in rows},
        )
    }
    texts = list(ScreenText.during_any(spans).order_by("start"))
    records = tuple(map(as_said, speakers.values()))
    for channel, start, end in spans:
        turns = []
        for row in rows:
            if row.channel_id == channel and row.start < end and row.end > start:
                speaker = speakers.get((channel, row.run, row.speaker))
                words = unpack(row.words, row.start)
                label = str(speaker.pk) if speaker else None
                turns.append(timeline.Turn(row.start, row.end, label, row.language, words, row.background))  # type: ignore[arg-type]
        own = [one for one in corrections if one.channel_id == channel and one.start < end and one.end > start]
        for correction in own:
            if correction.kind == Correction.Kind.WORDS:
                turns = _corrected(turns, correction)
        said = _attributed(Timeline(speakers=records, turns=tuple(turns)), Attributions(own))
        written = screen.within((row for row in texts if row.channel_id == channel), start, end)
        yield timeline.join([between(said, start, end), written])


def as_said(row: Speaker) -> timeline.Speaker:
    """A speaker, with what editors have said of them."""
    said = {"name": row.name, "gender": row.gender, **row.corrected}
    gender = said["gender"] if host().gender else None
    fields = {"id": str(row.pk), "name": said["name"] or None, "gender": gender or None, "role": row.role}
    is_as_read = said["name"] == row.name
    from_strap = {
        "on_screen": row.on_screen and not row.corrected,
        "description": row.description if is_as_read else "",
    }
    return convert(fields | {name: value for name, value in from_strap.items() if value}, timeline.Speaker)


def _corrected(turns: list[timeline.Turn], correction: Correction) -> list[timeline.Turn]:
    """The corrected words take the place and the time of those in the interval, in the nearest turn."""
    if not turns:
        return turns
    old = [word for turn in turns for word in turn.words if correction.covers(_middle(word))]
    start, end = (old[0].start, old[-1].end) if old else (correction.start, correction.end)
    new = spread(correction.change["text"].split(), start, end)
    nearest = min(turns, key=lambda turn: max(turn.start - correction.middle, correction.middle - turn.end))
    result = []
    for turn in turns:
        words = [word for word in turn.words if not correction.covers(_middle(word))]
        if turn is nearest:
            words = sorted([*words, *new], key=_middle)
            turn = replace(turn, start=min(turn.start, start), end=max(turn.end, end))
        result.append(replace(turn, words=tuple(words)))
    return result


def _attributed(heard: Timeline, attributions: Attributions) -> Timeline:
    """A turn that is given to somebody else joins their voice, if they speak here too."""
    if not attributions.rows:
        return heard
    speaking = {turn.speaker for turn in heard.turns}
    speakers = {speaker.id: speaker for speaker in heard.speakers if speaker.id in speaking}
    turns = []
    for turn in heard.turns:
        parts = list(attributions.cut(turn.start, turn.end))
        inner = [start for start, _, _ in parts[1:]]
        for number, (start, end, said) in enumerate(parts):
            words = tuple(word for word in turn.words if bisect_right(inner, _middle(word)) == number)
            id = _identify(speakers, turn.speaker, said, f"turn-{start}") if said else turn.speaker
            turns.append(replace(turn, start=start, end=end, speaker=id, words=words))
    return Timeline(speakers=tuple(speakers.values()), turns=tuple(turns))


def _identify(speakers: dict[str, timeline.Speaker], voice: str | None, said: Said, new_id: str) -> str:
    """Adds a speaker if it must."""
    heard = speakers.get(voice or "", timeline.Speaker(new_id))
    name = said.get("name", heard.name) or None
    gender = said.get("gender", heard.gender) or None if host().gender else None
    for known in (heard, *(speakers.values() if name else ())):
        if known.id in speakers and (known.name, known.gender) == (name, gender):
            return known.id
    speakers[new_id] = convert({"id": new_id, "name": name, "gender": gender}, timeline.Speaker)
    return new_id


def _middle(word: Word) -> int:
    return (word.start + word.end) // 2


def rows(channel: Channel, turn: timeline.Turn, run: str) -> Iterator[Turn]:
    """A turn as rows, of which none is longer than Turn.LONGEST_MS."""
    for _, group in groupby(turn.words, key=lambda word: (word.start - turn.start) // (Turn.LONGEST_MS // 2)):
        words = list(group)
        start, end = words[0].start, words[-1].end
        if words[0] is turn.words[0]:
            start = max(min(turn.start, start), start - 60_000)
        if words[-1] is turn.words[-1]:
            end = turn.end
        end = max(end, words[-1].start + 1)
        yield Turn(
            channel=channel,
            start=start,
            end=min(end, start + Turn.LONGEST_MS - 1),
            run=run,
            speaker=turn.speaker or "",
            language=turn.language,
            background=turn.background,
            words=pack(words, start),
        )
