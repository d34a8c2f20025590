"""Who speaks: naming a voice, which also enrols it for later programmes, and confirming or moving one turn."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from appliance import intervals
from appliance.intervals import IntervalSet, Span
from appliance.service.accounts.models import User
from appliance.service.archive import scope, transcripts
from appliance.service.archive.attributions import FIELDS, Attributions, Said
from appliance.service.archive.models import Channel, Correction, KnownVoice, Speaker, Story, Turn
from appliance.service.clock import DAY
from appliance.service.directory.models import Record
from appliance.service.editing.corrections import StoryEditor
from appliance.service.publishing import publisher

REACH_MS = DAY // 2  # how far a correction is followed through a run, which on a live channel never ends


class Reach(NamedTuple):
    """What a name given to a voice would rename. Turns that an editor has named one by one are left as they are."""

    turns: int
    ms: int
    stories: list[Story]

    @property
    def story_count(self) -> int:
        return len(self.stories)


def correct(editor: StoryEditor, speaker: Speaker, story: Story, name: str, gender: str | None, enrol: bool) -> None:
    """The correction lies on the speaker's longest turn in the story, where it is surest to find them again."""
    turns = Turn.during(story.channel, story.start, story.end).filter(run=speaker.run, speaker=speaker.label)
    longest = turns.order_by(F("start") - F("end")).first()
    if not longest or speaker.channel_id != story.channel_id:
        raise ValidationError(_("That voice is no longer in this story. Try again."))
    change: dict[str, Any] = as_listed(name, gender)
    enrols = bool(enrol and name and speaker.voiceprint)
    is_enrolled = KnownVoice.objects.filter(pk=speaker.corrected.get("enrolled")).exists()
    if change.items() <= speaker.corrected.items() and enrols == is_enrolled:
        return
    with transaction.atomic():
        if _unenrol(speaker.corrected):
            change["unenrolled"] = speaker.corrected["enrolled"]
        if enrols:
            change["enrolled"] = KnownVoice.objects.create(name=change["name"], voiceprint=speaker.voiceprint).pk
        before = speaker.corrected.get("name", speaker.name)
        editor.record(Correction.Kind.VOICE, longest.start, longest.end, change, before)
    transaction.on_commit(lambda: _index_again(speaker, story.start))


def attribute(editor: StoryEditor, start: int, end: int, said: Said) -> None:
    """Say who speaks in one turn. To say what is shown already confirms it, and changes no story."""
    shown = speaker_of(editor.channel, start, end)
    if shown is None:
        raise ValidationError(_("Those words have changed since the page was loaded. Try again."))
    if not all(said.items() <= old.items() for old in attributed(editor.channel, start, end)):
        editor.write(Correction.Kind.TURN, start, end, said, shown["name"])
        if not said.items() <= shown.items():
            publisher.publish(editor.channel, start, end)


def confirm(editor: StoryEditor, start: int, end: int, said: Said) -> bool:
    """Unless the turn has gone to somebody else since it was shown."""
    is_as_shown = said.items() <= (speaker_of(editor.channel, start, end) or {}).items()
    if is_as_shown:
        attribute(editor, start, end, said)
    return is_as_shown


def attributed(channel: Channel, start: int, end: int) -> list[Said]:
    """What editors have said of each part of a turn."""
    return [said for *_, said in Attributions(Correction.in_force(channel, start, end)).cut(start, end)]


def speaker_of(channel: Channel, start: int, end: int) -> Said | None:
    """Of the longest turn in an interval, if it has one."""
    said = transcripts.read(channel, start, end)
    if not said.turns:
        return None
    speaker = transcripts.longest_turn(said)[1]
    return {field: getattr(speaker, field, None) or "" for field in FIELDS}


def as_listed(name: str, gender: str | None) -> Said:
    """An alias gives way to the directory's name."""
    name = record.name if (record := Record.named(name)) else name
    return {"name": name} if gender is None else {"name": name, "gender": gender}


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


def reach(speaker: Speaker, near: int) -> Reach:
    channel, start, end = speaker.channel_id, near - REACH_MS, near + REACH_MS
    attributions = Attributions(Correction.in_force(channel, start, end).filter(kind=Correction.Kind.TURN))
    parts = (part for span in _spans(speaker, near) for part in attributions.cut(*span))
    spans = [(since, until) for since, until, said in parts if "name" not in said]
    spoken = IntervalSet(spans)
    rows = Story.during(channel, spans[0][0], spans[-1][1]) if spans else Story.objects.none()
    stories = rows.select_related("channel").defer("summary", "topics", "entities")
    return Reach(len(spans), intervals.length(spans), [one for one in stories if spoken.overlaps(one.start, one.end)])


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
