"""Intervals of a channel's time, as people and programs ask for them."""

import re
from datetime import datetime
from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from appliance.service import clock
from appliance.service.accounts.models import User
from appliance.service.archive.models import Channel, Hold

LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")  # an offset's, which an address turns into a space


class InstantField(forms.DateTimeField):
    """In the reader's zone, unless it has an offset."""

    widget = forms.DateTimeInput({"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S")

    def clean(self, value: Any) -> int:
        moment: datetime = super().clean(LOST_PLUS.sub(r"\1+", value) if isinstance(value, str) else value)
        if not clock.EPOCH.year <= moment.year < clock.LAST_DAY.year:
            raise forms.ValidationError(self.error_messages["invalid"])
        return clock.instant(moment)


class IntervalForm(forms.Form):
    channel = forms.ModelChoiceField(Channel.objects.all(), to_field_name="name", empty_label=None, label=_("Channel"))
    since = InstantField(label=_("Start"))
    until = InstantField(label=_("End"))

    def clean(self) -> None:
        if not self.errors and self.interval[1] <= self.interval[0]:
            raise forms.ValidationError(_("The end must come after the start."))

    @property
    def interval(self) -> tuple[int, int]:
        return self.cleaned_data["since"], self.cleaned_data["until"]


class HoldForm(IntervalForm):
    reason = forms.CharField(max_length=300, label=_("Reason"))

    def clean(self) -> None:
        super().clean()
        if not self.errors and self.interval[1] - self.interval[0] > Hold.LONGEST_MS:
            raise forms.ValidationError(_("A hold can cover up to 31 days."))

    @transaction.atomic
    def save(self, editor: User) -> Hold:
        """Asking twice places one."""
        channel, (start, end) = self.cleaned_data["channel"], self.interval
        channel.lock()
        same = {"channel": channel, "start": start, "end": end, "reason": self.cleaned_data["reason"], "released": None}
        return Hold.objects.filter(**same).first() or Hold.objects.create(editor=editor, **same)
