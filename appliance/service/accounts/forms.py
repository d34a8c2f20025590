import functools
import re
from collections.abc import Mapping
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.core.validators import validate_email
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts import throttle
from appliance.service.accounts.models import Role, Team, User
from appliance.service.setup import host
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


def pasted_addresses(text: str) -> list[str]:
    """Each once, from a spreadsheet's column or a mail program's `Sá, Ana <ana@example.org>; rui@example.org`."""
    found: list[str] = []
    for word in re.findall(r'"[^"\n]*"|<[^<>]*>|[;\n]|[^\s,;<]+', text.lower()):
        if word.startswith("<"):  # what stands before it is a name
            while found and found[-1] not in ";\n" and ("@" not in found[-1] or found[-1].startswith('"')):
                found.pop()
        found.append(word.strip("<> ").removeprefix("mailto:") or word)
    addresses = list(dict.fromkeys(word for word in found if word not in ";\n"))
    for address in addresses:
        if not is_address(address):
            raise not_an_address(address)
    return addresses


def is_address(text: str) -> bool:
    try:
        validate_email(text)
    except forms.ValidationError:
        return False
    return len(text) <= 254


def not_an_address(text: str) -> forms.ValidationError:
    return forms.ValidationError(_("“%(text)s” is not an email address.") % {"text": text[:100]})


class RoleForm(Versioned, forms.Form):
    role = forms.ChoiceField(required=False, choices=Role.choices)


class TeamField(forms.ModelChoiceField):
    """With whom something is shared. It is hidden from those who are in no team."""

    def __init__(self, user: User) -> None:
        teams = Team.objects.filter(members=user)
        super().__init__(teams, required=False, label=_("Shared with"), empty_label=_("Nobody: only mine"))
        if not teams.exists():
            self.widget = forms.HiddenInput()


class TeamForm(Versioned, forms.Form):
    name = forms.CharField(max_length=100, label=_("Name"))
    sees = forms.ChoiceField(
        choices=[("some", _("Only the channels ticked below")), ("all", _("All channels, new ones too"))],
        label=_("It sees"),
        widget=forms.RadioSelect,
    )
    channels = forms.MultipleChoiceField(required=False, label=_("Channels"), widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, team: Team, titles: Mapping[str, str]) -> None:
        """`titles` are those of the site's channels, by name."""
        sees = "some" if team.limited or not team.pk else "all"
        super().__init__(data, initial={"name": team.name, "sees": sees, "channels": sorted(team.channels)})
        self.team = team
        choices = {name: name for name in team.channels} | dict(titles)
        self.fields["channels"].choices = sorted(choices.items())  # type: ignore[attr-defined]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        provider = host().access.openid
        is_tied = provider and self.team in map(Team.named, provider.teams.values())
        if is_tied and Team.named(name) != self.team:
            raise forms.ValidationError(_("The provider's groups are tied to this name, in the settings file."))
        if Team.named(name) not in (None, self.team):
            raise forms.ValidationError(_("There is already a team of that name."))
        return name

    def clean(self) -> None:
        if self.cleaned_data.get("sees") == "all" and self.cleaned_data.get("channels"):
            self.add_error("channels", _("A team that sees all channels needs none ticked."))

    def save(self) -> Team:
        team, given = self.team, self.cleaned_data
        team.name, team.limited, team.channels = given["name"], given["sees"] == "some", sorted(given["channels"])
        team.save()
        return team


class MembersForm(forms.Form):
    members = forms.CharField(
        max_length=20_000,
        label=_("Add members"),
        help_text=_("The email addresses of their accounts, which may still be waiting for approval."),
        widget=forms.Textarea({"rows": 2}),
    )

    def clean_members(self) -> list[User]:
        """As typed, or as pasted from a mail program or a spreadsheet, with names between them."""
        found = [word for word in re.split(r'[\s,;:<>()"]', self.cleaned_data["members"].lower()) if "@" in word]
        addresses = {address.strip("'.") for address in found} or {self.cleaned_data["members"][:100]}
        users = User.objects.filter(verified=True).in_bulk(addresses, field_name="email")
        if unknown := sorted(addresses - users.keys()):
            raise forms.ValidationError(_("These have no account: %(names)s.") % {"names": ", ".join(unknown[:20])})
        return list(users.values())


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
