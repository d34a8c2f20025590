"""Correcting stories. Each request says what should be so, in channel time, so sending it again changes nothing."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db import transaction
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from ninja import Schema
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict, Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.archive import Cursor, Number
from appliance.service.api.router import Bearer, Paged, api, next_page, valid
from appliance.service.archive import models as archive
from appliance.service.archive import thesaurus
from appliance.service.archive.permissions import Visitor
from appliance.service.editing import forms, log, voices
from appliance.service.editing.corrections import UNCONFIRMED, StoryEditor, neighbour
from appliance.service.search import cards
from appliance.service.search.schemas import Story, describe
from appliance.service.versioned import CONFLICT

PAGE = 100
STORY = "stories/{channel}/{instant}"
FOR_EDITORS: dict[str, Any] = {"auth": Bearer(Role.EDITOR), "tags": ["editing"]}
FORM_NAMES = {"people": "person", "organisations": "organisation", "places": "place"}
WAS = "What you saw. If somebody has changed it since, the answer is 409."

Instant = Annotated[int, Field(ge=0, lt=10**13, description="Milliseconds of channel time, as in a story's id.")]
Step = tuple[type[forms.ActionForm], dict[str, Any]]


class Strict(Schema):
    model_config = ConfigDict(extra="forbid")


class Details(Strict):
    title: str | None = None
    summary: str | None = None
    kind: Literal["story", "filler", "advert"] | None = None
    topics: list[str] | None = Field(default=None, description="Ids. Their broader topics are added.")
    people: list[str] | None = None
    organisations: list[str] | None = None
    places: list[str] | None = None

    def as_form(self) -> dict[str, Any]:
        given = self.model_dump(include=set(Details.model_fields), exclude_none=True)
        return {FORM_NAMES.get(name, name): value for name, value in given.items()}


class Changes(Details):
    """What is left out stays as it is."""

    pinned: bool | None = None
    withdrawn: bool | None = None
    was: Details = Field(Details(), description=WAS)


class Words(Strict):
    since: Instant
    until: Instant
    text: str
    was: str | None = Field(None, description=f"{WAS} Changes of different words are put together.")


class Naming(Strict):
    name: str = Field(description="Empty for nobody known.")
    gender: Literal["female", "male", ""] | None = Field(None, description="By default it stays.")


class TurnNaming(Naming):
    since: Instant
    until: Instant
    was: str | None = Field(None, description=WAS)


class VoiceNaming(Naming):
    enrol: bool = Field(True, description="Recognise the voice in later programmes.")


class Split(Strict):
    at: Instant


class Merge(Strict):
    other: Instant = Field(description="Any instant of the story before or after.")


class Edges(Strict):
    since: Instant | None = None
    until: Instant | None = None
    publish_withdrawn: bool = Field(False, description="Without it, moving into a withdrawn story gets 409.")


class Correction(BaseModel):
    id: int
    kind: str
    channel: str
    start: datetime
    end: datetime
    before: str
    change: dict[str, Any]
    editor: str | None
    made: datetime
    undone: datetime | None


class Edited(BaseModel):
    story: Story
    corrections: list[int] = Field(description="Those that were made. None, if it was so already.")
    remarks: list[str]


class Undone(BaseModel):
    remarks: list[str]


class Reach(BaseModel):
    turns: int
    seconds: float
    stories: list[str] = Field(description="Their ids.")


@api.patch(STORY, response=Edited, **FOR_EDITORS)
def change_story(request: Request, channel: str, instant: Number, changes: Changes) -> Edited:
    def steps(story: archive.Story) -> list[Step]:
        found: list[Step] = []
        if given := changes.as_form():
            seen = {name: value for name, value in changes.was.as_form().items() if name in given}
            values = forms.DetailsForm.present(story) | given
            if changes.topics:
                values["topics"] = thesaurus.with_ancestors(changes.topics)
            lines = {name: "\n".join(values[name]) for name in FORM_NAMES.values()}
            found.append((forms.DetailsForm, {**values, **lines, "seen": json.dumps(seen)}))
        for kind, wanted in (("pin", changes.pinned), ("withdrawal", changes.withdrawn)):
            if wanted is not None:
                found.append((forms.MarkForm, {"mark" if wanted else "unmark": kind}))
        return found

    return _edit(request, channel, instant, steps)


@api.put(f"{STORY}/words", response=Edited, **FOR_EDITORS)
def correct_words(request: Request, channel: str, instant: Number, words: Words) -> Edited:
    """Of a turn, or of any part of one."""
    values = {"start": words.since, "end": words.until, "text": words.text, "seen": _seen(text=words.was)}
    return _edit(request, channel, instant, lambda story: [(forms.WordsForm, values)])


@api.put(f"{STORY}/turn", response=Edited, **FOR_EDITORS)
def name_turn(request: Request, channel: str, instant: Number, turn: TurnNaming) -> Edited:
    """Gives one turn to somebody else or, with the name that it has, confirms it."""

    def steps(story: archive.Story) -> list[Step]:
        shown = voices.speaker_of(story.channel, turn.since, min(turn.until, story.end)) or {}
        span = {"start": turn.since, "end": turn.until, "only": True, "seen": _seen(name=turn.was)}
        return [(forms.VoiceForm, shown | span | turn.model_dump(include={"name", "gender"}, exclude_none=True))]

    return _edit(request, channel, instant, steps)


@api.get(f"{STORY}/speakers/{{id}}", response=Reach, **FOR_EDITORS)
def voice_reach(request: Request, channel: str, instant: Number, id: Number) -> Reach:
    """What naming this voice would rename, within 12 hours of the story."""
    story = _visitor(request, channel).story(instant)
    reach = voices.reach(get_object_or_404(archive.Speaker, pk=id, channel=story.channel), story.start)
    return Reach(turns=reach.turns, seconds=reach.ms / 1000, stories=[f"{channel}/{s.middle}" for s in reach.stories])


@api.put(f"{STORY}/speakers/{{id}}", response=Edited, **FOR_EDITORS)
def name_voice(request: Request, channel: str, instant: Number, id: Number, voice: VoiceNaming) -> Edited:
    def steps(story: archive.Story) -> list[Step]:
        row = get_object_or_404(archive.Speaker, pk=id, channel=story.channel)
        gender = row.corrected.get("gender", row.gender)
        return [(forms.VoiceForm, {"speaker": id, "gender": gender, **voice.model_dump(exclude_none=True)})]

    return _edit(request, channel, instant, steps)


@api.post(f"{STORY}/split", response=Edited, **FOR_EDITORS)
def split_story(request: Request, channel: str, instant: Number, split: Split) -> Edited:
    def steps(story: archive.Story) -> list[Step]:
        return [] if split.at == story.end else [(forms.SplitForm, {"at": split.at})]

    return _edit(request, channel, instant, steps)


@api.post(f"{STORY}/merge", response=Edited, **FOR_EDITORS)
def merge_stories(request: Request, channel: str, instant: Number, merge: Merge) -> Edited:
    def steps(story: archive.Story) -> list[Step]:
        if story.covers(merge.other):
            return []
        other = neighbour(story, later := merge.other > instant)
        if not (other and other.covers(merge.other)):
            raise HttpError(409, "That is not in the story just before or after this one.")
        return [(forms.MergeForm, {"later": later})]

    return _edit(request, channel, instant, steps)


@api.patch(f"{STORY}/edges", response=Edited, **FOR_EDITORS)
def move_edges(request: Request, channel: str, instant: Number, edges: Edges) -> Edited:
    """Each by up to ten minutes. A story that touches the edge gives or takes the difference."""

    def steps(story: archive.Story) -> list[Step]:
        if not (edges.since or story.start) <= instant < (edges.until or story.end):
            raise HttpError(422, "Name the story by an instant that stays in it.")
        moves = ((False, edges.since, story.start), (True, edges.until, story.end))
        return [
            (forms.NudgeForm, {"end": is_end, "seconds": (new - old) / 1000, "sure": edges.publish_withdrawn})
            for is_end, new, old in moves
            if new is not None and new != old
        ]

    return _edit(request, channel, instant, steps)


@api.get("corrections", response=Paged[Correction], **FOR_EDITORS)
def corrections(request: Request, channel: str = "", cursor: Cursor = None) -> dict[str, Any]:
    """The log, latest first."""
    rows = archive.Correction.objects.filter(**({"channel__name": channel} if channel else {}))
    found = list(log.latest(rows if cursor is None else rows.filter(pk__lt=cursor))[: PAGE + 1])
    results = [
        Correction(
            **{name: getattr(row, name) for name in ("id", "kind", "before", "change", "made", "undone")},
            channel=row.channel.name,
            start=clock.local(row.start),
            end=clock.local(row.end),
            editor=row.editor.email if row.editor else None,
        )
        for row in found[:PAGE]
    ]
    return {"results": results, "next": next_page(request, found[PAGE - 1].pk if len(found) > PAGE else None)}


@api.post("corrections/{id}/undo", response=Undone, **FOR_EDITORS)
def undo_correction(request: Request, id: Number) -> Undone:
    return Undone(remarks=log.undo(request.user, [get_object_or_404(archive.Correction, pk=id)]))


@transaction.atomic
def _edit(request: Request, channel: str, instant: int, steps: Callable[[archive.Story], list[Step]]) -> Edited:
    """Sends the page's own forms. If one is refused, none counts."""
    visitor = _visitor(request, channel)
    visitor.channel.lock()
    editor, remarks = StoryEditor(request.user, visitor.channel), []
    for kind, values in steps(visitor.story(instant)):
        data = QueryDict(mutable=True)
        for name, value in values.items():
            data.setlist(name, value if isinstance(value, list) else [str(value)])
        form = kind.sent(visitor.story(instant), data)
        remarks += form.save(editor)
        if any(form.has_error(field, code) for field in form.errors for code in (CONFLICT, UNCONFIRMED)):
            raise HttpError(409, " ".join(form.faults()))
        valid(form)
    story = describe(cards.of([visitor.story(instant)])[0])
    return Edited(story=story, corrections=[one.pk for one in editor.written], remarks=remarks)


def _visitor(request: Request, channel: str) -> Visitor:
    return Visitor(request.user, get_object_or_404(archive.Channel, name=channel))


def _seen(**values: str | None) -> str:
    return json.dumps({name: value for name, value in values.items() if value is not None})
