"""Mentions and airtime over time."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.utils import timezone

from appliance.service import clock
from appliance.service.archive.models import CHANNELS
from appliance.service.search import index, results
from appliance.service.search.forms import SearchForm

USUAL_DAYS, MOST_EMPTY_DAYS = 30, 731
MOST_BARS = 400


@dataclass
class Day:
    date: date
    mentions: int = 0  # stories that match
    airtime: int = 0


def daily(form: SearchForm) -> list[Day]:
    """The stories that the search finds, for every one of the reader's days."""
    ids = results.find(form).ids
    starts = ids // CHANNELS
    first, last = _period(form, [clock.local(int(start)).date() for start in (*starts[-1:], *starts[:1])])
    days = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    places = np.searchsorted([clock.day(day)[0] for day in days[1:]], starts, "right")
    stories, airtimes = (np.bincount(places, weights, len(days)) for weights in (None, index.durations(ids)))
    return [Day(day, int(count), int(airtime)) for day, count, airtime in zip(days, stories, airtimes, strict=True)]


def _period(form: SearchForm, found: list[date]) -> tuple[date, date]:
    """The search's, or else the last 30 days; with every story in it, and without years of nothing at either end."""
    earliest, latest = clock.day(clock.FIRST_DAY)[0], clock.day(clock.LAST_DAY)[0]
    since, until = (
        None if instant is None else clock.local(min(max(instant - edge, earliest), latest)).date()
        for edge, instant in enumerate(form.period)
    )
    last = until or max(timezone.localdate(), since or date.min, *found)
    first = since or min([last - timedelta(USUAL_DAYS - 1), *found])
    margin = timedelta(MOST_EMPTY_DAYS)
    last = min(last, max(timezone.localdate(), first, *found) + margin)
    return max(first, min([last, *found]) - margin), last


def chart(days: list[Day], field: str) -> dict[str, Any]:
    """Bars in a box 1000 wide and 100 high. Over a long period, a bar is several days."""
    width = math.ceil(len(days) / MOST_BARS)
    top_day = max(getattr(day, field) for day in days)
    values = [sum(getattr(day, field) for day in days[at : at + width]) for at in range(0, len(days), width)]
    step, top = 1000 / len(values), max(values) or 1
    bars = [
        {
            "date": day.date.isoformat(),
            "value": value,
            "box": f"M{step * (n + 0.12):.1f} 100v-{max(100 * value / top, 1):.1f}h{step * 0.76:.1f}V100z",
        }
        for n, (day, value) in enumerate(zip(days[::width], values, strict=True))
        if value
    ]
    return {"bars": bars, "top": top_day, "total": sum(values)}
