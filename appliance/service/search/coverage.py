"""Searches side by side: their mentions, stories and airtime, in all, over time and by channel.

A story counts whole on the day that it starts, with its mentions, as it does for the filters of a search.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from appliance.service import clock, spreadsheets
from appliance.service.archive.models import CHANNELS, Channel
from appliance.service.search import concordance, index, results
from appliance.service.search.forms import SearchForm
from appliance.service.search.index import Ids

MEASURES = ("mentions", "stories", "airtime")  # the last is in milliseconds
MOST_SEARCHES = 5
MOST_READ = 50_000  # stories: mentions are counted by reading each one that is found
USUAL_DAYS, MOST_EMPTY_DAYS = 30, 731

Period = tuple[date, date]  # its first and last days


@dataclass(frozen=True)
class Figures:
    """What one search finds in one row."""

    form: SearchForm
    values: dict[str, int]  # by measure
    shares: dict[str, float]  # of what all the searches find in the row
    narrowing: Mapping[str, str]

    @property
    def search(self) -> str | None:
        """The parameters of the search that gives just these. None by meaning, where narrowing finds others."""
        if self.narrowing and self.form.by_meaning:
            return None
        asked = {name: self.form.data.get(name) for name in self.form.fields if name != "cursor"}
        return urlencode({name: value for name, value in {**asked, **self.narrowing}.items() if value})


class Row(NamedTuple):
    figures: list[Figures]  # for each search
    period: Period | None = None
    channel: Channel | None = None


def searches(texts: Sequence[str], filters: Mapping[str, Any]) -> list[SearchForm]:
    """One for each text, with the same filters. Their mentions are sayings, so a strap does not count."""
    wanted = list(dict.fromkeys(filter(None, map(str.strip, texts)))) or [""]
    if len(wanted) > MOST_SEARCHES:
        raise ValidationError(_("Up to five searches can be compared."))
    return [SearchForm({**filters, "q": text, "only_said": "on"}) for text in wanted]


class Coverage:
    def __init__(self, forms: Sequence[SearchForm], with_mentions: bool = True) -> None:
        self.forms = forms
        self._ids = [results.find(form).ids for form in forms]
        self._weights = {
            "stories": list(map(np.ones_like, self._ids)),
            "airtime": list(map(index.durations, self._ids)),
        }
        self.has_mentions = with_mentions and sum(map(len, self._ids)) <= MOST_READ
        if self.has_mentions:
            self._weights["mentions"] = list(map(_mentions, forms, self._ids))
        edges = [int(id) // CHANNELS for ids in self._ids for id in (*ids[:1], *ids[-1:])]
        first, last = _period(forms[0], [clock.local(start).date() for start in edges])
        self.days = [first + timedelta(offset) for offset in range((last - first).days + 1)]

    def total(self) -> Row:
        (figures,) = self._tally(list(map(np.zeros_like, self._ids)), [{}])
        return Row(figures)

    def by_day(self) -> list[Row]:
        return self._over([(day, day) for day in self.days])

    def by_month(self) -> list[Row]:
        months = [list(days) for _month, days in groupby(self.days, lambda day: day.month)]
        return self._over([(days[0], days[-1]) for days in months])

    def by_channel(self) -> list[Row]:
        """Those on which something is found, with the most stories first."""
        numbers = np.unique(np.concatenate(self._ids) % CHANNELS)
        channels = list(Channel.objects.filter(pk__in=numbers.tolist()).order_by("pk"))
        places = [np.searchsorted(numbers, ids % CHANNELS) for ids in self._ids]
        tallies = self._tally(places, [{"channel": channel.name} for channel in channels])
        rows = [Row(figures, channel=channel) for figures, channel in zip(tallies, channels, strict=True)]
        return sorted(rows, key=lambda row: -sum(one.values["stories"] for one in row.figures))

    def _over(self, periods: list[Period]) -> list[Row]:
        starts = [clock.day(first)[0] for first, _last in periods[1:]]
        places = [np.searchsorted(starts, ids // CHANNELS, "right") for ids in self._ids]
        tallies = self._tally(places, [_within(self.forms[0], period) for period in periods])
        return [Row(figures, period) for figures, period in zip(tallies, periods, strict=True)]

    def _tally(self, places: Sequence[np.ndarray], narrowings: Sequence[Mapping[str, str]]) -> list[list[Figures]]:
        """`places` has, for each search, the row of each of its stories."""
        values, shares = {}, {}
        for measure, weights in self._weights.items():
            sums = np.array([np.bincount(*pair, len(narrowings)) for pair in zip(places, weights, strict=True)])
            values[measure] = sums.astype(int).tolist()
            shares[measure] = (sums / np.maximum(sums.sum(axis=0), 1)).tolist()

        def cell(tables: dict[str, Any], search: int, row: int) -> dict[str, Any]:
            return {measure: table[search][row] for measure, table in tables.items()}

        return [
            [Figures(form, cell(values, n, row), cell(shares, n, row), narrowing) for n, form in enumerate(self.forms)]
            for row, narrowing in enumerate(narrowings)
        ]


def download(coverage: Coverage) -> HttpResponse:
    """Each search in all, then on each channel, then on each day."""
    header = ["query", "by", "channel", "date", "mentions", "stories", "airtime_seconds"]
    header += [f"{measure}_share" for measure in MEASURES]
    lines = []
    for by, rows in {"total": [coverage.total()], "channel": coverage.by_channel(), "day": coverage.by_day()}.items():
        for row in rows:
            for one in row.figures:
                which = [one.form.cleaned_data["q"], by, row.channel and row.channel.name, row.period and row.period[0]]
                values = [one.values.get("mentions"), one.values["stories"], one.values["airtime"] / 1000]
                shares = [round(one.shares[measure], 4) if measure in one.shares else None for measure in MEASURES]
                lines.append([*which, *values, *shares])
    return spreadsheets.download("coverage", header, lines)


def trend(form: SearchForm) -> list[tuple[date, int, int]]:
    """Each day, with its stories and their airtime."""
    coverage = Coverage([form], with_mentions=False)
    values = [row.figures[0].values for row in coverage.by_day()]
    return [(day, one["stories"], one["airtime"]) for day, one in zip(coverage.days, values, strict=True)]


def _mentions(form: SearchForm, ids: Ids) -> Ids:
    counts = concordance.counts(form, ids.tolist())
    return np.array([counts.get(id, 0) for id in ids.tolist()], np.int64)


def _within(form: SearchForm, period: Period) -> dict[str, str]:
    """The filters for some days. A search that starts or ends within them keeps its own time."""
    (since, until), (first, last) = form.period, period
    narrower = {}
    if since is None or since < clock.day(first)[0]:
        narrower["since"] = first.isoformat()
    if until is None or until > clock.day(last)[1]:
        narrower["until"] = last.isoformat()
    return narrower


def _period(form: SearchForm, found: list[date]) -> Period:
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
