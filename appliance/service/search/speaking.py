"""Speaking time by person, group or gender. Withdrawn stories do not count."""

import functools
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
from appliance.service.archive.models import Channel, Speaker, Story, Turn
from appliance.service.directory.models import Record
from appliance.service.search.forms import DayOrTime, period

USUAL_PERIOD = timedelta(days=7)
LONGEST_PERIOD_MS = 400 * clock.DAY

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
        Channel.objects, required=False, to_field_name="name", label=_("Channels"), widget=forms.CheckboxSelectMultiple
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


class _Counted(NamedTuple):
    voice: Voice
    name: str | None
    ms: int
    confirmed: bool


def shares(form: SpeakingForm) -> list[Share]:
    """The longest first, and the unidentified last."""
    spoken: Counter[str | None] = Counter()
    unconfirmed: Counter[str | None] = Counter()
    for channel in form.channels:
        for counted in _counted(form, channel):
            spoken[counted.name] += counted.ms
            unconfirmed[counted.name] += counted.ms if counted.name and not counted.confirmed else 0
    total = spoken.total()
    found = [Share(name, ms, unconfirmed[name], ms / total) for name, ms in spoken.items()]
    return sorted(found, key=lambda share: (share.name is None, -share.ms, share.name))


def turns(form: SpeakingForm, name: str | None) -> Iterator[tuple[Channel, int, int]]:
    """What one figure counts, channel by channel and in order."""
    start, end = form.interval
    for channel in form.channels:
        voices = {counted.voice for counted in _counted(form, channel) if counted.name == name}
        withdrawn = _withdrawn(channel, start, end)
        rows = Turn.during(channel, start, end).filter(speaker__in={label for _, label in voices})
        for run, label, since, until in rows.values_list("run", "speaker", "start", "end").iterator():
            if (run, label) in voices:
                yield from ((channel, *span) for span in intervals.gaps(withdrawn, max(since, start), min(until, end)))


def _counted(form: SpeakingForm, channel: Channel) -> Iterator[_Counted]:
    start, end = form.interval
    spoken = _spoken(channel, start, end)
    for span in _withdrawn(channel, start, end):
        spoken -= _spoken(channel, *span)
    runs = Turn.during(channel, start, end).order_by().values("run")
    rows = Speaker.objects.defer("voiceprint").filter(channel=channel, run__in=runs)
    speakers = {(row.run, row.label): row for row in rows}
    listed = functools.cache(Record.named)
    for voice, ms in (+spoken).items():
        row = speakers.get(voice)
        said = transcripts.as_said(row) if row else None
        if not (row and said):
            yield _Counted(voice, None, ms, False)
        elif form.cleaned_data["by"] == "gender":
            yield _Counted(voice, said.gender, ms, bool(row.corrected.get("gender")))
        else:
            name = _heading(listed(said.name) if said.name else None, said.name, form.cleaned_data["by"])
            yield _Counted(voice, name, ms, bool(row.corrected.get("name")))


def _heading(record: Record | None, name: str | None, by: str) -> str | None:
    """The directory joins a person's aliases, and knows their group."""
    if by == "group":
        return (record.group or None) if record else None
    return record.name if record else name


def _spoken(channel: Channel, start: int, end: int) -> Counter[Voice]:
    rows = Turn.during(channel, start, end).order_by().values_list("run", "speaker")
    totals = rows.annotate(ms=Sum(Least("end", end) - Greatest("start", start), output_field=BigIntegerField()))
    return Counter({(run, label): int(ms) for run, label, ms in totals})


def _withdrawn(channel: Channel, start: int, end: int) -> list[intervals.Span]:
    spans = Story.during(channel, start, end).filter(withdrawn=True).values_list("start", "end")
    return intervals.within(spans, start, end)
