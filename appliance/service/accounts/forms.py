import functools
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts import throttle
from appliance.service.accounts.models import User
from appliance.service.alerts import webhooks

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


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("The address or the password is wrong, or the account has not been approved."),
    }

    def clean(self) -> dict[str, Any]:
        attempts = [
            (throttle.PASSWORDS_A_CLIENT, self.request and self.request.META["REMOTE_ADDR"]),
            (throttle.PASSWORDS_AN_ACCOUNT, self.cleaned_data.get("username", "").lower()),
        ]
        if not all(limit.allows(who) for limit, who in attempts):
            raise forms.ValidationError(TOO_MANY, code="throttled")
        data = super().clean()
        for limit, who in attempts:
            limit.forgive(who)
        return data


class SettingsForm(forms.ModelForm):
    language = forms.ChoiceField(
        required=False, label=_("Language"), choices=[("", _("The browser's")), *settings.LANGUAGES]
    )
    zone = forms.ChoiceField(
        required=False,
        label=_("Time zone"),
        choices=lambda: [("", _("The site's")), *((zone, zone) for zone in zones())],
    )
    digest_hour = forms.TypedChoiceField(
        coerce=int, label=_("Hour of the daily digest"), choices=[(hour, f"{hour:02}:00") for hour in range(24)]
    )
    webhook = forms.URLField(
        required=False,
        max_length=500,
        assume_scheme="https",
        label=_("Webhook address"),
        help_text=_("Each alert is also posted here as signed JSON."),
        validators=[URLValidator(["http", "https"])],
    )

    class Meta:
        model = User
        fields = ["language", "zone", "wants_mail", "digest_hour", "webhook"]

    def clean_webhook(self) -> str:
        """A name is checked on each call, since what it stands for can change."""
        address = self.cleaned_data["webhook"]
        name = urlsplit(address).hostname or ""
        with suppress(ValueError):
            if not webhooks.is_allowed(ip_address("127.0.0.1" if name == "localhost" else name)):
                raise forms.ValidationError(_("That is a private address, which the operator has not allowed."))
        return address

    def save(self, commit: bool = True) -> User:
        """These fields alone, lest it undo a suspension made in the same moment."""
        self.instance.save(update_fields=self.Meta.fields)
        return self.instance
