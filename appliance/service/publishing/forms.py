"""Intervals of a channel's time, as people and programs ask for them."""

import re
from datetime import datetime
from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from appliance.intervals import length
from appliance.service import clock
from appliance.service.accounts.forms import TeamField
from appliance.service.accounts.models import Team, User
from appliance.service.archive.models import Channel, Clip, Hold
from appliance.service.archive.permissions import Visitor
from appliance.service.publishing import media

MOST_CLIPS = 1000  # of one user
CHANNEL_TIME = re.compile("[0-9]{12,13}")
LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")  # an offset's, which an address turns into a space


class InstantField(forms.DateTimeField):
    """In the reader's zone, unless it has an offset. Players and links give channel time, which is never ambiguous."""

    widget = forms.DateTimeInput({"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S")

    def __init__(self, is_end: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self._rounding = clock.SECOND - 1 if is_end else 0  # the whole seconds that are shown cover the interval

    def prepare_value(self, value: Any) -> Any:
        if CHANNEL_TIME.fullmatch(str(value)):
            value = clock.local(int(value) + self._rounding)
        return super().prepare_value(value)

    def clean(self, value: Any) -> int:
        if CHANNEL_TIME.fullmatch(str(value)):
            return int(value)
        moment: datetime = super().clean(LOST_PLUS.sub(r"\1+", value) if isinstance(value, str) else value)
        if not clock.EPOCH.year <= moment.year < clock.LAST_DAY.year:
            raise forms.ValidationError(self.error_messages["invalid"])
        return clock.instant(moment)


class IntervalForm(forms.Form):
    channel = forms.ModelChoiceField(Channel.objects.all(), to_field_name="name", empty_label=None, label=_("Channel"))
    since = InstantField(label=_("Start"))
    until = InstantField(is_end=True, label=_("End"))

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


class ClipForm(IntervalForm):
    title = forms.CharField(max_length=200, required=False, label=_("Title"))

    def __init__(self, data: Any, owner: User) -> None:
        super().__init__(data)
        self.owner = owner
        self.fields["team"] = TeamField(owner)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        channel, (start, end) = self.cleaned_data["channel"], self.interval
        _check_team(self.cleaned_data["team"], channel)
        if not clock.SECOND // 2 <= end - start <= Clip.LONGEST_MS:
            raise forms.ValidationError(_("A clip lasts from half a second to 30 minutes."))
        if length(media.gaps(channel, start, end)) == end - start:
            raise forms.ValidationError(_("Nothing was recorded between those times, or it is no longer kept."))
        if media.is_to_come(channel, end):
            raise forms.ValidationError(_("Its end has not been recorded yet."))
        if Visitor(self.owner, channel).hidden(start, end):
            raise forms.ValidationError(_("Part of it has been withdrawn."))
        if Clip.objects.filter(owner=self.owner, in_report=False).count() >= MOST_CLIPS:
            raise forms.ValidationError(_("You have 1000 clips. Delete some first."))

    @transaction.atomic
    def save(self) -> Clip:
        """Asking twice makes one."""
        channel, (start, end) = self.cleaned_data["channel"], self.interval
        channel.lock()
        same = {
            "owner": self.owner,
            "team": self.cleaned_data["team"],
            "channel": channel,
            "start": start,
            "end": end,
            "title": self.cleaned_data["title"],
        }
        return Clip.objects.filter(in_report=False, **same).first() or Clip.objects.create(**same)


class ClipTeamForm(forms.Form):
    def __init__(self, data: Any, clip: Clip, user: User) -> None:
        super().__init__(data, initial={"team": clip.team_id})
        self.clip, self.user = clip, user
        self.fields["team"] = TeamField(user)

    def clean_team(self) -> Team | None:
        _check_team(self.cleaned_data["team"], self.clip.channel)
        return self.cleaned_data["team"]

    def save(self) -> Clip:
        self.clip.hand_to(self.cleaned_data["team"], self.user)
        self.clip.save(update_fields=["team", "owner"])
        return self.clip


def _check_team(team: Team | None, channel: Channel) -> None:
    if team and not team.may_see(channel.name):
        raise forms.ValidationError(_("That team does not see this channel."))


class LinkForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=90, initial=7, label=_("Days until it expires"))
