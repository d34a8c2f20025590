"""The forms that an editor finds in a story's page, and beside a turn wherever it is listed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from appliance import timeline
from appliance.service.archive.models import Channel, Correction, Speaker, Story
from appliance.service.archive.player import Paragraph
from appliance.service.directory.models import Record
from appliance.service.editing import forms, log, voices
from appliance.service.editing.corrections import neighbour
from appliance.service.profiles import topics
from appliance.service.setup import host

MOST_NAMES = 1000
SAVED = "saved"  # in the session: the ids of the corrections that the last form made


class Box(NamedTuple):
    """A form with its place. editing.js keeps what is typed there, and finds the place again by channel and time."""

    form: forms.ActionForm
    channel: Channel
    start: int
    end: int
    url: str
    language: str = ""
    reach: voices.Reach | None = None

    @property
    def genders(self) -> list[tuple[str, Any]]:
        return forms.GENDERS if host().gender else []

    @property
    def picker(self) -> dict[str, Any]:
        chosen = [topics.choice(id) for id in self.form["topics"].value() or ()]
        subject = (self.form["subject"].value() or "").strip()
        offered = [choice for choice in topics.suggested(subject) if choice not in chosen] if subject else []
        return {"chosen": chosen, "subject": subject, "offered": offered}


class Turns:
    """Makes the boxes of turns, and looks each voice up once."""

    def __init__(self) -> None:
        self._reaches: dict[tuple[str, int], voices.Reach | None] = {}

    def words(self, channel: Channel, turn: timeline.Turn) -> Box:
        form = forms.WordsForm(initial={"start": turn.start, "end": turn.end, "text": turn.text})
        return Box(form, channel, turn.start, turn.end, _address(channel, turn), turn.language)

    def voice(self, channel: Channel, turn: timeline.Turn, speaker: timeline.Speaker | None) -> Box:
        reach = self.reach(speaker.id, turn.start) if speaker else None
        said = {"name": speaker.name, "gender": speaker.gender, "speaker": reach and speaker.id} if speaker else {}
        form = forms.VoiceForm(initial={"start": turn.start, "end": turn.end, "enrol": True, **said})
        return Box(form, channel, turn.start, turn.end, _address(channel, turn), reach=reach)

    def reach(self, id: str, near: int) -> voices.Reach | None:
        """None for somebody whom editors have named in single turns, and who has no voice."""
        key = id, near // (voices.REACH_MS // 12)
        if key not in self._reaches:
            speaker = Speaker.objects.defer("voiceprint").filter(pk=id).first() if id.isdecimal() else None
            self._reaches[key] = voices.reach(speaker, near) if speaker else None
        return self._reaches[key]


def of_story(request: HttpRequest, story: Story, paragraphs: list[Paragraph]) -> dict[str, Any]:
    turns, channel = Turns(), story.channel
    return {
        **status(request, (one.speaker.name for one in paragraphs if one.speaker)),
        "editing": True,
        "edges": forms.edges_of(story),
        "paragraphs": [
            one._replace(boxes=(turns.voice(channel, one.turn, one.speaker), turns.words(channel, one.turn)))
            for one in paragraphs
        ],
        "details": _whole(forms.DetailsForm(initial=forms.DetailsForm.present(story)), story),
        "nudge": _whole(forms.NudgeForm(initial={"seconds": 1, "edges": forms.edges_of(story)}), story),
        "earlier": neighbour(story, later=False),
        "later": neighbour(story, later=True),
        "corrections": log.latest(Correction.during(channel, story.start, story.end)),
    }


def refused(form: forms.ActionForm) -> Box:
    """A form as it was sent, to be sent again."""
    box = _whole(form, form.story)
    if isinstance(form, forms.SpanForm) and (span := form.span_of(form.data)):  # type: ignore[arg-type]
        speaker = form.cleaned_data.get("speaker")
        return box._replace(
            start=span["start"], end=span["end"], reach=speaker and voices.reach(speaker, span["start"])
        )
    return box


def status(request: HttpRequest, names: Iterable[str | None] = ()) -> dict[str, Any]:
    """For the Undo button beside "Saved", which shows once, and the names that are offered for a speaker."""
    listed = Record.objects.filter(kind=Record.Kind.PERSON).values_list("name", flat=True)[:MOST_NAMES]
    return {"saved": request.session.pop(SAVED, []), "names": dict.fromkeys(filter(None, [*names, *listed]))}


def _whole(form: forms.ActionForm, story: Story) -> Box:
    url = reverse("edit", args=[story.channel.name, story.middle])
    return Box(form, story.channel, story.start, story.end, url, story.language)


def _address(channel: Channel, turn: timeline.Turn) -> str:
    """By a word, since only words are sure to lie in a story."""
    word = turn.words[len(turn.words) // 2]
    return reverse("edit", args=[channel.name, (word.start + word.end) // 2])
