"""Up to five searches side by side."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from appliance.service import spreadsheets
from appliance.service.accounts.access import Request
from appliance.service.search import coverage
from appliance.service.search.coverage import Coverage, Figures, Row
from appliance.service.search.forms import SearchForm

LABELS = {"mentions": _("Mentions"), "stories": _("Stories"), "airtime": _("Airtime")}
MOST_DAYS_SHOWN = 92  # a longer period is shown by month
CHART_WIDTH, CHART_HEIGHT = 1000, 100


def page(request: Request) -> HttpResponse:
    return _answer(request, lambda found: render(request, "search/coverage.html", _shown(request, found)))


def download(request: Request) -> HttpResponse:
    return _answer(request, coverage.download)


def trend_csv(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), "text/plain; charset=utf-8", status=400)
    text = form.cleaned_data["q"]
    rows = [(day, stories, round(airtime / 1000), text) for day, stories, airtime in coverage.trend(form)]
    return spreadsheets.download("trend", ["date", "mentions", "airtime_seconds", "query"], rows)


def _answer(request: Request, respond: Callable[[Coverage], HttpResponse]) -> HttpResponse:
    texts, filters = request.GET.getlist("q"), request.GET.dict()
    try:
        forms, errors = coverage.searches(texts, filters), []
    except ValidationError as error:
        forms, errors = coverage.searches(texts[: coverage.MOST_SEARCHES], filters), error.messages
    if errors or not all(form.is_valid() for form in forms):
        return render(request, "search/coverage.html", {**_boxes(forms), "errors": errors}, status=400)
    return respond(Coverage(forms))


def _boxes(forms: list[SearchForm]) -> dict[str, Any]:
    return {"form": forms[0], "others": [*forms[1:], *[None] * (coverage.MOST_SEARCHES - len(forms))]}


def _shown(request: Request, found: Coverage) -> dict[str, Any]:
    measures = [measure for measure in LABELS if measure != "mentions" or found.has_mentions]
    total = found.total().figures
    usual = "mentions" if any(one.values.get("mentions") for one in total) else "stories"
    measure = request.GET["show"] if request.GET.get("show") in measures else usual
    is_monthly = len(found.days) > MOST_DAYS_SHOWN
    periods = _table(found.by_month() if is_monthly else found.by_day(), measure)
    return {
        **_boxes(list(found.forms)),
        "coverage": found,
        "is_found": any(one.values["stories"] for one in total),
        "is_compared": len(total) > 1,
        "measures": {name: LABELS[name] for name in measures},
        "measure": measure,
        "label": LABELS[measure],
        "totals": [(one.form, [_cell(one, name) for name in measures]) for one in total],
        "channels": _table(found.by_channel(), measure),
        "periods": [(row, cells) for row, cells in reversed(periods) if any(cell["value"] for cell in cells)],
        "is_monthly": is_monthly,
        **_chart(periods),
    }


Table = list[tuple[Row, list[dict[str, Any]]]]


def _table(rows: list[Row], measure: str) -> Table:
    return [(row, [_cell(one, measure) for one in row.figures]) for row in rows]


def _cell(figures: Figures, measure: str) -> dict[str, Any]:
    value = figures.values[measure]
    search = figures.search if value else None
    return {
        "value": value,
        "is_length": measure == "airtime",
        "share": figures.shares[measure],
        "url": search is not None and f"{reverse('mentions' if measure == 'mentions' else 'search')}?{search}",
    }


def _chart(periods: Table) -> dict[str, Any]:
    """A column for each period, with the searches one on top of another."""
    top = max(sum(cell["value"] for cell in cells) for _row, cells in periods)
    step, bars = CHART_WIDTH / len(periods), []
    for column, (row, cells) in enumerate(periods):
        foot: float = CHART_HEIGHT
        for number, cell in enumerate(cells):
            if cell["value"]:
                height = CHART_HEIGHT * cell["value"] / top
                box = f"M{step * (column + 0.12):.1f} {foot:.2f}v-{height:.2f}h{step * 0.76:.1f}v{height:.2f}z"
                bars.append({"row": row, "number": number, "cell": cell, "box": box})
                foot -= height
    return {"bars": bars, "top": top}
