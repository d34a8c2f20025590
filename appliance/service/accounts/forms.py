import functools
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts import throttle
from appliance.service.accounts.models import Role, Team, User
from appliance.service.versioned import Versioned

TOO_MANY = _("Too many attempts. Wait a few minutes and try again.")


@functools.cache
def zones() -> list[str]:
    return sorted(available_timezones() - {"Factory", "localtime"})


class AddressForm(forms.Form):
    email = forms.EmailField(
        max_length=254, label=_("Email address"), widget=forms.EmailInput({"autocomplete": "email"})
    )
    zone = forms.CharField(required=False, widget=forms.HiddenInput({"data-zone": ""}))  # the browser's

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()

    def clean_zone(self) -> str:
        return self.cleaned_data["zone"] if self.cleaned_data["zone"] in zones() else ""


class RoleForm(Versioned, forms.Form):
    role = forms.ChoiceField(required=False, choices=Role.choices)


class TeamField(forms.ModelChoiceField):
    """With whom something is shared. It is hidden from those who are in no team."""

    def __init__(self, user: User) -> None:
        teams = Team.objects.filter(members=user)
        super().__init__(teams, required=False, label=_("Shared with"), empty_label=_("Nobody: only mine"))
        if not teams.exists():
            self.widget = forms.HiddenInput()


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("The address or the password is wrong, or the account has not been approved."),
    }

    def clean(self) -> dict[str, Any]:
        email = self.cleaned_data.get("username", "").lower()
        attempts = [
            (throttle.PASSWORDS_A_CLIENT, self.request and self.request.META["REMOTE_ADDR"]),
            (throttle.PASSWORDS_AN_ACCOUNT, throttle.guesser(self.request, email)),
        ]
        if not all(limit.allows(who) for limit, who in attempts):
            raise forms.ValidationError(TOO_MANY, code="throttled")
        data = super().clean()
        for limit, who in attempts:
            limit.forgive(who)
        return data
