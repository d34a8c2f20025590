"""Profiles' destinations, and the alerts that wait for review."""

from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.http import Http404
from django.shortcuts import get_object_or_404
from ninja import PatchDict, Schema, Status
from pydantic import ConfigDict, Field

from appliance.service.accounts.access import Request
from appliance.service.alerts import content, review
from appliance.service.alerts.forms import DestinationForm, NewDestinationForm, try_out
from appliance.service.alerts.models import Destination
from appliance.service.api.archive import Cursor, Number
from appliance.service.api.router import Paged, api, next_page, valid
from appliance.service.profiles.models import Profile


class Timing(Schema):
    model_config = ConfigDict(extra="forbid")

    schedule: Literal["immediate", "hourly", "daily", "weekly"] = Field("immediate", description="For mail alone.")
    hour: int = Field(8, description="Of a daily or weekly digest, in the zone of whoever added it.")
    language: str = ""


class NewDestination(Timing):
    kind: Literal["mail", "slack", "teams", "webhook", "folder"]
    address: str


class SavedDestination(NewDestination):
    model_config = ConfigDict(extra="ignore")

    id: int
    address: str = Field(description="Of a webhook's, only the host and the last characters.")
    secret: str | None = Field(description="What a webhook's calls are signed with.")
    consent: Literal["asked", "given", "withdrawn"]
    last_sent: datetime | None
    waiting: int
    failure: str = Field(description="Why the last message failed, if it did.")

    @staticmethod
    def resolve_address(destination: Destination) -> str:
        return destination.label

    @staticmethod
    def resolve_secret(destination: Destination) -> str | None:
        """A recipient's would let the team confirm for them."""
        return destination.secret if destination.kind == Destination.Kind.WEBHOOK else None


class Decision(Schema):
    send: bool


@api.get("profiles/{id}/destinations", response=Paged[SavedDestination], tags=["profiles"])
def destinations(request: Request, id: Number) -> dict[str, Any]:
    profile = get_object_or_404(Profile.of(request.user), pk=id)
    return {"results": list(Destination.with_outcomes().filter(profile=profile))}


@api.post("profiles/{id}/destinations", response={201: SavedDestination}, tags=["profiles"])
def add_destination(request: Request, id: Number, new: NewDestination) -> Status[Destination]:
    """A mail address is asked to confirm."""
    profile = get_object_or_404(Profile.of(request.user), pk=id)
    _check_schedule(new.kind, new.schedule)
    form = valid(NewDestinationForm(new.dict(), profile, new.kind, request.user))
    if len(form.cleaned_data["address"]) > 1:
        raise ValidationError("Give one address at a time.")
    return Status(201, _own(request, form.add()[0].pk))


@api.patch("destinations/{id}", response=SavedDestination, tags=["profiles"])
def change_destination(request: Request, id: Number, changes: PatchDict[Timing]) -> Destination:
    row = _own(request, id)
    wanted = {"schedule": row.schedule, "hour": row.hour, "language": row.language, **changes}
    _check_schedule(row.kind, wanted["schedule"])
    return valid(DestinationForm(wanted, instance=row)).save()


@api.delete("destinations/{id}", response={204: None}, tags=["profiles"])
def remove_destination(request: Request, id: Number) -> Status[None]:
    _own(request, id).delete()
    return Status(204, None)


@api.post("destinations/{id}/test", response=SavedDestination, tags=["profiles"])
def test_destination(request: Request, id: Number) -> Destination:
    """Sends a test, or asks again for a confirmation. `failure` says how it went."""
    try_out(_own(request, id), request.user)
    return _own(request, id)


@api.get("review", response=Paged[content.Description], tags=["alerts"])
def held_alerts(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    """The alerts that your profiles hold for review, oldest first."""
    cards, following = review.queue(request.user, cursor)
    return {"results": [told.describe() for told in cards], "next": next_page(request, following)}


@api.post("review/{id}", response=Decision, tags=["alerts"])
def decide(request: Request, id: Number, decision: Decision) -> Decision:
    """Send a held alert to its profile's destinations, or drop it."""
    if not review.decide(request.user, id, decision.send):
        raise Http404
    return decision


def _own(request: Request, id: int) -> Destination:
    return get_object_or_404(Destination.with_outcomes(), pk=id, profile__in=Profile.of(request.user))


def _check_schedule(kind: str, schedule: object) -> None:
    if kind != Destination.Kind.MAIL and schedule != Destination.Schedule.AT_ONCE:
        raise ValidationError("Only mail has a schedule.")
