"""What a player on a page is given: clips in order, and a transcript that knows its times."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _

from appliance.formats.html import DOUBTFUL
from appliance.languages import UNSPACED
from appliance.service.archive.models import Channel, Interval, MediaFile, Story
from appliance.service.archive.permissions import LONGEST_CLIP_MS
from appliance.service.clock import SECOND
from appliance.timeline import Speaker, Timeline, Turn

SHORTEST_CLIP_MS = SECOND // 2
EXPORT_FORMATS = {
    "srt": _("Subtitles (SRT)"),
    "vtt": _("Subtitles (WebVTT)"),
    "ebuttd": _("Subtitles (EBU-TT-D)"),
    "txt": _("Transcript (plain text)"),
    "json": _("Metadata (JSON)"),
    "xml": _("Metadata (XML)"),
    "ninjs": _("Metadata (ninjs)"),
    "ebucore": _("Metadata (EBUCore)"),
    "html": _("Report (HTML)"),
    "trs": "Transcriber",
    "rttm": "RTTM",
}


@dataclass(frozen=True)
class ClipLink:
    channel: Channel
    start: int
    end: int
    suffix: str = ""

    def url(self, name: str) -> str:
        return reverse("clip", args=[self.channel.name, self.start, self.end, name]) + self.suffix

    @property
    def files(self) -> dict[str, str | int]:
        names = {"normal": "normal.mp4", "small": "small.mp4", "subtitled": "subtitled.mp4", "captions": "captions.vtt"}
        slices = reverse("slice", args=[self.channel.name, 0, 0, "NAME"]) + self.suffix  # the player fills it in
        files = {key: self.url(name) for key, name in names.items()}
        return {"start": self.start, "end": self.end, "slices": slices, "moved": self.has_moved, **files}

    @property
    def has_moved(self) -> bool:
        """Whether it is of a master that is no longer where it lay."""
        return any(file.has_moved for file in MediaFile.during(self.channel, self.start, self.end))


class Paragraph(NamedTuple):
    turn: Turn
    speaker: Speaker | None
    number: int  # of the speaker, within the story
    html: SafeString
    boxes: tuple[Any, ...] = ()  # an editor's forms for its speaker and its words


def story_clip(story: Story, at: int, suffix: str = "") -> ClipLink:
    """An unfinished story grows with every word, so only the stretch around the moment is cut."""
    if story.kind != Story.Kind.OPEN:
        return ClipLink(story.channel, story.start, story.end, suffix)
    start = max(story.start, at - 30 * SECOND)
    return ClipLink(story.channel, start, min(story.end, start + LONGEST_CLIP_MS), suffix)


def programme_clips(programme: Interval) -> Iterator[ClipLink]:
    """Story by story, with what lies between them: it starts at once, and leaves out what was withdrawn."""

    def parts(start: int, end: int) -> Iterator[ClipLink]:
        for at in range(start, end - SHORTEST_CLIP_MS, LONGEST_CLIP_MS):
            yield ClipLink(programme.channel, at, min(at + LONGEST_CLIP_MS, end))

    reached = programme.start
    for story in Story.during(programme.channel, programme.start, programme.end).only("start", "end", "withdrawn"):
        yield from parts(reached, story.start)
        reached = min(story.end, programme.end)
        if not story.withdrawn:
            yield ClipLink(programme.channel, max(story.start, programme.start), reached)
    yield from parts(reached, programme.end)


def paragraphs(transcript: Timeline, hits: Collection[int] = ()) -> list[Paragraph]:
    """`hits` are the times of the words to mark."""
    speakers = {speaker.id: speaker for speaker in transcript.speakers}
    numbers = {id: number for number, id in enumerate(speakers, 1)}
    return [
        Paragraph(turn, speakers.get(turn.speaker or ""), numbers.get(turn.speaker or "", 0), _html(turn, hits))
        for turn in transcript.turns
    ]


def _html(turn: Turn, hits: Collection[int]) -> SafeString:
    """Not in a template, which would take longer over a thousand words than all the rest of the page."""
    spans = []
    for word in turn.words:
        tag = "mark" if word.start in hits else "span"
        doubt = ' class="doubtful"' if word.confidence < DOUBTFUL else ""
        spans.append(f'<{tag} data-at="{word.start}"{doubt}>{escape(word.text)}</{tag}>')
    return mark_safe(("" if turn.language in UNSPACED else " ").join(spans))
