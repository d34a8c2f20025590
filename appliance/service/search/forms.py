"""A search as the page and the API both ask for it."""

from datetime import date

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from appliance.service import clock
from appliance.service.archive.models import ALL_IDS, Channel, IdRange, id_range
from appliance.service.search import filters, query, syntax
from appliance.service.search.query import Query


def cursor(request: HttpRequest) -> int | None:
    """Where a list of stories goes on from."""
    text = request.GET.get("cursor", "")
    return int(text) if text.isdecimal() and len(text) <= 18 else None


class SearchForm(forms.Form):
    q = forms.CharField(required=False, label=_("Search"))
    mode = forms.ChoiceField(
        required=False,
        label=_("Match"),
        choices=[
            ("", _("Words, or else meaning")),
            ("words", _("Words only")),
            ("meaning", _("Meaning, in any language")),
        ],
    )
    topic = forms.CharField(required=False, max_length=255, label=_("Topic"))
    name = forms.CharField(required=False, max_length=100, label=_("Person or organisation"))
    place = forms.CharField(required=False, max_length=100, label=_("Place"))
    speaker = forms.CharField(required=False, max_length=200, label=_("Speaker"))
    channel = forms.ModelChoiceField(
        Channel.objects, required=False, to_field_name="name", label=_("Channel"), empty_label=_("All channels")
    )
    since = forms.DateField(required=False, label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, label=_("To"), widget=forms.DateInput({"type": "date"}))
    cursor = forms.IntegerField(required=False, min_value=0, max_value=ALL_IDS[1])

    def clean_q(self) -> str:
        try:
            self.words = syntax.parse(self.cleaned_data["q"])
        except syntax.BadQuery as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["q"]

    def clean_topic(self) -> str:
        text = self.cleaned_data["topic"]
        if text and not filters.topic_ids(text):
            raise forms.ValidationError(_("No topic has that name. Choose one of the suggestions."))
        return text

    def clean_until(self) -> date | None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data["until"]
        if since and until and until < since:
            raise forms.ValidationError(_("The last day is before the first."))
        return until

    @property
    def subjects(self) -> Query:
        """The filters on what a story is about and who speaks in it."""
        ways = {"topic": filters.topic, "name": query.name, "place": filters.place, "speaker": query.speaker}
        return query.all_of(way(text) for field, way in ways.items() if (text := self.cleaned_data[field]))

    @property
    def filters(self) -> Query:
        channel = self.cleaned_data["channel"]
        return query.all_of([self.subjects, query.facet("channel", channel.name) if channel else query.EVERYTHING])

    @property
    def query(self) -> Query:
        return query.all_of([self.words, self.filters])

    @property
    def aired(self) -> IdRange:
        since, until = self.cleaned_data["since"], self.cleaned_data["until"]
        return id_range(since and clock.day(since)[0], until and clock.day(until)[1])

    @property
    def is_filtered(self) -> bool:
        return any(self.data.get(field) for field in self.fields if field not in ("q", "cursor"))
