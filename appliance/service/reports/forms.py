"""Starting, changing and sending a report, as the pages and the API both ask for it."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appliance.service import clock
from appliance.service.accounts.forms import TeamField, pasted_addresses
from appliance.service.accounts.models import User
from appliance.service.accounts.throttle import Limit
from appliance.service.reports import contents
from appliance.service.reports.contents import Entry
from appliance.service.reports.models import Item, Mailing, Report
from appliance.service.reports.selection import Selection
from appliance.service.versioned import Versioned, read_seen

MOST_REPORTS = 500  # of one user
MOST_ADDRESSES = 50  # at once
MAILS_A_SENDER = Limit("report", 500, minutes=24 * 60)
REPEATED_WITHIN = timedelta(minutes=10)
ORDERS = {
    "oldest": lambda item: item.clip.start,
    "newest": lambda item: -item.clip.start,
    "channel": lambda item: (str(item.clip.channel).casefold(), item.clip.start),
}


class Lines(forms.CharField):
    """Browsers count a line break as one character, and send two."""

    widget = forms.Textarea({"rows": 1})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Line(forms.CharField):
    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


def start(owner: User, name: str) -> Report:
    """Asking twice makes one."""
    own = Report.objects.filter(owner=owner)
    if empty := own.filter(name=name, note="", team=None).exclude(pk__in=Item.objects.values("report")).first():
        return empty
    if own.count() >= MOST_REPORTS:
        raise forms.ValidationError(_("You have 500 reports. Delete some first."))
    return Report.objects.create(owner=owner, name=name)


class NameForm(forms.Form):
    name = Line(max_length=200, label=_("Name"))


class ChoiceForm(forms.Form):
    """Which report something goes into."""

    report = forms.ModelChoiceField(Report.objects.none(), required=False, empty_label=None, label=_("Report"))
    name = Line(max_length=200, required=False, label=_("Or start a new one, named"))

    def __init__(self, data: Any, user: User, usual: int | None) -> None:
        super().__init__(data, auto_id="collect_%s", initial={"report": usual})  # it is shown over other pages
        self.user = user
        self.fields["report"].queryset = Report.of(user)  # type: ignore[attr-defined]
        if not Report.of(user).exists():
            del self.fields["report"]
            self.fields["name"].label = _("Name of your first report")

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["name"] or self.cleaned_data.get("report")):
            raise forms.ValidationError(_("Choose a report, or name a new one."))

    @transaction.atomic
    def save(self, selection: Selection) -> tuple[Report, list[Item]]:
        name = self.cleaned_data["name"]
        report = start(self.user, name) if name else self.cleaned_data["report"]
        return report, selection.add_to(report)


class ReportForm(Versioned, forms.Form):
    """The whole of a report. What the data lacks stays as it is, such as an item that was added since it was shown."""

    name = Line(max_length=200, label=_("Name"))
    note = Lines(max_length=4000, required=False, label=_("Introduction"))

    def __init__(self, data: QueryDict | None, report: Report, user: User) -> None:
        super().__init__(initial={"name": report.name, "note": report.note, "team": report.team_id})
        self.report, self.user, self.entries = report, user, contents.of(report)
        self.fields["team"] = TeamField(user)
        for entry in self.entries:
            if entry.card:
                self._add_boxes(entry)
        if data is not None:
            self.is_bound, self.data = True, data.copy()
            for name in self.fields:
                self.data.setdefault(name, str(self.initial[name] or ""))

    @property
    def size(self) -> int:
        return len(self.entries)

    @property
    def rows(self) -> list[tuple[Entry, list[forms.BoundField]]]:
        return [(entry, [self[name] for name in _boxes(entry) if name in self.fields]) for entry in self.entries]

    def clean(self) -> None:
        """Typing has nowhere to go if its item has gone."""
        for name, shown in read_seen(self.data, "seen").items():
            typed = Lines(required=False).to_python(self.data.get(name))
            if name not in self.fields and typed and typed != shown:
                text = _("An item has been removed or withdrawn meanwhile. You wrote in it: “%(text)s”")
                self.add_error(None, text % {"text": typed})

    def save(self) -> None:
        values, report = self.cleaned_data, self.report
        for entry in self.entries:
            headline, note = _boxes(entry)
            if headline in self.changed_data or note in self.changed_data:
                entry.clip.title = "" if values[headline] == entry.title else values[headline]
                entry.clip.save(update_fields=["title"])
                entry.item.note = values[note]
                entry.item.save(update_fields=["note"])
        if values["team"] != report.team:
            report.hand_to(values["team"], by=self.user)
        report.name, report.note = values["name"], values["note"]
        report.mark_changed()

    def move(self, id: int, place: int) -> None:
        items = [entry.item for entry in self.entries]
        others = [item for item in items if item.pk != id]
        others[max(place, 0) : max(place, 0)] = [item for item in items if item.pk == id]
        self.report.arrange(others)

    def sort(self, order: str) -> None:
        self.report.arrange(sorted((entry.item for entry in self.entries), key=ORDERS[order]))

    def _add_boxes(self, entry: Entry) -> None:
        headline, note = _boxes(entry)
        self.fields[headline] = Line(max_length=200, required=False, label=_("Headline"), widget=Lines.widget)
        self.fields[note] = Lines(max_length=1000, required=False, label=_("Note"))
        self.fields[note].widget.attrs["placeholder"] = _("Add a note")
        self.initial = {**self.initial, headline: entry.clip.title or entry.title, note: entry.note}


def _boxes(entry: Entry) -> tuple[str, str]:
    return f"headline_{entry.item.pk}", f"note_{entry.item.pk}"


class SendForm(forms.Form):
    to = Lines(
        max_length=10_000,
        required=False,
        label=_("Send to"),
        help_text=_("Up to 50 addresses. Each gets a mail of their own. With none, only the links are made."),
    )
    days = forms.IntegerField(min_value=1, max_value=90, initial=14, label=_("Days until the links expire"))

    def __init__(self, data: Any, report: Report, sender: User) -> None:
        super().__init__(data)
        self.report, self.sender = report, sender

    def clean_to(self) -> list[str]:
        addresses = pasted_addresses(self.cleaned_data["to"])
        if len(addresses) > MOST_ADDRESSES:
            raise forms.ValidationError(_("A report goes to up to 50 addresses at once."))
        return addresses

    def clean(self) -> None:
        if not contents.handed_over(self.report):
            raise forms.ValidationError(_("This report has nothing to send."))

    @transaction.atomic
    def save(self) -> list[Mailing]:
        """Asking twice sends once, unless the report has changed in between."""
        self.report.lock()
        since = max(timezone.now() - REPEATED_WITHIN, clock.local(self.report.changed))
        recent = Mailing.objects.filter(report=self.report, created__gte=since).exclude(due=None, sent=None)
        served = set(recent.values_list("address", flat=True))
        addresses = [address for address in self.cleaned_data["to"] if address not in served]
        if not all(MAILS_A_SENDER.allows(self.sender.pk) for _address in addresses):
            raise forms.ValidationError(_("You can send up to 500 mails in a day. Nothing was sent."))
        self.report.share(self.cleaned_data["days"])
        return [Mailing.objects.create(report=self.report, sender=self.sender, address=one) for one in addresses]
