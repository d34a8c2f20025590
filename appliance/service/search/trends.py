"""Mentions and airtime over time."""

import csv
import io
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.utils import timezone

from appliance.formats.tables import inert
from appliance.service import clock
from appliance.service.search import index
from appliance.service.search.forms import SearchForm

USUAL_DAYS, MOST_DAYS = 30, 731


@dataclass
class Day:
    date: date
    mentions: int = 0  # stories that match
    airtime: int = 0


def daily(form: SearchForm) -> list[Day]:
    """Every day of the search's period in the reader's zone, or of the last thirty."""
    since, until = form.cleaned_data["since"], form.cleaned_data["until"]
    until = min(max(until or max(timezone.localdate(), since or date.min), clock.FIRST_DAY), clock.LAST_DAY)
    count = min((until - since).days + 1, MOST_DAYS) if since else USUAL_DAYS
    days = {when: Day(when) for when in (until - timedelta(back) for back in reversed(range(max(count, 1))))}
    for hour, stories, airtime in index.hourly(form.query, clock.day(min(days))[0], clock.day(until)[1]):
        day = days[clock.local(hour).date()]
        day.mentions += stories
        day.airtime += airtime
    return list(days.values())


def as_csv(days: list[Day], label: str) -> str:
    label = inert(label)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["date", "mentions", "airtime_seconds", "query"])
    writer.writerows([day.date, day.mentions, round(day.airtime / 1000), label] for day in days)
    return text.getvalue()


def chart(days: list[Day], field: str) -> dict[str, Any]:
    """Bars in a box 1000 wide and 100 high."""
    values = [getattr(day, field) for day in days]
    step, top = 1000 / len(days), max(values) or 1
    bars = [
        {
            "date": day.date.isoformat(),
            "value": value,
            "box": f"M{step * (n + 0.12):.1f} 100v-{max(100 * value / top, 1):.1f}h{step * 0.76:.1f}V100z",
        }
        for n, (day, value) in enumerate(zip(days, values, strict=True))
        if value
    ]
    return {"bars": bars, "top": max(values), "total": sum(values)}
