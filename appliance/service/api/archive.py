"""Search, stories, programmes and events."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from ninja import Path, Query, Schema
from pydantic import BaseModel, Field

from appliance.service import clock, translations
from appliance.service.accounts.access import Request
from appliance.service.api.router import Paged, address, api, next_page, valid
from appliance.service.archive import listings, player, transcripts
from appliance.service.archive import models as archive
from appliance.service.archive.models import ALL_IDS, id_range
from appliance.service.archive.permissions import Visitor
from appliance.service.events import ranking
from appliance.service.search import cards, concordance, counts, dictation, query, results
from appliance.service.search.counts import Counts
from appliance.service.search.forms import SearchForm
from appliance.service.search.schemas import Mention, Story, describe, describe_mention
from appliance.service.setup import host

Number = Annotated[int, Path(ge=0, lt=10**13)]
Cursor = Annotated[int | None, Query(ge=0, le=ALL_IDS[1])]


class Filters(Schema):
    mode: Literal["words", "meaning"] | None = Field(None, description="By default words.")
    topic: str = Field("", description="An id or a label.")
    name: str = ""
    place: str = ""
    speaker: str = ""
    channel: str = ""
    programme: str = Field("", description="Its title.")
    since: str = Field("", description="A day, or a time in ISO 8601.")
    until: str = Field("", description="A day, which is included, or a time.")
    after: str = Field("", description="A time of day, such as 19:00.")
    before: str = Field("", description="A time of day.")
    only_sure: bool = Field(False, description="Leave out possible mentions.")


class Search(Filters):
    q: str = Field("", description='Words, "phrases", prefix*, AND, OR, NOT, NEAR/n and brackets.')
    sort: Literal["newest", "oldest", "relevance"] | None = Field(
        None, description="By default the newest first, or by meaning, the nearest."
    )
    only_said: bool = Field(False, description="Leave text on screen out of a list of mentions.")
    cursor: int | None = None


class Found(Paged[Story]):
    total: int
    mode: Literal["words", "meaning"]
    counts: Counts
    by_meaning: str | None = Field(description="When the words find nothing, the address of a search by meaning.")


class Mentions(Paged[Mention]):
    total: int


class Word(BaseModel):
    text: str
    start: float
    end: float
    confidence: float
    instant: int = Field(description="Its start in channel time, at which a story can be split.")


class Turn(BaseModel):
    speaker: str | None
    since: int = Field(description="Its start in channel time, by which it is corrected.")
    until: int
    text: str
    language: str
    words: list[Word]


class Speaker(BaseModel):
    id: str
    name: str | None
    gender: str | None
    role: str


class WholeStory(Story):
    speakers: list[Speaker]
    turns: list[Turn] = Field(description="A word's start and end are seconds from the start of the story.")
    related: list[Story]
    downloads: dict[str, str]


class Channel(BaseModel):
    name: str
    title: str
    latest: date | None


class Programme(BaseModel):
    id: str
    title: str
    start: datetime
    end: datetime
    clips: list[str] = Field(description="Played in order, they are the whole programme.")


class Event(BaseModel):
    id: int
    stories: int
    channels: int
    airtime: float
    latest: Story


def stories(request: Request, page: results.Page) -> dict[str, Any]:
    return {"results": [describe(card) for card in page.cards], "next": next_page(request, page.cursor)}


@api.get("search", response=Found, tags=["search"])
def search(request: Request, asked: Query[Search]) -> dict[str, Any]:
    form = valid(SearchForm(asked.dict()))
    found = results.find(form)
    return {
        **stories(request, results.page(form, found)),
        "total": len(found.ids),
        "mode": "meaning" if form.by_meaning else "words",
        "counts": counts.of(found.ids),
        "by_meaning": address(request, mode="meaning") if results.offers_meaning(form, found) else None,
    }


@api.get("mentions", response=Mentions, tags=["search"])
def mentions(request: Request, asked: Query[Search]) -> dict[str, Any]:
    """One row for each mention in the stories that the search finds."""
    rows, total, cursor = concordance.page(valid(SearchForm(asked.dict())))
    return {"results": [describe_mention(*row) for row in rows], "total": total, "next": next_page(request, cursor)}


@api.get("mentions.csv", tags=["search"])
def mentions_csv(request: Request, asked: Query[Search]) -> StreamingHttpResponse:
    """All of those rows at once."""
    return concordance.download(valid(SearchForm(asked.dict())))


@api.post("listen", tags=["search"], openapi_extra={"requestBody": {"content": {"audio/*": {}}}})
def listen(request: Request) -> dict[str, str]:
    """The words of a spoken query of up to 30 seconds."""
    return {"text": dictation.hear(request.user, request.body, translations.current())}


@api.get("stories/{channel}/{instant}", response=WholeStory, tags=["archive"])
def story(request: Request, channel: str, instant: Number) -> WholeStory:
    row = Visitor(request.user, get_object_or_404(archive.Channel, name=channel)).story(instant)
    said = transcripts.read(row.channel, row.start, row.end)

    def word(word: Any) -> Word:
        start, end = ((time - row.start) / 1000 for time in (word.start, word.end))
        return Word(text=word.text, start=start, end=end, confidence=word.confidence, instant=word.start)

    return WholeStory(
        **dict(describe(cards.of([row])[0])),
        speakers=[Speaker(id=s.id, name=s.name, gender=s.gender, role=s.role) for s in said.speakers],
        turns=[
            Turn(
                speaker=t.speaker,
                since=t.start,
                until=t.end,
                text=t.text,
                language=t.language,
                words=list(map(word, t.words)),
            )
            for t in said.turns
        ],
        related=[describe(card) for card in results.related(row)],
        downloads={
            f: host().web.address + reverse("export", args=[channel, instant, f]) for f in player.EXPORT_FORMATS
        },
    )


@api.get("channels", response=Paged[Channel], tags=["archive"])
def channels(request: Request) -> dict[str, Any]:
    rows = archive.Channel.objects.all()
    return {"results": [Channel(name=row.name, title=str(row), latest=listings.latest_day(row)) for row in rows]}


@api.get("channels/{channel}/programmes", response=Paged[Programme], tags=["archive"])
def programmes(request: Request, channel: str, day: date | None = None) -> dict[str, Any]:
    """Those of one day, by default today."""
    row = get_object_or_404(archive.Channel, name=channel)
    found = [
        Programme(
            id=f"{channel}/{programme.middle}",
            title=programme.title,
            start=clock.local(programme.start),
            end=clock.local(programme.end),
            clips=[host().web.address + clip.url("normal.mp4") for clip in player.programme_clips(programme)],
        )
        for programme in archive.Programme.during(row, *clock.day(day or timezone.localdate())).select_related(
            "channel"
        )
    ]
    return {"results": found}


@api.get("programmes/{channel}/{instant}/stories", response=Paged[Story], tags=["archive"])
def programme_stories(request: Request, channel: str, instant: Number, cursor: Cursor = None) -> dict[str, Any]:
    programme = archive.Programme.at(get_object_or_404(archive.Channel, name=channel), instant)
    if not programme:
        raise Http404
    first = archive.Story.at(programme.channel, programme.start) or programme
    return stories(
        request, results.latest(query.facet("channel", channel), cursor, id_range(first.start, programme.end))
    )


@api.get("events", response=Paged[Event], tags=["events"])
def events(request: Request, day: date | None = None) -> dict[str, Any]:
    """The top events of a day, by default today."""
    found = [
        Event(
            id=top.id,
            stories=top.stories,
            channels=top.channels,
            airtime=top.airtime / 1000,
            latest=describe(top.latest),
        )
        for top in ranking.top(day or timezone.localdate())
    ]
    return {"results": found}


@api.get("events/{id}/stories", response=Paged[Story], tags=["events"])
def timeline(request: Request, id: Number, cursor: Cursor = None) -> dict[str, Any]:
    return stories(request, results.latest(query.facet("event", id), cursor))
