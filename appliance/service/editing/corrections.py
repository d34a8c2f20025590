"""Each thing that an editor can do. It is written down as a correction, and the stories are made again."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, compress, pairwise
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from appliance import intervals
from appliance.formats.words import split as split_words
from appliance.languages import UNSPACED
from appliance.service.accounts.models import User
from appliance.service.archive import scope, transcripts
from appliance.service.archive.models import SLIVER_MS, Channel, Correction, Story, Turn
from appliance.service.clock import HOUR, MINUTE, SECOND
from appliance.service.publishing import duplicates, media, publisher

Kind = Correction.Kind
SHORTEST_STORY_MS = SECOND
LONGEST_STORY_MS = 2 * HOUR
NEIGHBOURS_WITHIN_MS = 10 * MINUTE
UNCONFIRMED = "unconfirmed"  # the code of a refusal that asks a question, to which the editor has yet to say yes


@dataclass(frozen=True)
class StoryEditor:
    """An editor at work on a channel."""

    user: User
    channel: Channel
    written: list[Correction] = field(default_factory=list)  # so far, for whoever wants to undo it all

    @transaction.atomic
    def reword(self, start: int, end: int, text: str) -> None:
        """Only the words that differ become corrections, so the others still follow the machine."""
        said = transcripts.read(self.channel, start, end)
        words = said.words
        if not words:
            raise ValidationError(_("Those words have changed since the page was loaded. Try again."))
        language = said.turns[0].language
        old = [word.text for word in words]
        new = split_words(text, language)
        if language in UNSPACED:
            new = _cut_like(old, "".join(new))
        for was, now in _differences(old, new):
            first, last = words[was][0], words[was][-1]
            until = max(last.end, last.start + 1)
            self.write(Kind.WORDS, first.start, until, {"text": " ".join(new[now])}, " ".join(old[was]))
        publisher.publish(self.channel, start, end)

    def describe(self, story: Story, **details: Any) -> None:
        if changed := {name: value for name, value in details.items() if value != getattr(story, name)}:
            self.record(Kind.DETAILS, story.start, story.end, changed, story.title)

    def split(self, story: Story, at: int) -> None:
        if at != story.start:  # or it is done already
            self._cut(story, "split", story.start, at, story.end)

    @transaction.atomic
    def merge(self, story: Story, later: bool) -> None:
        other = neighbour(story, later)
        if not other or other.withdrawn != story.withdrawn:
            raise ValidationError(_("There is no story on that side to merge with."))
        start, end = min(story.start, other.start), max(story.end, other.end)
        more: dict[str, Any] = {}
        if joined := self._joined_details(story, other):
            more["with"] = self.write(Kind.DETAILS, start, end, joined, story.title).pk
        self._cut(story, "merge", start, end, **more)

    def nudge(self, story: Story, end: bool, by: int, sure: bool = False) -> None:
        """Move the start or the end. A story that touches that edge gives or takes the difference."""
        other = neighbour(story, later=end)
        old = story.end if end else story.start
        new = old + by
        since, until = sorted((old, new))
        shrinks = (by < 0) == end
        if other and (other.start - until if end else since - other.end) > SHORTEST_STORY_MS:
            other = None
        taker = other if shrinks else story
        if taker and not taker.withdrawn and not sure:
            self._ask_before_publishing(since, until)
        if other:
            first, second = (story, other) if end else (other, story)
            self._move_edge(story, first, new, second)
        elif shrinks or self._has_aired(story, new, end):
            edges = [story.start, new] if end else [new, story.end]
            self._cut(story, "nudge", *edges, released=(old, new) if shrinks else ())
        else:
            raise ValidationError(_("Nothing was recorded there, so the edge cannot move that far."))

    def withdraw(self, story: Story) -> int:
        """Its other airings follow as they are made again. Returns how many did, on the editor's channels."""
        marks = Correction.in_force(self.channel, story.start, story.end).filter(kind=Kind.WITHDRAWAL)
        if story.withdrawn and marks.filter(start__lte=story.start, end__gte=story.end).exists():
            return 0
        terms = duplicates.terms_of(transcripts.read_many([story])[0])
        self.record(Kind.WITHDRAWAL, story.start, story.end, {}, story.title)
        with scope.unlimited():
            worded = list(Story.objects.filter(pk__in=duplicates.candidates(story, terms)).select_related("channel"))
            alike = list(compress(worded, duplicates.alike(terms, worded)))
        heard = Story.during(self.channel, story.end, story.end + duplicates.WINDOW_MS).filter(
            repeat_of__range=(story.start, story.end - 1), withdrawn=False
        )
        made = [new for old in {*alike, *heard} for new in publisher.publish(old.channel, old.start, old.end)]
        return sum(new.withdrawn and scope.has(new.channel_id) for new in made)

    @transaction.atomic
    def unmark(self, story: Story, kind: str) -> None:
        """Take back a pin or a withdrawal from this story alone: after a split, the other parts keep it."""
        marks = Correction.in_force(self.channel, story.start, story.end).filter(kind=kind)
        if kind == Kind.WITHDRAWAL and story.withdrawn and not any(mark.concerns(story) for mark in marks):
            self.write(kind, story.start, story.end, {}, story.title)  # hidden on air, with no mark yet to take back
        for correction in marks.all():
            if correction.concerns(story):
                others = Story.during(self.channel, correction.start, correction.end).exclude(pk=story.pk)
                parts = list(filter(correction.concerns, others))
                for part in parts:
                    self.write(kind, part.start, part.end, {}, part.title)
                self.undo(correction, with_airings=not parts)

    @transaction.atomic
    def record(self, kind: str, start: int, end: int, change: dict[str, Any], before: str = "") -> None:
        self.write(kind, start, end, change, before)
        publisher.publish(self.channel, start, end)

    @scope.unlimited()
    @transaction.atomic
    def undo(self, correction: Correction, with_airings: bool = True) -> None:
        """The airings that were withdrawn with a story come back with it, and what rests on it goes too."""
        undone = [correction, *resting_on(correction)]
        undone += Correction.objects.filter(pk__in=[one.change.get("with", 0) for one in undone], undone=None)
        if with_airings and correction.kind == Kind.WITHDRAWAL:
            undone += Correction.objects.filter(kind=Kind.WITHDRAWAL, undone=None, change__of=correction.pk)
        Correction.objects.filter(pk__in=[one.pk for one in undone]).update(undone=timezone.now(), undone_by=self.user)
        for one in undone:
            publisher.publish(one.channel, one.start, one.end)

    @transaction.atomic
    def _move_edge(self, story: Story, first: Story, edge: int, second: Story) -> None:
        """What an editor hands from a withdrawn story to its neighbour does not withdraw the neighbour."""
        self._cut(story, "nudge", first.start, edge, second.end)
        for old, instant in ((first, first.start), (second, second.end - 1)):
            if not old.withdrawn and (new := Story.at(self.channel, instant)):
                self.unmark(new, Kind.WITHDRAWAL)

    def _ask_before_publishing(self, start: int, end: int) -> None:
        marks = Correction.in_force(self.channel, start, end).filter(kind=Kind.WITHDRAWAL)
        stories = Story.during(self.channel, start, end).filter(withdrawn=True)
        if hidden := intervals.within(intervals.merge(intervals.spans_of([*marks, *stories])), start, end):
            words = transcripts.text(transcripts.read(self.channel, hidden[0][0], hidden[-1][1]))
            question = _("This would publish a part of a withdrawn story: “%(words)s”") % {"words": words or "…"}
            raise ValidationError(question, UNCONFIRMED)

    def _has_aired(self, story: Story, edge: int, is_end: bool) -> bool:
        """Whether there is a recording just inside the edge or, for a story that has none, words nearby."""
        has_media = media.playable(story)
        reach = 1 if has_media else SLIVER_MS
        start, end = (edge - reach, edge) if is_end else (edge, edge + reach)
        return not media.gaps(self.channel, start, end) if has_media else Turn.during(self.channel, start, end).exists()

    def _joined_details(self, *halves: Story) -> dict[str, Any]:
        """Topics or names that an editor set for one half would stand for the whole, so the other's are added."""
        edits = [
            edit
            for half in halves
            for edit in Correction.in_force(self.channel, half.start, half.end).filter(kind=Kind.DETAILS)
        ]
        return {
            name: list({item[key]: item for half in halves for item in getattr(half, name)}.values())
            for name, key in (("topics", "id"), ("entities", "text"))
            if any(name in edit.change for edit in edits)
        }

    def _cut(self, story: Story, act: str, *edges: int, released: tuple[int, ...] = (), **more: Any) -> None:
        """`released` are the edges of what the story gives up, and no other takes."""
        if (
            any(not SHORTEST_STORY_MS <= b - a <= LONGEST_STORY_MS for a, b in pairwise(edges))
            or story.kind == Story.Kind.OPEN
        ):
            raise ValidationError(_("A story must be finished, and last from a second to two hours."))
        change = {"edges": edges, "act": act, **more}
        self.record(Kind.BOUNDARIES, min(edges + released), max(edges + released), change, story.title)

    def write(self, kind: str, start: int, end: int, change: dict[str, Any], before: str) -> Correction:
        """Without making the stories again."""
        correction = Correction.objects.create(
            channel=self.channel, start=start, end=end, kind=kind, change=change, before=before, editor=self.user
        )
        self.written.append(correction)
        return correction


def neighbour(story: Story, later: bool) -> Story | None:
    start = story.end if later else story.start - NEIGHBOURS_WITHIN_MS
    stories = Story.during(story.channel, start, start + NEIGHBOURS_WITHIN_MS).exclude(kind=Story.Kind.OPEN)
    return stories.first() if later else stories.last()


def resting_on(correction: Correction) -> list[Correction]:
    """The later boundaries or words that were put over these, and would hold them, or a part of them, in place."""
    found: list[Correction] = []
    waiting = [correction] if correction.kind in (Kind.BOUNDARIES, Kind.WORDS) else []
    while waiting:
        under = waiting.pop()
        later = Correction.in_force(under.channel, under.start, under.end).filter(kind=under.kind, pk__gt=under.pk)
        new = [one for one in later if one not in found]
        found += new
        waiting += new
    return found


def corrected_topics() -> Iterator[tuple[str, str, list[str]]]:
    """The text, language and topic ids of each story whose topics an editor has set."""
    corrections = Correction.objects.filter(kind=Kind.DETAILS, undone=None, change__has_key="topics")
    stories = {story.pk: story for c in corrections if (story := Story.at(c.channel_id, c.middle))}
    for story, said in zip(stories.values(), transcripts.read_many(list(stories.values())), strict=True):
        yield transcripts.text(said), story.language, [topic["id"] for topic in story.topics]


def corrected_words() -> list[str]:
    """What editors have put in place of misheard words, latest first."""
    corrections = Correction.objects.filter(kind=Kind.WORDS, undone=None).order_by("-id")
    return list(
        dict.fromkeys(change["text"] for change in corrections.values_list("change", flat=True) if change["text"])
    )


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """Runs of old words, each with the new ones that replace it. Inserted words share the time of a neighbour."""
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change in ("replace", "delete"):
            yield slice(old_start, old_end), slice(new_start, new_end)
        elif change == "insert" and old_start == 0:
            yield slice(0, 1), slice(0, new_end + 1)
        elif change == "insert" and old_start == 1:  # the first word may have gained on its other side too
            yield slice(0, 1), slice(0, new_end)
        elif change == "insert":
            yield slice(old_start - 1, old_end), slice(new_start - 1, new_end)


def _cut_like(old: list[str], text: str) -> list[str]:
    """Text with no spaces, cut so that the old words stay whole wherever they still stand."""
    ends = set(accumulate(map(len, old), initial=0))
    blocks = difflib.SequenceMatcher(None, "".join(old), text, autojunk=False).get_matching_blocks()
    cuts = {0, len(text)} | {b + n for a, b, size in blocks for n in range(size + 1) if size and a + n in ends}
    return [text[a:b] for a, b in pairwise(sorted(cuts))]
