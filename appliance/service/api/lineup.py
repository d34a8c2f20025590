from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Body, Router, Schema
from pydantic import ConfigDict, Field

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.archive import Cursor, Number
from appliance.service.api.router import Bearer, Paged, api, next_page
from appliance.service.channels import changes
from appliance.service.channels.models import Version

PAGE = 50

router = Router(auth=Bearer(Role.OPERATOR), tags=["settings"])
api.add_router("/settings", router)


class Made(Schema):
    version: int
    author: str
    origin: str
    note: str
    made: datetime


class Lineup(Made):
    text: str = Field(description="The channels in YAML, with *** for each password.")
    applied: int | None = Field(description="The version that is being recorded, if capture is running.")


class Proposal(Schema):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="A `channels:` block. Where an address is unchanged, *** keeps its password.")
    note: str = Field("", max_length=300, pattern=r"^[^\x00]*$")
    base: int | None = Field(None, description="Refuse with 409 unless this is still the latest version.")
    name: str = Field("settings", max_length=300, description="What to call the text in the messages of its faults.")


class Difference(Schema):
    lines: list[str]


@router.get("", response=Lineup, summary="The latest version of the channels")
def settings(request: Request) -> Lineup:
    return _lineup(changes.latest())


@router.put("", response=Lineup, summary="Replace all the channels")
def replace_settings(request: Request, proposal: Proposal) -> Lineup:
    return _lineup(changes.replace_all(proposal.text, _author(request), proposal.note, proposal.base, proposal.name))


@router.post("/check", response=Difference, summary="What a replacement would change")
def check_settings(request: Request, proposal: Proposal) -> Difference:
    return Difference(lines=changes.preview(proposal.text, proposal.name))


@router.patch("/channels/{name}", response=Lineup, summary="Add a channel, or set some of its keys")
def change_channel(request: Request, name: str, given: Body[dict[str, Any]]) -> Lineup:
    """`{"paused": true}` pauses it. A null puts a key back to its default."""
    return _lineup(changes.change_one(name, given, _author(request)))


@router.delete("/channels/{name}", response=Lineup, summary="Remove a channel, and keep its archive")
def remove_channel(request: Request, name: str) -> Lineup:
    if name not in changes.shown(changes.latest()):
        raise Http404
    return _lineup(changes.change_one(name, None, _author(request)))


@router.get("/versions", response=Paged[Made], summary="Who changed the channels, newest first")
def settings_versions(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    found = list(Version.objects.defer("text").filter(**{"pk__lt": cursor} if cursor else {}).reverse()[: PAGE + 1])
    more = found[PAGE - 1].pk if len(found) > PAGE else None
    return {"results": [_made(version) for version in found[:PAGE]], "next": next_page(request, more)}


@router.get("/versions/{number}", response=Lineup, summary="One version")
def settings_version(request: Request, number: Number) -> Lineup:
    return _lineup(get_object_or_404(Version, pk=number))


@router.post("/versions/{number}/restore", response=Lineup, summary="Roll back to a version")
def restore_settings(request: Request, number: Number) -> Lineup:
    return _lineup(changes.roll_back(get_object_or_404(Version, pk=number), _author(request)))


@api.exception_handler(changes.ChangeRefused)
def _refuse(request: HttpRequest, error: changes.ChangeRefused) -> HttpResponse:
    detail = [{"loc": [], "msg": line} for line in str(error).splitlines()]
    return api.create_response(
        request, {"detail": detail}, status=409 if isinstance(error, changes.StaleChange) else 422
    )


def _author(request: Request) -> changes.Author:
    return changes.Author(request.user.email, Version.Origin.API)


def _made(version: Version) -> dict[str, Any]:
    return {"version": version.pk, **{key: getattr(version, key) for key in ("author", "origin", "note", "made")}}


def _lineup(version: Version) -> Lineup:
    return Lineup(**_made(version), text=changes.text_of(version), applied=changes.applied())
