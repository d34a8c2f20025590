"""How a subscriber is alerted, as the page and the API both set it."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts.forms import zones
from appliance.service.accounts.models import User
from appliance.service.alerts import triggers, webhooks
from appliance.service.versioned import Versioned


class SettingsForm(Versioned, forms.ModelForm):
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
        triggers.move_digests(self.instance)
        return self.instance
