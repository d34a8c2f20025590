"""How a subscriber is alerted and where a profile's alerts go, as the pages and the API both set them."""

import os
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from urllib3.util import parse_url

from appliance.service import threads
from appliance.service.accounts.forms import TOO_MANY, not_an_address, pasted_addresses, zones
from appliance.service.accounts.models import User
from appliance.service.accounts.throttle import Limit
from appliance.service.alerts import sender, triggers, webhooks
from appliance.service.alerts.destinations import folder
from appliance.service.alerts.models import Delivery, Destination
from appliance.service.profiles.models import Profile
from appliance.service.setup import host
from appliance.service.versioned import Versioned

Kind = Destination.Kind
MOST_DESTINATIONS = 200
INVITATIONS_AN_ADDRESS = Limit("invitation", 5, minutes=60)
INVITATIONS_A_USER = Limit("invitation from", 400, minutes=60)
TESTS_A_USER = Limit("test", 20, minutes=5)
HOURS = [(hour, f"{hour:02}:00") for hour in range(24)]
ADDRESSES: dict[str, tuple[Any, Any]] = {
    Kind.MAIL: (_("Email addresses"), _("One or several. Each is asked to confirm first, and can unsubscribe.")),
    Kind.SLACK: (_("Webhook address"), _("From Incoming Webhooks in your Slack app. It is not shown again.")),
    Kind.TEAMS: (
        _("Webhook address"),
        _("From a workflow in Teams that posts webhook alerts to a channel. It is not shown again."),
    ),
    Kind.WEBHOOK: (_("Webhook address"), _("Each alert is posted here as signed JSON. It is not shown again.")),
    Kind.FOLDER: (_("Folder"), _("It gets each story's clip and its EBUCore, ten minutes after the story ends.")),
}


class SettingsForm(Versioned, forms.ModelForm):
    language = forms.ChoiceField(
        required=False, label=_("Language"), choices=[("", _("The browser's")), *settings.LANGUAGES]
    )
    zone = forms.ChoiceField(
        required=False,
        label=_("Time zone"),
        choices=lambda: [("", _("The site's")), *((zone, zone) for zone in zones())],
    )
    digest_hour = forms.TypedChoiceField(coerce=int, label=_("Hour of the daily digest"), choices=HOURS)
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
        return _not_private(self.cleaned_data["webhook"])

    def save(self, commit: bool = True) -> User:
        """These fields alone, lest it undo a suspension made in the same moment."""
        self.instance.save(update_fields=self.Meta.fields)
        triggers.move_digests(self.instance)
        return self.instance


class DestinationForm(Versioned, forms.ModelForm):
    """What can be changed of one. Only mail has a schedule."""

    schedule = forms.ChoiceField(label=_("How often"), choices=Destination.Schedule)
    hour = forms.TypedChoiceField(coerce=int, label=_("Hour of a daily or weekly digest"), choices=HOURS)
    language = forms.ChoiceField(
        required=False, label=_("Language"), choices=[("", _("The site's")), *settings.LANGUAGES]
    )

    class Meta:
        model = Destination
        fields = ["schedule", "hour", "language"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.kind != Kind.MAIL:
            del self.fields["schedule"], self.fields["hour"]

    def save(self, commit: bool = True) -> Destination:
        """These fields alone, lest it undo an unsubscription. A digest that is waiting follows them."""
        self.instance.save(update_fields=self.Meta.fields)
        now = timezone.now()
        waiting = Delivery.objects.filter(destination=self.instance, way=Delivery.Way.DIGEST, due__gt=now, attempts=0)
        waiting.update(due=self.instance.next_due(now))
        return self.instance


class NewDestinationForm(DestinationForm):
    """One destination, or for mail, one for each address in a list."""

    address = forms.CharField()
    field_order = ["address"]

    def __init__(self, data: Any, profile: Profile, kind: str, user: User) -> None:
        instance = Destination(
            profile=profile, kind=kind, zone=user.zone, language=user.language, hour=user.digest_hour
        )
        super().__init__(data, instance=instance)
        self.user = user
        label, help_text = ADDRESSES[kind]
        if kind == Kind.MAIL:
            field = forms.CharField(max_length=20_000, widget=forms.Textarea({"rows": 2}))
        elif kind == Kind.FOLDER:
            field = forms.CharField(max_length=1000, initial=next(iter(host().drop_folders), ""))
        else:
            field = forms.URLField(max_length=2000, assume_scheme="https", validators=[URLValidator(["http", "https"])])
            field.widget.attrs["autocomplete"] = "off"
        field.label, field.help_text = label, help_text
        self.fields["address"] = field

    def seen(self) -> str:
        return ""  # nobody else has a copy of what is new

    def clean_address(self) -> list[str]:
        checks = {Kind.MAIL: self._mailboxes, Kind.FOLDER: self._folder}
        addresses = checks.get(self.instance.kind, self._webhook)(self.cleaned_data["address"])
        known = list(Destination.objects.filter(profile=self.instance.profile).values_list("address", flat=True))
        new = [address for address in addresses if address not in known]
        if not new:
            raise forms.ValidationError(_("This profile has that destination already."))
        if len(known) + len(new) > MOST_DESTINATIONS:
            raise forms.ValidationError(_("A profile has at most 200 destinations."))
        return new

    @transaction.atomic
    def add(self) -> list[Destination]:
        """Raises ValidationError, and adds none, if too many people have been asked to confirm."""
        shared = {name: getattr(self.instance, name) for name in ("profile", "kind", "zone", *self.Meta.fields)}
        by_mail = self.instance.kind == Kind.MAIL
        consent = Destination.Consent.ASKED if by_mail else Destination.Consent.GIVEN
        added = [
            Destination.objects.create(address=one, consent=consent, **shared) for one in self.cleaned_data["address"]
        ]
        for destination in added if by_mail else ():
            _count_invitation(destination, self.user)
            Delivery.objects.create(destination=destination, way=Delivery.Way.MAIL)
        return added

    def _mailboxes(self, text: str) -> list[str]:
        if not (addresses := pasted_addresses(text)):
            raise not_an_address(text)
        for address in addresses:
            if Destination(profile=self.instance.profile, kind=Kind.MAIL, address=address).is_barred:
                reason = _("%(address)s is outside the house. Only a team's profile can mail it.")
                raise forms.ValidationError(reason % {"address": address})
        return addresses

    def _folder(self, address: str) -> list[str]:
        if not self.user.is_editor:
            raise forms.ValidationError(_("Only an editor can add a folder."))
        if not folder.root_of(address):
            raise forms.ValidationError(gettext(folder.NOT_ALLOWED))
        return [os.path.normpath(address)]

    def _webhook(self, address: str) -> list[str]:
        parts = urlsplit(_not_private(address))
        try:
            parse_url(address)
        except ValueError:  # at a call, its message would show the whole address
            raise forms.ValidationError(URLValidator.message) from None
        if parts.username is not None:
            raise forms.ValidationError(_("Leave the name and password out of the address."))
        if self.instance.kind != Kind.WEBHOOK and parts.scheme != "https":
            ip = _ip(address)
            if not ip or ip.is_global:  # a relay on the house's own network may do without
                raise forms.ValidationError(_("That address is a secret, so it has to start with https."))
        return [address]


def try_out(destination: Destination, user: User) -> str:
    """The test button, which asks again whoever has not confirmed. Returns why it failed, if it did."""
    if destination.consent == Destination.Consent.WITHDRAWN or destination.is_barred:
        raise forms.ValidationError(_("This address gets no mail."))
    if destination.kind == Kind.MAIL:
        _count_invitation(destination, user)
    if not TESTS_A_USER.allows(user.pk):
        raise forms.ValidationError(TOO_MANY)
    with threads.pool.aside():
        return sender.send_test(destination)


def _count_invitation(destination: Destination, user: User) -> None:
    if not (INVITATIONS_AN_ADDRESS.allows(destination.address) and INVITATIONS_A_USER.allows(user.pk)):
        reason = _("Too many messages for now, at %(address)s. Try again in an hour.")
        raise forms.ValidationError(reason % {"address": destination.address})


def _not_private(address: str) -> str:
    """A name is checked on each call, since what it stands for can change."""
    if (ip := _ip(address)) and not webhooks.is_allowed(ip):
        raise forms.ValidationError(gettext(webhooks.PRIVATE))
    return address


def _ip(address: str) -> IPv4Address | IPv6Address | None:
    name = urlsplit(address).hostname or ""
    with suppress(ValueError):
        return ip_address("127.0.0.1" if name == "localhost" else name)
    return None
