"""The directory of people and organisations, which editors keep."""

from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import PatchDict, Schema, Status
from pydantic import ConfigDict, Field

from appliance.service.accounts.access import Request
from appliance.service.accounts.models import Role
from appliance.service.api.archive import Cursor, Number
from appliance.service.api.router import Bearer, Paged, api, next_page, valid
from appliance.service.directory.models import Record
from appliance.service.editing import directory

PAGE = 500


class Details(Schema):
    model_config = ConfigDict(extra="forbid")

    name: str
    kind: Literal["person", "organisation"] = "person"
    aliases: list[str] = []
    spoken: list[str] = Field([], description="How the name sounds.")
    group: str = Field("", description="Such as a party.")


class SavedRecord(Details):
    model_config = ConfigDict(extra="ignore")

    id: int


@api.get("directory", response=Paged[SavedRecord], auth=Bearer(Role.EDITOR), tags=["directory"])
def records(request: Request, cursor: Cursor = None) -> dict[str, Any]:
    rows = list(Record.objects.filter(id__gt=cursor or 0).order_by("id")[: PAGE + 1])
    return {"results": rows[:PAGE], "next": next_page(request, rows[PAGE - 1].pk if len(rows) > PAGE else None)}


@api.post("directory", response={201: SavedRecord}, auth=Bearer(Role.EDITOR), tags=["directory"])
def add_record(request: Request, details: Details) -> Status[Record]:
    return Status(201, directory.save(valid(directory.RecordForm(details.dict()))))


@api.patch("directory/{id}", response=SavedRecord, auth=Bearer(Role.EDITOR), tags=["directory"])
def change_record(request: Request, id: Number, changes: PatchDict[Details]) -> Record:
    row = get_object_or_404(Record, pk=id)
    return directory.save(valid(directory.RecordForm({**SavedRecord.from_orm(row).dict(), **changes}, instance=row)))


@api.delete("directory/{id}", response={204: None}, auth=Bearer(Role.EDITOR), tags=["directory"])
def delete_record(request: Request, id: Number) -> Status[None]:
    directory.delete(get_object_or_404(Record, pk=id))
    return Status(204, None)
