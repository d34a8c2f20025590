"""A search as the page and the API both ask for it."""

import functools
import re
from datetime import date, datetime
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appliance.service import clock
from appliance.service.archive.models import ALL_IDS, Channel, IdRange, id_range
from appliance.service.search import filters, query, syntax
from appliance.service.search.query import Query


def cursor(request: HttpRequest) -> int | None:
    """Where a list of stories goes on from."""
    text = request.GET.get("cursor", "")
    return int(text) if text.isdecimal() and len(text) <= 18 else None


class DayOrTime(forms.DateField):
    """A day, or a time in ISO 8601, which is in the reader's zone unless it has an offset."""

    def to_python(self, value: Any) -> date | None:
        if not (isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d[Tt ]\d", value)):
            return super().to_python(value)
        try:
            moment = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (?=\d)", r"\1+", value.upper()))  # + in a URL
        except ValueError as error:
            raise forms.ValidationError(self.error_messages["invalid"]) from error
        return moment if moment.tzinfo else timezone.make_aware(moment)


class SearchForm(forms.Form):
    q = forms.CharField(required=False, label=_("Search"))
    mode = forms.ChoiceField(
        required=False, label=_("Match"), choices=[("words", _("Words")), ("meaning", _("Meaning, in any language"))]
    )
    topic = forms.CharField(required=False, max_length=255, label=_("Topic"))
    name = forms.CharField(required=False, max_length=100, label=_("Person or organisation"))
    place = forms.CharField(required=False, max_length=100, label=_("Place"))
    speaker = forms.CharField(required=False, max_length=200, label=_("Speaker"))
    channel = forms.ModelChoiceField(
        Channel.objects, required=False, to_field_name="name", label=_("Channel"), empty_label=_("All channels")
    )
    programme = forms.CharField(required=False, max_length=300, label=_("Programme"))
    since = DayOrTime(required=False, label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = DayOrTime(required=False, label=_("To"), widget=forms.DateInput({"type": "date"}))
    after = forms.TimeField(required=False, label=_("Time of day, from"), widget=forms.TimeInput({"type": "time"}))
    before = forms.TimeField(required=False, label=_("Time of day, to"), widget=forms.TimeInput({"type": "time"}))
    only_sure = forms.BooleanField(required=False, label=_("Leave out possible mentions"))
    only_said = forms.BooleanField(required=False)  # it leaves text on screen out of a list of mentions
    sort = forms.ChoiceField(
        required=False, choices=[("newest", _("Newest")), ("oldest", _("Oldest")), ("relevance", _("Relevance"))]
    )
    cursor = forms.IntegerField(required=False, min_value=0, max_value=ALL_IDS[1])

    def clean_q(self) -> str:
        recording = filters.house_id(self.cleaned_data["q"])
        try:
            self.words = query.any_of([syntax.parse(self.cleaned_data["q"]), recording])
        except syntax.BadQuery as error:
            if recording == query.NOTHING:
                raise forms.ValidationError(str(error)) from error
            self.words = recording
        return self.cleaned_data["q"]

    def clean_topic(self) -> str:
        text = self.cleaned_data["topic"]
        if text and not filters.topic_ids(text):
            raise forms.ValidationError(_("No topic has that name. Choose one of the suggestions."))
        return text

    def clean(self) -> None:
        first, last = self.period
        if first is not None and last is not None and last <= first:
            self.add_error("until", _("The last day is before the first."))

    @property
    def filters(self) -> Query:
        """Those that the index knows."""
        ways = {"topic": filters.topic, "name": filters.name, "place": filters.place, "speaker": filters.speaker}
        parts = [way(text) for field, way in ways.items() if (text := self.cleaned_data[field])]
        if channel := self.cleaned_data["channel"]:
            parts.append(query.facet("channel", channel.name))
        return self._as_sure_as_asked(query.all_of(parts))

    @functools.cached_property
    def query(self) -> Query:
        return query.all_of([self._as_sure_as_asked(self.words), self.filters])

    @property
    def period(self) -> tuple[int | None, int | None]:
        return period(self.cleaned_data.get("since"), self.cleaned_data.get("until"))

    @property
    def aired(self) -> IdRange:
        return id_range(*self.period)

    @property
    def by_meaning(self) -> bool:
        return self.cleaned_data["mode"] == "meaning" and bool(syntax.wanted_words(self.cleaned_data["q"]))

    @property
    def order(self) -> str:
        return self.cleaned_data["sort"] or ("relevance" if self.by_meaning else "newest")

    @property
    def is_filtered(self) -> bool:
        others = ("q", "cursor", "sort", "mode", "only_said")
        return any(self.data.get(field) for field in self.fields if field not in others)

    @property
    def fits_a_profile(self) -> bool:
        """A profile cannot ask for these, and would alert more widely than the search."""
        narrowed = any(self.data.get(field) for field in ("speaker", "programme", "after", "before"))
        return bool(self.data.get("q") or self.is_filtered) and not narrowed and self.data.get("mode") != "meaning"

    def _as_sure_as_asked(self, tree: Query) -> Query:
        return query.certain(tree) if self.cleaned_data["only_sure"] else tree


def period(since: date | None, until: date | None) -> tuple[int | None, int | None]:
    """A last day is included, and a last time is not."""
    return _instant(since, 0), _instant(until, 1)


def _instant(when: date | None, edge: int) -> int | None:
    return clock.instant(when) if isinstance(when, datetime) else clock.day(when)[edge] if when else None
