"""Naming a voice, which also enrols it for later programmes."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from appliance.intervals import IntervalSet, Span
from appliance.service.accounts.models import User
from appliance.service.archive import scope
from appliance.service.archive.models import Correction, KnownVoice, Speaker, Story, Turn
from appliance.service.clock import DAY
from appliance.service.directory.models import Record
from appliance.service.editing.corrections import StoryEditor
from appliance.service.publishing import publisher

REACH_MS = DAY // 2  # how far a correction is followed through a run, which on a live channel never ends


def correct(editor: User, speaker: Speaker, story: Story, name: str, gender: str | None, enrol: bool) -> None:
    """The correction lies on the speaker's longest turn in the story, where it is surest to find them again."""
    turns = Turn.during(story.channel, story.start, story.end).filter(run=speaker.run, speaker=speaker.label)
    longest = turns.order_by(F("start") - F("end")).first()
    if not longest:
        raise ValidationError(_("That voice is no longer in this story. Try again."))
    name = record.name if (record := Record.named(name)) else name
    change: dict[str, Any] = {"name": name} if gender is None else {"name": name, "gender": gender}
    with transaction.atomic():
        if _unenrol(speaker.corrected):
            change["unenrolled"] = speaker.corrected["enrolled"]
        if enrol and name and speaker.voiceprint:
            change["enrolled"] = KnownVoice.objects.create(name=name, voiceprint=speaker.voiceprint).pk
        before = speaker.corrected.get("name", speaker.name)
        StoryEditor(editor, story.channel).record(Correction.Kind.VOICE, longest.start, longest.end, change, before)
    transaction.on_commit(lambda: _index_again(speaker, story.start))


def undo(editor: User, correction: Correction) -> None:
    """The latest of the voice's other corrections then holds, in whichever story it was made."""
    channel, near = correction.channel, correction.start
    turn = Turn.at(channel, correction.middle)
    speaker = turn and Speaker.objects.filter(channel=channel, run=turn.run, label=turn.speaker).first()
    with transaction.atomic():
        if _unenrol(correction.change) and speaker and speaker.name == correction.change["name"]:
            # Processing again has recognised the voice by the very enrolment that is undone.
            Speaker.objects.filter(pk=speaker.pk).update(name=correction.before)
        Speaker.objects.filter(channel=channel, corrected__by=correction.pk).update(corrected={})
        StoryEditor(editor, channel).undo(correction)
        publisher.name_voices(channel, Correction.in_force(channel, near - REACH_MS, near + REACH_MS))
        if speaker and "unenrolled" in correction.change:
            _enrol_again(speaker, correction.change["unenrolled"])
    if speaker:
        _index_again(speaker, near)


def other_stories(speaker: Speaker, story: Story) -> list[Story]:
    """Where else a name given to this voice would show."""
    spans = _spans(speaker, story.start)
    stories = Story.during(story.channel, story.start - REACH_MS, story.start + REACH_MS).exclude(pk=story.pk)
    spoken = IntervalSet(spans)
    return [one for one in stories.select_related("channel") if spoken.overlaps(one.start, one.end)]


def known() -> QuerySet[KnownVoice]:
    """An editor who is limited to some channels knows only of the voices that have spoken there."""
    if scope.channels() is None:
        return KnownVoice.objects.all()
    names = {name for pair in Speaker.objects.values_list("name", "corrected__name").distinct() for name in pair}
    enrolled = set(KnownVoice.objects.values_list("name", flat=True))
    return KnownVoice.objects.filter(name__in=enrolled & names)


@scope.unlimited()
def forget(name: str) -> None:
    """Delete every voiceprint of a person. Their name stays on what they have said."""
    KnownVoice.objects.filter(name=name).delete()
    Speaker.objects.filter(name=name).update(voiceprint=b"")
    Speaker.objects.filter(corrected__name=name).update(voiceprint=b"")


def _unenrol(change: dict[str, Any]) -> bool:
    """A wrong name must not go on being given to this voice."""
    return KnownVoice.objects.filter(pk=change.get("enrolled")).delete()[0] > 0


def _enrol_again(speaker: Speaker, pk: int) -> None:
    speaker.refresh_from_db()
    if speaker.corrected.get("enrolled") == pk and speaker.voiceprint:
        KnownVoice.objects.create(pk=pk, name=speaker.corrected["name"], voiceprint=speaker.voiceprint)


def _spans(speaker: Speaker, near: int) -> list[Span]:
    turns = Turn.during(speaker.channel_id, near - REACH_MS, near + REACH_MS)
    return list(turns.filter(run=speaker.run, speaker=speaker.label).values_list("start", "end"))


def _index_again(speaker: Speaker, near: int) -> None:
    """So that the speaker filter finds their other stories. A turn can start before its story, or run through two."""
    reached = 0
    for start, end in _spans(speaker, near):
        if end > reached:
            made = publisher.publish(speaker.channel, max(start, reached), end)
            reached = max([end, *(story.end for story in made)])
