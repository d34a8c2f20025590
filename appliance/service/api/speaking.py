"""Speaking time by person, group or gender."""

from datetime import datetime
from itertools import islice
from typing import Any, Literal

from ninja import Query, Schema
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.api.router import Paged, api, next_page, valid
from appliance.service.search import speaking

PAGE = 500


class Count(Schema):
    by: Literal["person", "group", "gender"] = "person"
    since: str = Field("", description="A day, or a time in ISO 8601. By default a week before the end.")
    until: str = Field("", description="A day, which is included, or a time. By default today.")
    channel: list[str] = Field([], description="May be repeated. By default all.")


class Speech(BaseModel):
    name: str | None = Field(description="Null for the unidentified.")
    seconds: float
    unconfirmed_seconds: float = Field(description="Of those, under a name or gender that no editor has given.")
    share: float


class SpeakingTime(BaseModel):
    start: datetime
    end: datetime
    results: list[Speech]


class Figure(Count):
    of: str = Field("", description="A name in the results. Empty for the unidentified.")
    unconfirmed: bool = False
    cursor: int = Field(0, ge=0, le=10**9)


class SpokenTurn(BaseModel):
    channel: str
    since: int = Field(description="Channel time, as `PUT stories/CHANNEL/INSTANT/turn` takes it.")
    until: int
    start: datetime
    seconds: float
    confirmed: bool


@api.get("speaking-time", response=SpeakingTime, tags=["archive"])
def speaking_time(request: Request, count: Query[Count]) -> SpeakingTime:
    form = valid(speaking.SpeakingForm(count.model_dump()))
    start, end = form.interval
    results = [
        Speech(name=row.name, seconds=row.ms / 1000, unconfirmed_seconds=row.unconfirmed_ms / 1000, share=row.share)
        for row in speaking.shares(form)
    ]
    return SpeakingTime(start=clock.local(start), end=clock.local(end), results=results)


@api.get("speaking-time/turns", response=Paged[SpokenTurn], tags=["archive"])
def speaking_turns(request: Request, figure: Query[Figure]) -> dict[str, Any]:
    """What one figure counts."""
    turns = speaking.turns(valid(speaking.SpeakingForm(figure.model_dump())), figure.of or None, figure.unconfirmed)
    found = list(islice(turns, figure.cursor, figure.cursor + PAGE + 1))
    results = [
        SpokenTurn(
            channel=channel.name,
            since=start,
            until=end,
            start=clock.local(start),
            seconds=(end - start) / 1000,
            confirmed=confirmed,
        )
        for channel, start, end, confirmed in found[:PAGE]
    ]
    return {"results": results, "next": next_page(request, figure.cursor + PAGE if len(found) > PAGE else None)}
