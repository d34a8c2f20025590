"""Transcriber's .trs: sections for stories, turns for speakers, and a sync point for each sentence."""

import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path, PurePath

from lxml import etree

from appliance.errors import NewswatchError, naming
from appliance.formats import packing
from appliance.formats.flaws import Flaws
from appliance.formats.markup import LANG, Element, child, decode, legal, mend, serialise
from appliance.formats.source import Source
from appliance.formats.subtitles import SENTENCE_END
from appliance.formats.words import passages, split, spread
from appliance.timeline import Background, Gender, Segment, Speaker, Story, Timeline, Turn, Word, spell

MAX_BYTES = 16 << 20
MAX_TIME_S = 7 * 86_400
BACKGROUNDS = {"clean": ("other", "off"), "music": ("music", "high"), "noise": ("other", "high")}
GENDERS: dict[str | None, Gender] = {"female": "female", "male": "male"}


def write(timeline: Timeline, source: Source) -> str:
    root = etree.Element("Trans", scribe="Newswatch", audio_filename=legal(PurePath(source.name).stem), version="1")
    if timeline.turns:
        root.set(LANG, timeline.turns[0].language)
    topics, speakers, episode = (child(root, tag) for tag in ("Topics", "Speakers", "Episode"))
    if broadcast := source.broadcast:
        episode.set("program", legal(", ".join(filter(None, [broadcast.programme, broadcast.channel_title]))))
        episode.set("air_date", broadcast.fields()["aired"])
        root.insert(0, etree.Comment(re.sub("-(?=-)", "- ", legal("\n".join(["", *broadcast.lines(), ""])))))
    ids = {speaker.id: f"spk{number}" for number, speaker in enumerate(timeline.speakers, 1)}
    for speaker in timeline.speakers:
        attributes = {"id": ids[speaker.id], "name": speaker.name or speaker.id, "type": speaker.gender or "unknown"}
        child(speakers, "Speaker", {**attributes, "scope": "local"})
    background = "clean"
    for start, end, story, turns in _sections(timeline):
        kind = "report" if story and story.kind == "story" else "filler" if story or turns else "nontrans"
        section = child(episode, "Section", {"type": kind, **_times(start, end)})
        if story and story.title:
            section.set("topic", f"to{len(topics) + 1}")
            child(topics, "Topic", {"id": section.get("topic"), "desc": story.title})
        for first, last, turn in _tiled(turns, start, end):
            element = child(
                section, "Turn", {"speaker": ids.get(turn.speaker or "") if turn else None, **_times(first, last)}
            )
            element.text = "\n"
            for number, words in enumerate(_sentences(turn) if turn and turn.words else [()]):
                mark = child(
                    element, "Sync", {"time": _seconds(min(max(words[0].start, first), last) if number else first)}
                )
                if turn and turn.background != background:
                    background = turn.background
                    type, level = BACKGROUNDS[background]
                    mark = child(element, "Background", {"time": _seconds(first), "type": type, "level": level})
                mark.tail = f"\n{legal(spell(words, turn.language))}\n" if turn else "\n"
    return serialise(root, '<!DOCTYPE Trans SYSTEM "trans-14.dtd">')


def read(path: Path, language: str) -> Timeline:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    flaws = Flaws()
    with naming(path):
        source = mend(decode(packing.read(path, MAX_BYTES).data, language))
        try:
            root = etree.fromstring(source.encode(), parser)
        except etree.XMLSyntaxError as error:
            raise NewswatchError(f"this is not a Transcriber file that can be read: {error}") from error
        if root.tag != "Trans":
            raise NewswatchError(f"this is not a Transcriber file: it starts with <{root.tag}>, not <Trans>")
        timeline = _timeline(root, language, flaws)
        if flaws and not timeline.turns:
            raise NewswatchError(f"no turn can be read: {flaws}")
    flaws.warn(path)
    return timeline


def _sections(timeline: Timeline) -> Iterator[tuple[int, int, Story | None, list[Turn]]]:
    """Transcriber wants sections that tile the recording, and no turn across two of them."""
    last = max([timeline.end, *(turn.end for turn in timeline.turns)])
    edges = sorted({0, last, *(min(time, last) for story in timeline.stories for time in (story.start, story.end))})
    said = passages(timeline.turns, [(start, end + (end == last)) for start, end in pairwise(edges)])
    stories = {story.start: story for story in timeline.stories if story.start < story.end}
    for (start, end), turns in zip(pairwise(edges), said, strict=True):
        yield start, end, stories.get(start), turns


def _tiled(turns: list[Turn], start: int, end: int) -> Iterator[tuple[int, int, Turn | None]]:
    for turn in turns:
        if turn.start > start:
            yield start, turn.start, None
        start = max(start, turn.start)
        yield start, max(start, turn.end), turn
        start = max(start, turn.end)
    if start < end:
        yield start, end, None


def _sentences(turn: Turn) -> list[tuple[Word, ...]]:
    ends = [number for number, word in enumerate(turn.words[:-1], 1) if SENTENCE_END.search(word.text)]
    return [turn.words[first:last] for first, last in pairwise([0, *ends, len(turn.words)])]


def _times(start: int, end: int) -> dict[str, str]:
    return {"startTime": _seconds(start), "endTime": _seconds(end)}


def _seconds(time: int) -> str:
    return f"{time / 1000:.3f}"


def _timeline(root: Element, language: str, flaws: Flaws) -> Timeline:
    known = {
        element.get("id"): Speaker(f"S{number}", _name(element), GENDERS.get(element.get("type")))
        for number, element in enumerate(root.iter("Speaker"), 1)
    }
    titles = {element.get("id"): element.get("desc", "") for element in root.iter("Topic")}
    turns: list[Turn] = []
    background: Background = "clean"
    for start, end, element in _timed(root, "Turn", flaws):
        voices = [known[id].id if id in known else None for id in element.get("speaker", "").split()] or [None]
        # Each stretch runs from one mark to the next: its time, voice, background and text.
        stretches = [(start, voices[0], background, [element.text or ""])]
        for mark in element:
            time, voice = stretches[-1][:2]
            if mark.tag == "Who":
                voice = {str(number): id for number, id in enumerate(voices, 1)}.get(mark.get("nb", "1").strip())
            elif mark.tag in ("Sync", "Background"):
                time = max(time, min(_ms(mark, "time", flaws) or time, end))
            if mark.tag == "Background":
                kinds = mark.get("type", "").split()
                background = "clean" if mark.get("level") == "off" else "music" if "music" in kinds else "noise"
            if mark.tag in ("Who", "Sync", "Background"):
                stretches.append((time, voice, background, []))
            stretches[-1][3].append(mark.tail or "")
        turns += _turns(stretches, max(start, end), language)
    turns.sort(key=lambda turn: turn.start)
    sections = list(_timed(root, "Section", flaws))
    stories = tuple(
        Story(start, end, "story" if s.get("type") == "report" else "filler", titles.get(s.get("topic"), ""))
        for start, end, s in sections
        if s.get("type") != "nontrans"
    )
    speaking = {turn.speaker for turn in turns}
    return Timeline(
        end=max([end for _, end, _ in sections] + [turn.end for turn in turns], default=0),
        segments=tuple(Segment(turn.start, turn.end, "speech") for turn in turns),
        speakers=tuple(speaker for speaker in known.values() if speaker.id in speaking),
        turns=tuple(turns),
        stories=stories,
    )


def _turns(stretches: list[tuple[int, str | None, Background, list[str]]], end: int, language: str) -> Iterator[Turn]:
    """People who talk at once share their interval, one after the other."""
    times = sorted({time for time, *_ in stretches})
    following = dict(pairwise([*times, end]))
    for time, group in groupby(stretches, lambda stretch: stretch[0]):
        said = [(voice, background, split(" ".join(texts), language)) for _, voice, background, texts in group]
        timed = iter(spread([word for *_, words in said for word in words], time, following[time]))
        for voice, background, words in said:
            if own := tuple(islice(timed, len(words))):
                yield Turn(own[0].start, own[-1].end, voice, language, own, background)


def _name(speaker: Element) -> str | None:
    name = speaker.get("name", "")
    return None if re.fullmatch(r"(S\d+|speaker ?#\d+)?", name) else name


def _timed(root: Element, tag: str, flaws: Flaws) -> Iterator[tuple[int, int, Element]]:
    for element in root.iter(tag):
        start, end = _ms(element, "startTime", flaws), _ms(element, "endTime", flaws)
        if start is not None and end is not None:
            yield start, end, element


def _ms(element: Element, attribute: str, flaws: Flaws) -> int | None:
    value = element.get(attribute, "").strip().replace(",", ".")
    if not re.fullmatch(r"-?\d+\.?\d*", value) or float(value) > MAX_TIME_S:
        cause = f"{attribute} must be seconds, not {value[:20]!r}, so this {element.tag} is left out"
        flaws.add(cause, element.sourceline)
        return None
    return round(max(float(value), 0) * 1000)
