"""Speaking time by person, group or gender."""

from datetime import datetime
from typing import Literal

from ninja import Query, Schema
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.api.router import api, valid
from appliance.service.search import speaking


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


@api.get("speaking-time", response=SpeakingTime, tags=["archive"])
def speaking_time(request: Request, count: Query[Count]) -> SpeakingTime:
    form = valid(speaking.SpeakingForm(count.model_dump()))
    start, end = form.interval
    results = [
        Speech(name=row.name, seconds=row.ms / 1000, unconfirmed_seconds=row.unconfirmed_ms / 1000, share=row.share)
        for row in speaking.shares(form)
    ]
    return SpeakingTime(start=clock.local(start), end=clock.local(end), results=results)
