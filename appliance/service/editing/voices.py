"""Naming a voice, which also enrols it for later programmes."""

from django.db import transaction
from django.db.models import F

from appliance.service.accounts.models import User
from appliance.service.archive import publishing
from appliance.service.archive.models import Correction, KnownVoice, Speaker, Story, Turn
from appliance.service.clock import DAY
from appliance.service.editing.corrections import Desk


def correct(editor: User, speaker: Speaker, story: Story, name: str, gender: str | None, enrol: bool) -> None:
    """The correction lies on the speaker's longest turn in the story, where it is surest to find them again."""
    turns = Turn.during(story.channel, story.start, story.end).filter(run=speaker.run, speaker=speaker.label)
    longest = turns.order_by(F("start") - F("end")).first()
    if not longest:
        return
    change = {"name": name} if gender is None else {"name": name, "gender": gender}
    with transaction.atomic():
        _unenrol(speaker)
        if enrol and name and speaker.voiceprint:
            KnownVoice.objects.create(name=name, voiceprint=speaker.voiceprint)
        before = speaker.corrected.get("name", speaker.name)
        Desk(editor, story.channel).record(Correction.Kind.VOICE, longest.start, longest.end, change, before)
    _index_again(speaker, story.start)


def undo(editor: User, correction: Correction) -> None:
    turn = Turn.at(correction.channel, correction.middle)
    speaker = turn and Speaker.objects.filter(channel=turn.channel, run=turn.run, label=turn.speaker).first()
    with transaction.atomic():
        if speaker:
            _unenrol(speaker)
            Speaker.objects.filter(pk=speaker.pk).update(corrected={})
        Desk(editor, correction.channel).undo(correction)
    if speaker:
        _index_again(speaker, correction.start)


def forget(name: str) -> None:
    """Delete every voiceprint of a person. Their name stays on what they have said."""
    KnownVoice.objects.filter(name=name).delete()
    Speaker.objects.filter(name=name).update(voiceprint=b"")
    Speaker.objects.filter(corrected__name=name).update(voiceprint=b"")


def _unenrol(speaker: Speaker) -> None:
    """A wrong name must not go on being given to this voice."""
    KnownVoice.objects.filter(voiceprint=speaker.voiceprint).delete()


def _index_again(speaker: Speaker, near: int) -> None:
    """So that the speaker filter finds their other stories. On a channel that never stops, those of a day."""
    turns = Turn.during(speaker.channel, near - DAY // 2, near + DAY // 2).filter(
        run=speaker.run, speaker=speaker.label
    )
    reached = None
    for start in list(turns.values_list("start", flat=True)):
        if reached is None or start >= reached:
            reached = max((story.end for story in publishing.publish(speaker.channel, start, start + 1)), default=start)
