"""A profile as the page and the API both give it."""

from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts.forms import TeamField
from appliance.service.accounts.models import User
from appliance.service.archive import thesaurus
from appliance.service.archive.models import Channel
from appliance.service.channels import versions
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Profile
from appliance.service.search import analyser, query, syntax
from appliance.service.versioned import Versioned

MOST_ENTRIES = 50
MOST_WORDS = 200
UNTICKED = _("No topic is ticked for what you typed. Tick one of those offered, or clear the box.")


class Entries(forms.CharField):
    """Names, typed with commas between them or given as a list."""

    def to_python(self, value: Any) -> list[str]:  # type: ignore[override]
        text = super().to_python("\n".join(value) if isinstance(value, list) else value) or ""
        ProhibitNullCharactersValidator()(text)  # the field's own sees only the list
        entries = compiler.entries(text)
        if len(entries) > MOST_ENTRIES or any(len(entry) > 100 for entry in entries):
            raise forms.ValidationError(_("Give at most 50, each of at most 100 characters."))
        return [entry for entry in entries if analyser.terms(entry)]

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value


class Topics(forms.MultipleChoiceField):
    def valid_value(self, value: Any) -> bool:
        return value in thesaurus.load()

    def to_python(self, value: Any) -> list[str]:
        ids = list(dict.fromkeys(super().to_python(value) or ()))
        if len(ids) > MOST_ENTRIES:
            raise forms.ValidationError(_("Give at most 50, each of at most 100 characters."))
        return ids


class ProfileForm(Versioned, forms.ModelForm):
    topics = Topics(required=False, label=_("Topics"))
    names = Entries(
        required=False,
        label=_("People and organisations"),
        help_text=_("With commas between them. A name that was misheard is a possible mention."),
    )
    places = Entries(
        required=False, label=_("Places"), help_text=_("A place includes those within it: Portugal matches Ovar.")
    )
    text = forms.CharField(
        required=False,
        max_length=2000,
        label=_("Words or phrases"),
        help_text=_("With commas between them. Quotes, AND, OR, NOT, NEAR and * work as in search."),
    )
    exclude = forms.CharField(required=False, max_length=2000, label=_("Leave out stories that say"))
    channels = forms.MultipleChoiceField(
        required=False,
        label=_("Channels"),
        help_text=_("With none ticked, all channels."),
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Profile
        fields = [
            "name",
            "topics",
            "topics_join",
            "names",
            "places",
            "text",
            "join",
            "exclude",
            "only_sure",
            "channels",
            "delivery",
            "review",
            "team",
            "paused",
        ]
        labels = {
            "name": _("Name of the profile"),
            "topics_join": _("Of these topics, a story must have"),
            "join": _("Of topics, names, places and words, a story must match"),
            "only_sure": _("Leave out possible mentions"),
            "delivery": _("Email"),
            "review": _("Hold alerts for review before they go to its destinations"),
            "paused": _("Pause this profile"),
        }
        widgets = {"delivery": forms.RadioSelect}

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user
        self.fields["team"] = TeamField(user)
        configured = {name: channel.title or name for name, channel in versions.in_force().channels.items()}
        self.fields["name"].required = not self.instance.event
        known = {channel.name: str(channel) for channel in Channel.objects.all()}
        if (allowed := user.channel_names()) is not None:
            configured = {name: title for name, title in configured.items() if name in allowed}
        self.fields["channels"].choices = sorted({**known, **configured}.items())  # type: ignore[attr-defined]

    def clean_text(self) -> str:
        return self._searchable(self.cleaned_data["text"])

    def clean_exclude(self) -> str:
        return self._searchable(self.cleaned_data["exclude"])

    def clean(self) -> None:
        subjects = ("topics", "names", "places", "text", "channels")
        if not (self.errors.keys() - {"name"} or self.instance.event or any(map(self.cleaned_data.get, subjects))):
            raise forms.ValidationError(_("Say what to look for: a topic, a name, a place, some words or a channel."))
        team = self.cleaned_data.get("team", self.instance.team)
        if not self.instance.pk or (team != self.instance.team and self.user != self.instance.user):
            Profile.check_room(self.user)
            self.instance.user = self.user  # its owner has to be in its team
        hidden = set(self.cleaned_data.get("channels", ())) - set(team.channels) if team and team.limited else ()
        if hidden:
            self.add_error(
                "channels", _("That team does not see %(channels)s.") % {"channels": ", ".join(sorted(hidden))}
            )

    @staticmethod
    def _searchable(text: str) -> str:
        if syntax.count_words(text) > MOST_WORDS:
            raise forms.ValidationError(_("That is too long: use at most 200 words."))
        try:
            if text and query.any_of(compiler.free_text(text)) == query.NOTHING:
                raise forms.ValidationError(_("There is no word in that."))
        except syntax.BadQuery as error:
            raise forms.ValidationError(str(error)) from error
        return text
