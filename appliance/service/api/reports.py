"""Reports. Each change answers with the whole report."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Schema, Status
from pydantic import BaseModel, Field

from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.api.archive import Number, Search
from appliance.service.api.compliance import Period, period
from appliance.service.api.router import Paged, api, valid
from appliance.service.api.teams import team_id
from appliance.service.reports import contents, forms, models, pdf
from appliance.service.reports.contents import Entry
from appliance.service.reports.selection import Selection


class ReportChange(Schema):
    name: str = ""
    note: str = Field("", description="Its introduction.")
    team: str | None = Field(None, description="The name of a team of yours that shares it.")
    sort: Literal["oldest", "newest", "channel"] | None = None


class NewItems(Schema):
    story: str = Field("", description="A story's id.")
    clip: int | None = Field(None, ge=0, lt=10**13, description="The id of a clip of yours.")
    search: Search | None = Field(None, description="All that it finds; or with `story`, the words to quote.")


class ItemChange(Schema):
    headline: str = Field("", description="An empty one gives back the story's title.")
    note: str = ""
    position: int | None = Field(None, ge=1, le=10**6)


class Sending(Schema):
    to: list[str] = Field([], description="With none, only the links are made.")
    days: int = Field(14, description="Until the links expire.")


class Item(Period):
    id: int
    position: int
    channel: str
    withdrawn: bool = Field(description="If so, its texts are empty, and it is not mailed, printed or exported.")
    programme: str
    headline: str
    note: str
    summary: str
    quotes: list[str]
    url: str
    link: str | None = Field(description="It needs no account.")


class Mail(BaseModel):
    to: str
    sent: datetime | None
    waiting: bool
    error: str


class Report(BaseModel):
    id: int
    name: str
    note: str
    team: str | None
    changed: datetime


class WholeReport(Report):
    items: list[Item]
    mails: list[Mail] = Field(description="The latest 100, for 30 days.")


def _own(request: Request, id: int) -> models.Report:
    return get_object_or_404(models.Report.of(request.user), pk=id)


def _brief(report: models.Report) -> Report:
    team = report.team.name if report.team else None
    return Report(id=report.pk, name=report.name, note=report.note, team=team, changed=clock.local(report.changed))


def _whole(report: models.Report) -> WholeReport:
    mailings = models.Mailing.objects.filter(report=report)[:100]
    return WholeReport(
        **dict(_brief(report)),
        items=[_item(position, entry) for position, entry in enumerate(contents.of(report), 1)],
        mails=[Mail(to=one.address, sent=one.sent, waiting=bool(one.due), error=one.error) for one in mailings],
    )


def _item(position: int, entry: Entry) -> Item:
    return Item(
        **period(entry.clip.start, entry.clip.end),
        **{name: getattr(entry, name) for name in ("programme", "headline", "note", "summary", "url")},
        id=entry.item.pk,
        position=position,
        channel=entry.clip.channel.name,
        withdrawn=not entry.card,
        quotes=entry.plain_quotes,
        link=entry.link or None,
    )


@contextmanager
def _changing(request: Request, report: models.Report, values: dict[str, Any]) -> Iterator[forms.ReportForm]:
    data = QueryDict(mutable=True)
    data.update(values)
    with transaction.atomic():
        report.lock()
        form = valid(forms.ReportForm(data, report, request.user))
        form.save()
        yield form


def _change(request: Request, report: models.Report, asked: ReportChange) -> WholeReport:
    values = asked.dict(exclude_unset=True)
    if "team" in values:
        values["team"] = team_id(request, asked.team)
    with _changing(request, report, values) as form:
        if asked.sort:
            form.sort(asked.sort)
    return _whole(report)


@api.get("reports", response=Paged[Report], tags=["reports"])
def reports(request: Request) -> dict[str, Any]:
    return {"results": [_brief(report) for report in models.Report.of(request.user).select_related("team")]}


@api.post("reports", response={201: WholeReport}, tags=["reports"])
def add_report(request: Request, asked: ReportChange) -> Status[WholeReport]:
    name = valid(forms.NameForm(asked.dict())).cleaned_data["name"]
    with transaction.atomic():
        return Status(201, _change(request, forms.start(request.user, name), asked))


@api.get("reports/{id}", response=WholeReport, tags=["reports"])
def report(request: Request, id: Number) -> WholeReport:
    return _whole(_own(request, id))


@api.patch("reports/{id}", response=WholeReport, tags=["reports"])
def change_report(request: Request, id: Number, asked: ReportChange) -> WholeReport:
    return _change(request, _own(request, id), asked)


@api.delete("reports/{id}", response={204: None}, tags=["reports"])
def delete_report(request: Request, id: Number) -> Status[None]:
    _own(request, id).delete()
    return Status(204, None)


@api.post("reports/{id}/items", response=WholeReport, tags=["reports"])
def add_items(request: Request, id: Number, asked: NewItems) -> WholeReport:
    """What the report already has is not added again."""
    report = _own(request, id)
    Selection.of(request.user, asked.story, asked.clip, asked.search.dict() if asked.search else None).add_to(report)
    return _whole(report)


@api.patch("reports/{id}/items/{item}", response=WholeReport, tags=["reports"])
def change_item(request: Request, id: Number, item: Number, asked: ItemChange) -> WholeReport:
    report = _own(request, id)
    get_object_or_404(report.items(), pk=item)
    values = {f"{name}_{item}": value for name, value in asked.dict(exclude_unset=True).items()}
    with _changing(request, report, values) as form:
        if asked.model_fields_set - {"position"} and f"note_{item}" not in form.fields:
            raise ValidationError(_("Part of it has been withdrawn."))
        if asked.position:
            form.move(item, asked.position - 1)
    return _whole(report)


@api.delete("reports/{id}/items/{item}", response={204: None}, tags=["reports"])
def remove_item(request: Request, id: Number, item: Number) -> Status[None]:
    report = _own(request, id)
    with _changing(request, report, {}):
        get_object_or_404(report.items(), pk=item).clip.delete()
    return Status(204, None)


@api.post("reports/{id}/send", response=WholeReport, tags=["reports"])
def send_report(request: Request, id: Number, asked: Sending) -> WholeReport:
    """Gives each item a link, and mails the report."""
    report = _own(request, id)
    valid(forms.SendForm({"to": "\n".join(asked.to), "days": asked.days}, report, request.user)).save()
    return _whole(report)


@api.delete("reports/{id}/links", response={204: None}, tags=["reports"])
def revoke_links(request: Request, id: Number) -> Status[None]:
    _own(request, id).revoke()
    return Status(204, None)


@api.get("reports/{id}/report.pdf", tags=["reports"])
def report_pdf(request: Request, id: Number) -> HttpResponse:
    return pdf.download(_own(request, id))


@api.get("reports/{id}/report.csv", tags=["reports"])
def report_csv(request: Request, id: Number) -> HttpResponse:
    return contents.download(_own(request, id))
