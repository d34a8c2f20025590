"""Profiles, alerts and one's own account."""

from typing import Any, Literal

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import PatchDict, Schema, Status
from ninja.errors import HttpError
from pydantic import ConfigDict, Field

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import User
from appliance.service.alerts import content, feedback
from appliance.service.alerts.forms import SettingsForm
from appliance.service.alerts.models import Alert
from appliance.service.api.archive import Cursor, Number, stories
from appliance.service.api.router import Paged, api, next_page, valid
from appliance.service.api.teams import team_id
from appliance.service.events import ranking
from appliance.service.profiles import history, topics
from appliance.service.profiles.forms import ProfileForm
from appliance.service.profiles.models import Profile
from appliance.service.search.schemas import Story, describe
from appliance.service.setup import host


class Wishes(Schema):
    model_config = ConfigDict(extra="forbid")

    name: str
    text: str = Field(
        "", description="Words or phrases with commas between them, or a search with operators or quotes."
    )
    topics: list[str] = []
    topics_join: Literal["any", "all"] = "any"
    names: list[str] = []
    places: list[str] = []
    join: Literal["any", "all"] = Field("all", description="How topics, names, places and text are joined.")
    exclude: str = ""
    only_sure: bool = Field(False, description="Leave out possible mentions.")
    channels: list[str] = []
    delivery: Literal["immediate", "digest", "none"] = "immediate"
    paused: bool = False
    team: str | None = Field(None, description="The name of one of your teams, whose members all get its alerts.")
    review: bool = Field(False, description="Hold its alerts for review before they go to its destinations.")


class SavedProfile(Wishes):
    model_config = ConfigDict(extra="ignore")

    id: int
    event: int | None
    hit_rate: float | None = Field(None, description="The share of its alerts that were not marked as not relevant.")

    @staticmethod
    def resolve_name(profile: Profile) -> str:
        return profile.title

    @staticmethod
    def resolve_team(profile: Profile) -> str | None:
        return profile.team.name if profile.team else None


class Verdict(Schema):
    relevant: bool


class Preview(Schema):
    total: int
    results: list[Story]


class Settings(Schema):
    language: str
    zone: str
    wants_mail: bool
    digest_hour: int
    webhook: str


class Account(Settings):
    email: str
    role: str
    webhook_secret: str
    feed: str
    teams: list[str]
    channels: list[str] | None = Field(description="Those that you may see, or null for all.")

    @staticmethod
    def resolve_teams(user: User) -> list[str]:
        return [team.name for team in user.teams.all()]

    @staticmethod
    def resolve_channels(user: User) -> list[str] | None:
        names = user.channel_names()
        return None if names is None else sorted(names)

    @staticmethod
    def resolve_feed(user: User) -> str:
        return host().web.address + reverse("feed", args=[user.feed_key])


@api.get("profiles", response=Paged[SavedProfile], tags=["profiles"])
def profiles(request: Request) -> dict[str, Any]:
    return {"results": _rated(request, *Profile.of(request.user).defer("compiled", "cues"))}


@api.post("profiles", response={201: SavedProfile}, tags=["profiles"])
def add_profile(request: Request, wishes: Wishes) -> Status[Profile]:
    return Status(201, _form(request, wishes.dict(), Profile(user=request.user)).save())


@api.post("profiles/preview", response=Preview, tags=["profiles"])
def preview(request: Request, wishes: Wishes) -> dict[str, Any]:
    """What a profile would have matched last week. Nothing is saved."""
    form = _form(request, wishes.dict(), Profile(user=request.user))
    total, cards = history.last_week(form.instance)
    return {"total": total, "results": [describe(card) for card in cards]}


@api.get("profiles/{id}", response=SavedProfile, tags=["profiles"])
def profile(request: Request, id: Number) -> Profile:
    return _rated(request, get_object_or_404(Profile.of(request.user), pk=id))[0]


@api.patch("profiles/{id}", response=SavedProfile, tags=["profiles"])
def change_profile(request: Request, id: Number, changes: PatchDict[Wishes]) -> Profile:
    row = profile(request, id)
    return _form(request, {**SavedProfile.from_orm(row).dict(), "name": row.name, **changes}, row).save()


@api.delete("profiles/{id}", response={204: None}, tags=["profiles"])
def delete_profile(request: Request, id: Number) -> Status[None]:
    profile(request, id).delete()
    return Status(204, None)


@api.post("events/{id}/follow", response={201: SavedProfile}, tags=["events"])
def follow(request: Request, id: Number) -> Status[Profile]:
    """To stop following, delete the profile that this gives."""
    if not (opening := ranking.opening(id)):
        raise Http404
    return Status(201, Profile.follow(request.user, opening))


@api.get("topics", response=Paged[topics.Choice], tags=["profiles"])
def find_topics(request: Request, q: str = "", parent: str | None = None) -> dict[str, Any]:
    """The topics that match your own words, or those under a parent, or the top ones."""
    return {"results": topics.suggested(q) if q.strip() else topics.below(parent)}


@api.get("matches", response=Paged[Story], tags=["alerts"])
def matching(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    """The stories in the archive that match your profiles."""
    return stories(request, history.of_user(request.user, cursor))


@api.get("alerts", response=Paged[content.Description], tags=["alerts"])
def alerts(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    cards, following = content.latest(request.user, cursor)
    return {"results": [told.describe() for told in cards], "next": next_page(request, following)}


@api.patch("alerts/{id}", response=Verdict, tags=["alerts"])
def judge_alert(request: Request, id: Number, verdict: Verdict) -> Verdict:
    """Say that an alert was not relevant, or take that back."""
    if not Alert.objects.filter(user=request.user, pk=id).update(relevant=verdict.relevant):
        raise Http404
    return verdict


@api.get("account", response=Account, tags=["account"])
def account(request: Request) -> User:
    return request.user


@api.patch("account", response=Account, tags=["account"])
def change_account(request: Request, changes: PatchDict[Settings]) -> User:
    return valid(SettingsForm({**Settings.from_orm(request.user).dict(), **changes}, instance=request.user)).save()


@api.delete("account", response={204: None}, tags=["account"])
def delete_account(request: Request) -> Status[None]:
    if request.user.is_last_operator:
        raise HttpError(409, "Make someone else an operator first.")
    if request.user.could_return_unlimited:
        raise HttpError(409, "An operator has to delete this account.")
    request.user.delete()
    return Status(204, None)


def _form(request: Request, wishes: dict[str, Any], row: Profile) -> ProfileForm:
    return valid(ProfileForm({**wishes, "team": team_id(request, wishes["team"])}, instance=row, user=request.user))


def _rated(request: Request, *own: Profile) -> list[Profile]:
    rates = feedback.hit_rates(request.user)
    for one in own:
        one.hit_rate = rates.get(one.pk, feedback.HitRate()).share  # type: ignore[attr-defined]
    return list(own)
