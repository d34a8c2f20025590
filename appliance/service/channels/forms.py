from django import forms
from django.utils.translation import gettext_lazy as _

from appliance.config.document import MAX_BYTES
from appliance.service.versioned import Versioned


class ChangeForm(forms.Form):
    base = forms.IntegerField(widget=forms.HiddenInput)  # the version that the operator was looking at
    note = forms.CharField(label=_("Why"), max_length=300, required=False)


class ChannelForm(Versioned, ChangeForm):
    """The usual keys. The settings' own reader checks them."""

    KEYS = ("source", "title", "language", "service", "paused")

    name = forms.CharField(label=_("Short name"), max_length=50, help_text=_("Letters and digits, such as rtp1."))
    source = forms.CharField(
        label=_("Source"),
        max_length=2000,
        help_text=_("Such as udp://239.0.0.1:1234. What may be a secret shows as ***, and stays if the address does."),
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    title = forms.CharField(label=_("Name that subscribers see"), max_length=200, required=False)
    language = forms.CharField(label=_("Language spoken"), initial="pt", help_text=_("pt, en, es, gl, ja or auto"))
    service = forms.CharField(label=_("Service, in a multiplex"), max_length=200, required=False)
    paused = forms.BooleanField(label=_("Paused"), required=False)

    field_order = ["name", *KEYS]


class TextForm(ChangeForm):
    text = forms.CharField(
        label=_("Channels, in YAML"),
        max_length=MAX_BYTES,
        strip=False,
        widget=forms.Textarea({"class": "yaml", "spellcheck": "false", "wrap": "off"}),
    )

    field_order = ["text"]
