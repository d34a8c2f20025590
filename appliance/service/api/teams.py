"""For operators: the teams, their members and their channels."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Schema, Status
from pydantic import ConfigDict, Field

from appliance.service.accounts import models as accounts
from appliance.service.accounts.access import Request
from appliance.service.accounts.forms import MembersForm, TeamForm
from appliance.service.api.archive import Number
from appliance.service.api.router import Bearer, Paged, api, valid
from appliance.service.channels import versions

_OPERATORS: dict[str, Any] = {"auth": Bearer(accounts.Role.OPERATOR), "tags": ["teams"]}


class NewTeam(Schema):
    model_config = ConfigDict(extra="forbid")

    name: str
    channels: list[str] | None = Field(description="The names of those that it sees, or null for all.")
    members: list[str] = Field([], description="The email addresses of their accounts.")


class TeamChanges(Schema):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    channels: list[str] | None = None
    members: list[str] = []


class Team(NewTeam):
    id: int


def team_id(request: Request, name: str | None) -> int | None:
    """The API knows the teams that something is shared with by their names."""
    if not name:
        return None
    team = accounts.Team.named(name)
    if not team or team not in request.user.teams.all():
        raise ValidationError(_("You are in no team of that name."))
    return team.pk


@api.get("teams", response=Paged[Team], **_OPERATORS)
def teams(request: Request) -> dict[str, Any]:
    return {"results": [_describe(row) for row in accounts.Team.objects.prefetch_related("members")]}


@api.post("teams", response={201: Team}, **_OPERATORS)
def add_team(request: Request, asked: NewTeam) -> Status[Team]:
    return Status(201, _save(accounts.Team(), asked.dict()))


@api.patch("teams/{id}", response=Team, **_OPERATORS)
def change_team(request: Request, id: Number, changes: TeamChanges) -> Team:
    """A list that is given replaces the one that was there."""
    row = get_object_or_404(accounts.Team, pk=id)
    return _save(row, _describe(row).dict() | changes.dict(exclude_unset=True))


@api.delete("teams/{id}", response={204: None}, **_OPERATORS)
def delete_team(request: Request, id: Number) -> Status[None]:
    get_object_or_404(accounts.Team, pk=id).delete()
    return Status(204, None)


def _describe(row: accounts.Team) -> Team:
    members = sorted(user.email for user in row.members.all())
    return Team(id=row.pk, name=row.name, channels=row.channels if row.limited else None, members=members)


@transaction.atomic
def _save(row: accounts.Team, asked: dict[str, Any]) -> Team:
    form = valid(TeamForm(asked | {"sees": "all" if asked["channels"] is None else "some"}, row, versions.titles()))
    listed = asked["members"] and valid(MembersForm({"members": " ".join(asked["members"])})).cleaned_data["members"]
    members = set(listed or ())
    leaving = set(row.members.all()) - members if row.pk else set()
    if not row.pk:
        form.save()
    row.members.add(*members)
    for user in leaving:  # under the limit that they had
        row.dismiss(user)
    return _describe(form.save())
