"""Searches side by side."""

from datetime import date
from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from appliance.service.accounts.access import Request
from appliance.service.api.archive import Filters, Search
from appliance.service.api.router import Paged, api, valid
from appliance.service.search import coverage
from appliance.service.search.forms import SearchForm


class Searches(Filters):
    q: list[str] = Field([], description="Repeated for each search, up to five times.")


class Figures(BaseModel):
    mentions: int | None = Field(description="Null if the searches find over 50,000 stories in all.")
    stories: int
    airtime: float = Field(description="The stories' whole length, in seconds.")
    shares: dict[str, float] = Field(description="Of each of those figures, among the searches.")
    search: str | None = Field(description="The query string with which `search` and `mentions` give just these.")


class OnDay(Figures):
    date: date


class OnChannel(Figures):
    channel: str


class Covered(Figures):
    q: str
    days: list[OnDay]
    channels: list[OnChannel]


class Day(BaseModel):
    date: date
    mentions: int = Field(description="The stories that mention it.")
    airtime: float


def _counted(asked: Searches) -> coverage.Coverage:
    return coverage.Coverage([valid(form) for form in coverage.searches(asked.q, asked.dict())])


def _describe(figures: coverage.Figures) -> dict[str, Any]:
    values = {"mentions": None, **figures.values, "airtime": figures.values["airtime"] / 1000}
    return {**values, "shares": figures.shares, "search": figures.search}


@api.get("coverage", response=Paged[Covered], tags=["search"])
def compare(request: Request, asked: Query[Searches]) -> dict[str, Any]:
    """Each search's mentions, stories and airtime: in all, by day and by channel."""
    found = _counted(asked)
    days, channels = found.by_day(), found.by_channel()
    results = [
        Covered(
            **_describe(total),
            q=total.form.cleaned_data["q"],
            days=[OnDay(**_describe(row.figures[n]), date=row.period[0]) for row in days if row.period],
            channels=[
                OnChannel(**_describe(row.figures[n]), channel=row.channel.name) for row in channels if row.channel
            ],
        )
        for n, total in enumerate(found.total().figures)
    ]
    return {"results": results}


@api.get("coverage.csv", tags=["search"])
def compare_csv(request: Request, asked: Query[Searches]) -> HttpResponse:
    return coverage.download(_counted(asked))


@api.get("trend", response=Paged[Day], tags=["search"])
def trend(request: Request, asked: Query[Search]) -> dict[str, Any]:
    """For each day, the stories that one search finds and their seconds on air."""
    days = coverage.trend(valid(SearchForm(asked.dict())))
    return {"results": [Day(date=day, mentions=stories, airtime=airtime / 1000) for day, stories, airtime in days]}
