"""Speaking time by person, group or gender. Withdrawn stories do not count."""

import functools
import heapq
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django import forms
from django.db.models import BigIntegerField, Sum
from django.db.models.functions import Greatest, Least
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appliance import intervals
from appliance.service import clock
from appliance.service.archive import transcripts
from appliance.service.archive.attributions import Attributions
from appliance.service.archive.models import Channel, Correction, Speaker, Story, Turn
from appliance.service.directory.models import Record
from appliance.service.search.forms import DayOrTime, period
from appliance.service.setup import host

USUAL_PERIOD = timedelta(days=7)
LONGEST_PERIOD_MS = 400 * clock.DAY
COLUMNS = ("start", "end", "run", "speaker")

Row = tuple[int, int, str, str]
Voice = tuple[str, str]  # a run of the pipeline, and a speaker's label within it


class SpeakingForm(forms.Form):
    by = forms.ChoiceField(
        required=False,
        label=_("Count by"),
        choices=[("person", _("Person")), ("group", _("Group")), ("gender", _("Gender"))],
    )
    since = DayOrTime(required=False, label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = DayOrTime(required=False, label=_("To"), widget=forms.DateInput({"type": "date"}))
    channel = forms.ModelMultipleChoiceField(
        Channel.objects,
        required=False,
        to_field_name="name",
        label=_("Channels"),
        help_text=_("With none ticked, all are counted."),
        widget=forms.CheckboxSelectMultiple,
    )

    def clean(self) -> None:
        start, end = self.interval
        if end <= start:
            self.add_error("until", _("The last day is before the first."))
        elif end - start > LONGEST_PERIOD_MS:
            self.add_error("until", _("Choose a period of at most 400 days."))

    @functools.cached_property
    def interval(self) -> intervals.Span:
        """By default up to the end of today, and a week long."""
        start, end = period(self.cleaned_data.get("since"), self.cleaned_data.get("until"))
        end = clock.day(timezone.localdate())[1] if end is None else end
        return clock.instant(clock.local(end) - USUAL_PERIOD) if start is None else start, end

    @property
    def channels(self) -> list[Channel]:
        return list(self.cleaned_data["channel"] or Channel.objects.all())


class Share(NamedTuple):
    name: str | None  # None for the unidentified
    ms: int
    unconfirmed_ms: int  # of it, under a name or gender that no editor has given
    share: float


class Spoken(NamedTuple):
    """A turn, or the part of one that a figure counts."""

    channel: Channel
    start: int
    end: int
    confirmed: bool


class _Heading(NamedTuple):
    name: str | None
    confirmed: bool


def shares(form: SpeakingForm) -> list[Share]:
    """The longest first, and the unidentified last."""
    spoken: Counter[str | None] = Counter()
    unconfirmed: Counter[str | None] = Counter()
    for channel in form.channels:
        for heading, ms in _Tally(form, channel).totals().items():
            spoken[heading.name] += ms
            unconfirmed[heading.name] += ms if heading.name and not heading.confirmed else 0
    total = spoken.total()
    found = [Share(name, ms, unconfirmed[name], ms / total) for name, ms in spoken.items()]
    return sorted(found, key=lambda share: (share.name is None, -share.ms, share.name))


def turns(form: SpeakingForm, name: str | None, only_unconfirmed: bool = False) -> Iterator[Spoken]:
    """What one figure counts, channel by channel and in order."""
    for channel in form.channels:
        for start, end, heading in _Tally(form, channel).turns(name):
            if not (only_unconfirmed and heading.confirmed):
                yield Spoken(channel, start, end, heading.confirmed)


class _Tally:
    """Of one channel. The database sums the turns by voice, and the few that editors have touched are read singly."""

    def __init__(self, form: SpeakingForm, channel: Channel) -> None:
        self.by = form.cleaned_data["by"]
        self.start, self.end = start, end = form.interval
        self.rows = Turn.during(channel, start, end)
        self.attributions = Attributions(Correction.in_force(channel, start, end).filter(kind=Correction.Kind.TURN))
        withdrawn = list(Story.during(channel, start, end).filter(withdrawn=True).values_list("start", "end"))
        self.withdrawn = intervals.merge(withdrawn)
        spans = intervals.merge([*withdrawn, *intervals.spans_of(self.attributions.rows)])
        self.touched: set[Row] = set()
        for at in range(0, len(spans), transcripts.AT_ONCE):
            near = Turn.during_any((channel.pk, *span) for span in spans[at : at + transcripts.AT_ONCE])
            self.touched.update(near.filter(start__lt=end, end__gt=start).values_list(*COLUMNS))
        runs = self.rows.order_by().values("run")
        rows = Speaker.objects.defer("voiceprint").filter(channel=channel, run__in=runs)
        self.speakers = {(row.run, row.label): row for row in rows}
        self._listed = functools.cache(Record.named)
        self._heading = functools.cache(self._find_heading)

    def totals(self) -> Counter[_Heading]:
        length = Sum(Least("end", self.end) - Greatest("start", self.start), output_field=BigIntegerField())
        totals: Counter[_Heading] = Counter()
        for run, label, ms in self.rows.order_by().values_list("run", "speaker").annotate(ms=length):
            totals[self._heading((run, label))] += int(ms)
        for row in self.touched:
            totals[self._heading(row[2:])] -= min(row[1], self.end) - max(row[0], self.start)
            for start, end, heading in self._parts(row):
                totals[heading] += end - start
        return +totals

    def turns(self, name: str | None) -> Iterator[tuple[int, int, _Heading]]:
        labels = {voice[1] for voice in self.speakers if self._heading(voice).name == name}
        rows = self.rows.filter(speaker__in=labels) if name else self.rows
        untouched = (row for row in rows.values_list(*COLUMNS).iterator() if row not in self.touched)
        for row in heapq.merge(untouched, sorted(self.touched)):
            yield from (part for part in self._parts(row) if part[2].name == name)

    def _parts(self, row: Row) -> Iterator[tuple[int, int, _Heading]]:
        for start, end, said in self.attributions.cut(*row[:2]):
            heading = self._heading(row[2:], **said)
            for span in intervals.within([(start, end)], self.start, self.end):
                yield from ((*shown, heading) for shown in intervals.gaps(self.withdrawn, *span))

    def _find_heading(self, voice: Voice, **said: str) -> _Heading:
        field = "gender" if self.by == "gender" else "name"
        row = self.speakers.get(voice)
        value = said.get(field, row and getattr(transcripts.as_said(row), field))
        if not value or (field == "gender" and not host().gender):
            return _Heading(None, False)
        confirmed = bool(field in said or (row and row.corrected.get(field)))
        record = self._listed(value) if field == "name" else None  # the directory joins aliases, and knows groups
        if self.by == "group":
            return _Heading((record and record.group) or None, confirmed)
        return _Heading(record.name if record else value, confirmed)
