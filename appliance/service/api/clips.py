"""Users' own clips."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Schema, Status
from pydantic import Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.api.archive import Number
from appliance.service.api.compliance import Period, period
from appliance.service.api.router import Paged, api, valid
from appliance.service.api.teams import team_id
from appliance.service.archive import models as archive
from appliance.service.archive.player import ClipLink
from appliance.service.publishing.forms import ClipForm, ClipTeamForm, LinkForm
from appliance.service.setup import host


class NewClip(Schema):
    channel: str
    since: str
    until: str
    title: str = ""
    team: str | None = Field(None, description="The name of one of your teams, to share it with.")


class ClipTeam(Schema):
    team: str | None


class NewLink(Schema):
    days: int = 7


class OwnClip(Period):
    id: int
    channel: str
    title: str
    team: str | None
    media: str
    subtitled: str = Field(description="The same MP4 with a track of subtitles.")
    captions: str
    link: str | None = Field(description="It needs no account.")
    expires: datetime | None


def _describe(clip: archive.Clip) -> OwnClip:
    site, files = host().web.address, ClipLink(clip.channel, clip.start, clip.end)
    return OwnClip(
        **period(clip.start, clip.end),
        id=clip.pk,
        channel=clip.channel.name,
        title=clip.title,
        team=clip.team.name if clip.team else None,
        media=site + files.url("normal.mp4"),
        subtitled=site + files.url("subtitled.mp4"),
        captions=site + files.url("captions.vtt"),
        link=site + clip.link if clip.link else None,
        expires=clock.local(clip.expires) if clip.link else None,
    )


def _own(request: Request, id: int) -> archive.Clip:
    return get_object_or_404(archive.Clip.of(request.user), pk=id)


@api.get("clips", response=Paged[OwnClip], tags=["clips"])
def clips(request: Request) -> dict[str, Any]:
    rows = archive.Clip.of(request.user).select_related("channel", "team").order_by("-id")
    return {"results": [_describe(row) for row in rows]}


@api.post("clips", response={201: OwnClip}, tags=["clips"])
def add_clip(request: Request, asked: NewClip) -> Status[OwnClip]:
    data = asked.dict() | {"team": team_id(request, asked.team)}
    return Status(201, _describe(valid(ClipForm(data, request.user)).save()))


@api.get("clips/{id}", response=OwnClip, tags=["clips"])
def own_clip(request: Request, id: Number) -> OwnClip:
    clip = _own(request, id)
    clip.use()
    return _describe(clip)


@api.patch("clips/{id}", response=OwnClip, tags=["clips"])
def change_clip(request: Request, id: Number, asked: ClipTeam) -> OwnClip:
    form = ClipTeamForm({"team": team_id(request, asked.team)}, _own(request, id), request.user)
    return _describe(valid(form).save())


@api.delete("clips/{id}", response={204: None}, tags=["clips"])
def delete_clip(request: Request, id: Number) -> Status[None]:
    _own(request, id).delete()
    return Status(204, None)


@api.post("clips/{id}/link", response=OwnClip, tags=["clips"])
def share_clip(request: Request, id: Number, asked: NewLink) -> OwnClip:
    clip = _own(request, id)
    clip.share(valid(LinkForm(asked.dict())).cleaned_data["days"])
    return _describe(clip)


@api.delete("clips/{id}/link", response={204: None}, tags=["clips"])
def revoke_link(request: Request, id: Number) -> Status[None]:
    _own(request, id).revoke()
    return Status(204, None)
