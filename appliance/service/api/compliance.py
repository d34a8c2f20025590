"""What aired in an interval, and holds against retention."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Schema, Status
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.archive import Number
from appliance.service.api.router import Bearer, Paged, api, valid
from appliance.service.archive import models as archive
from appliance.service.archive.permissions import Visitor
from appliance.service.publishing.compliance import Export
from appliance.service.publishing.forms import HoldForm, IntervalForm
from appliance.service.setup import host


class Period(BaseModel):
    start: datetime
    end: datetime


class Gap(Period):
    reason: str


class Recording(Period):
    channel: str
    media: str = Field(description="An MP4 with a burnt-in clock. The answer comes once it is encoded.")
    original: str | None = Field(description="Null if it would be several files, or hold what you may not see.")
    original_period: Period | None = Field(description="The original is whole segments, or a whole ingested file.")
    transcript: str
    gaps: list[Gap]
    gaps_csv: str
    withdrawn: list[Period] = Field(description="Slated in the MP4, and left out of the transcript.")
    checksums: str = Field(description="Of those files, as `sha256sum -c` reads them.")


class NewHold(Schema):
    channel: str
    since: str
    until: str
    reason: str


class Hold(Period):
    id: int
    channel: str
    reason: str


def period(start: int, end: int) -> dict[str, Any]:
    return {"start": clock.local(start), "end": clock.local(end)}


def _hold(row: archive.Hold) -> Hold:
    return Hold(id=row.pk, channel=row.channel.name, reason=row.reason, **period(row.start, row.end))


@api.get("recordings/{channel}", response=Recording, tags=["compliance"])
def recording(request: Request, channel: str, since: str, until: str) -> Recording:
    """What aired between two times in ISO 8601, up to 6 hours apart."""
    visitor = Visitor(request.user, get_object_or_404(archive.Channel, name=channel))
    export = Export(visitor, *valid(IntervalForm({"channel": channel, "since": since, "until": until})).interval)
    urls = {name: host().web.address + url for name, url in export.urls.items()}
    return Recording(
        **period(export.start, export.end),
        channel=channel,
        media=urls["media"],
        original=urls.get("original"),
        original_period=Period(**period(*export.original_span)) if export.original_span else None,
        transcript=urls["transcript"],
        gaps=[Gap(reason=gap.reason, **period(gap.start, gap.end)) for gap in export.gaps],
        gaps_csv=urls["gaps"],
        withdrawn=[Period(**period(*span)) for span in export.withdrawn],
        checksums=urls["checksums"],
    )


@api.get("holds", response=Paged[Hold], auth=Bearer(Role.EDITOR), tags=["compliance"])
def holds(request: Request) -> dict[str, Any]:
    return {"results": [_hold(row) for row in archive.Hold.in_force()]}


@api.post("holds", response={201: Hold}, auth=Bearer(Role.EDITOR), tags=["compliance"])
def add_hold(request: Request, asked: NewHold) -> Status[Hold]:
    return Status(201, _hold(valid(HoldForm(asked.dict())).save(request.user)))


@api.delete("holds/{id}", response={204: None}, auth=Bearer(Role.EDITOR), tags=["compliance"])
def release_hold(request: Request, id: Number) -> Status[None]:
    get_object_or_404(archive.Hold, pk=id).release(request.user)
    return Status(204, None)
